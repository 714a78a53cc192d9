#include "harness/shield/hollow_files.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <array>

#include "harness/shield/file_view.hpp"
#include "reports/support/descriptor.hpp"

namespace headroom {
namespace {

Descriptor open_or_refuse(const std::string& path, int flags) {
  return Descriptor(static_cast<int>(or_refuse(open(path.c_str(), flags | O_CLOEXEC, 0600))));
}

ino_t inode_at(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

void copy_mode_and_dates(const struct stat& status, int file) {
  const std::array<timespec, 2> dates{status.st_atim, status.st_mtim};
  or_refuse(futimens(file, dates.data()));
  or_refuse(fchmod(file, status.st_mode & ACCESSPERMS));
}

void copy_first_bytes(int from, int to, off_t count) {
  while (count > 0) {
    // The first shares blocks where it can, and the second works across file systems.
    long copied = copy_file_range(from, nullptr, to, nullptr, static_cast<std::size_t>(count), 0);
    if (copied <= 0)
      copied = or_refuse(sendfile(to, from, nullptr, static_cast<std::size_t>(count)));
    if (copied == 0) return;
    count -= copied;
  }
}

}  // namespace

void HollowFiles::make(const std::string& file, const std::string& real) {
  struct stat status {};
  or_refuse(stat(real.c_str(), &status));
  const std::string unfinished = pins_ + "/new";
  unlink(unfinished.c_str());
  const Descriptor hollow = open_or_refuse(unfinished, O_WRONLY | O_CREAT | O_EXCL);
  or_refuse(ftruncate(hollow.get(), status.st_size));
  copy_mode_and_dates(status, hollow.get());
  const ino_t inode = inode_at(unfinished);
  const std::string pin = pins_ + '/' + std::to_string(inode);
  or_refuse(rename(unfinished.c_str(), pin.c_str()));
  or_refuse(link(pin.c_str(), file.c_str()));
  origins_[inode] = {real, status.st_size};
}

HollowFiles::Origin* HollowFiles::origin_of(const std::string& file) {
  const auto found = origins_.find(inode_at(file));
  return found == origins_.end() ? nullptr : &found->second;
}

void HollowFiles::fill(const std::string& file) {
  const Origin* origin = origin_of(file);
  if (origin == nullptr) return;
  struct stat status {};
  or_refuse(stat(file.c_str(), &status));
  const Descriptor real = open_or_refuse(origin->path, O_RDONLY);
  or_refuse(chmod(file.c_str(), status.st_mode | S_IWUSR));
  const Descriptor hollow = open_or_refuse(file, O_WRONLY);
  copy_first_bytes(real.get(), hollow.get(), std::min(origin->size, status.st_size));
  copy_mode_and_dates(status, hollow.get());
  forget(file);
}

void HollowFiles::forget(const std::string& file) {
  const ino_t inode = inode_at(file);
  if (origins_.erase(inode) != 0) unlink((pins_ + '/' + std::to_string(inode)).c_str());
}

}  // namespace headroom
