#include "harness/shield/caller.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>

#include <array>
#include <climits>
#include <cstring>
#include <filesystem>

#include "reports/support/mapped_file.hpp"

namespace headroom {
namespace {

iovec bytes_in_caller(std::uint64_t address, std::size_t size) {
  return {reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
}

void require_whole(long moved, std::size_t size) {
  if (static_cast<std::size_t>(or_refuse(moved)) != size) throw Refusal{EFAULT};
}

std::uint64_t fact_of_descriptor(pid_t thread, int descriptor, const std::string& name, int base) {
  const auto number =
      number_in_proc(fmt::format("/proc/{}/fdinfo/{}", thread, descriptor), name, base);
  if (!number) throw Refusal{EBADF};
  return *number;
}

}  // namespace

std::optional<std::uint64_t> number_in_proc(const std::string& file, const std::string& name,
                                            int base) {
  const std::string text = '\n' + first_bytes(file, 16384);
  const std::size_t at = text.find('\n' + name + ':');
  if (at == std::string::npos) return std::nullopt;
  return std::strtoull(text.c_str() + at + name.size() + 2, nullptr, base);
}

void Caller::read(std::uint64_t address, void* bytes, std::size_t size) const {
  const iovec here{bytes, size};
  const iovec there = bytes_in_caller(address, size);
  require_whole(process_vm_readv(thread, &here, 1, &there, 1, 0), size);
}

std::string Caller::read_path(std::uint64_t address) const {
  if (address != 0 && address == known_path.first) return known_path.second;
  // No piece crosses the end of a page, since the next may not be mapped.
  std::array<char, 512> piece;
  for (std::string path; path.size() < PATH_MAX;) {
    const std::size_t size = piece.size() - (address + path.size()) % piece.size();
    read(address + path.size(), piece.data(), size);
    const std::size_t length = strnlen(piece.data(), size);
    path.append(piece.data(), length);
    if (length == size) continue;
    known_path = {address, path};
    return path;
  }
  throw Refusal{ENAMETOOLONG};
}

void Caller::write(std::uint64_t address, const void* bytes, std::size_t size) const {
  const iovec here{const_cast<void*>(bytes), size};
  const iovec there = bytes_in_caller(address, size);
  require_whole(process_vm_writev(thread, &here, 1, &there, 1, 0), size);
}

std::uint64_t Caller::store(std::string_view bytes) const {
  std::string padded(bytes);
  padded.resize((bytes.size() / sizeof(std::uint64_t) + 1) * sizeof(std::uint64_t));
  if (room->used + padded.size() > room->size) throw NeedsRoom{room->used + padded.size()};
  const std::uint64_t address = room->address + room->used;
  write(address, padded.data(), padded.size());
  room->used += padded.size();
  return address;
}

std::string Caller::link_to(int descriptor) const {
  return descriptor == AT_FDCWD ? fmt::format("/proc/{}/cwd", thread)
                                : fmt::format("/proc/{}/fd/{}", thread, descriptor);
}

std::string Caller::path_of(int descriptor) const {
  std::error_code ignored;
  const std::string path = std::filesystem::read_symlink(link_to(descriptor), ignored);
  return !layer.empty() && is_below_folder(path, layer) ? path.substr(layer.size()) : path;
}

long Caller::position_of(int descriptor) const {
  return static_cast<long>(fact_of_descriptor(thread, descriptor, "pos", 10));
}

int Caller::flags_of(int descriptor) const {
  return static_cast<int>(fact_of_descriptor(thread, descriptor, "flags", 8));
}

pid_t Caller::process() const {
  const auto process = number_in_proc(fmt::format("/proc/{}/status", thread), "Tgid");
  if (!process) throw Refusal{ESRCH};
  return static_cast<pid_t>(*process);
}

Place find_for(const Caller& caller, FileView& view, int folder, const std::string& path,
               LastLink last) {
  if (path.empty()) return {.path = "", .error = ENOENT};
  return view.find(path.starts_with('/') ? path : caller.link_to(folder) + '/' + path, last,
                   caller.thread);
}

}  // namespace headroom
