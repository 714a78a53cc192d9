#include "harness/shield/listings.hpp"

#include <dirent.h>

#include <cerrno>
#include <cstddef>

namespace headroom {
namespace {

std::string directory_record(const std::string& name, mode_t type, const std::string& path) {
  struct stat status {};
  dirent64 entry{};
  // Some readers skip an entry whose inode is 0.
  entry.d_ino = lstat(path.c_str(), &status) == 0 ? status.st_ino : 1;
  entry.d_type = static_cast<unsigned char>(IFTODT(type));
  const std::size_t length = name.copy(entry.d_name, sizeof entry.d_name - 1);
  const std::size_t size = (offsetof(dirent64, d_name) + length + 1 + 7) / 8 * 8;
  entry.d_reclen = static_cast<std::uint16_t>(size);
  return {reinterpret_cast<const char*>(&entry), size};
}

}  // namespace

std::optional<std::string> Listings::next(const FileView& view, const Place& folder,
                                          const Caller& caller, int descriptor, std::size_t size) {
  if (caller.position_of(descriptor) != 0) return std::nullopt;
  const std::pair key(caller.process(), descriptor);
  if (!unfinished_.contains(key) || unfinished_.at(key).folder != folder.path) {
    Unfinished whole{folder.path, {}};
    for (const char* name : {".", ".."})
      whole.records.push_back(directory_record(name, S_IFDIR, folder.path + '/' + name));
    for (const Place& child : view.children(folder)) {
      whole.records.push_back(
          directory_record(name_part(child.path), child.type, view.actual_path(child)));
    }
    unfinished_[key] = std::move(whole);
  }
  std::deque<std::string>& records = unfinished_.at(key).records;
  std::string bytes;
  for (; !records.empty() && bytes.size() + records.front().size() <= size; records.pop_front())
    bytes += records.front();
  if (bytes.empty() && !records.empty()) throw Refusal{EINVAL};
  if (bytes.empty()) unfinished_.erase(key);
  return bytes;
}

void Listings::restart(const Caller& caller, int descriptor) {
  if (!unfinished_.empty()) unfinished_.erase({caller.process(), descriptor});
}

}  // namespace headroom
