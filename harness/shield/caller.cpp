#include "harness/shield/caller.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <array>
#include <climits>
#include <cstring>

#include "harness/shield/file_view.hpp"
#include "reports/support/mapped_file.hpp"

namespace headroom {
namespace {

iovec bytes_in_caller(std::uint64_t address, std::size_t size) {
  return {reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
}

void require_whole(long moved, std::size_t size) {
  if (static_cast<std::size_t>(or_refuse(moved)) != size) throw Refusal{EFAULT};
}

// From a file of /proc whose lines are "name:\tnumber".
long long number_in_proc(const std::string& file, const std::string& name) {
  const std::string text = '\n' + first_bytes(file, 512);
  const std::size_t at = text.find('\n' + name + ':');
  if (at == std::string::npos) throw Refusal{EBADF};
  return std::stoll(text.substr(at + name.size() + 2));
}

}  // namespace

void Caller::read(std::uint64_t address, void* bytes, std::size_t size) const {
  const iovec here{bytes, size};
  const iovec there = bytes_in_caller(address, size);
  require_whole(process_vm_readv(thread, &here, 1, &there, 1, 0), size);
}

std::string Caller::read_path(std::uint64_t address) const {
  // No piece crosses the end of a page, since the next may not be mapped.
  std::array<char, 512> piece;
  for (std::string path; path.size() < PATH_MAX;) {
    const std::size_t size = piece.size() - (address + path.size()) % piece.size();
    read(address + path.size(), piece.data(), size);
    const std::size_t length = strnlen(piece.data(), size);
    path.append(piece.data(), length);
    if (length < size) return path;
  }
  throw Refusal{ENAMETOOLONG};
}

void Caller::write(std::uint64_t address, const void* bytes, std::size_t size) const {
  // A thread that has stopped waiting may have another use for that memory.
  or_refuse(ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call_id));
  const iovec here{const_cast<void*>(bytes), size};
  const iovec there = bytes_in_caller(address, size);
  require_whole(process_vm_writev(thread, &here, 1, &there, 1, 0), size);
}

int Caller::give(int descriptor, bool closes_on_exec) const {
  seccomp_notif_addfd gift{};
  gift.id = call_id;
  gift.srcfd = static_cast<std::uint32_t>(descriptor);
  gift.newfd_flags = closes_on_exec ? O_CLOEXEC : 0;
  return static_cast<int>(or_refuse(ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift)));
}

std::string Caller::link_to(int descriptor) const {
  return descriptor == AT_FDCWD ? fmt::format("/proc/{}/cwd", thread)
                                : fmt::format("/proc/{}/fd/{}", thread, descriptor);
}

bool Caller::is_at_start_of(int descriptor) const {
  return number_in_proc(fmt::format("/proc/{}/fdinfo/{}", thread, descriptor), "pos") == 0;
}

pid_t Caller::process() const {
  return static_cast<pid_t>(number_in_proc(fmt::format("/proc/{}/status", thread), "Tgid"));
}

}  // namespace headroom
