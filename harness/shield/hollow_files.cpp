#include "harness/shield/hollow_files.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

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

void copy_range(int from, int to, off_t start, off_t end) {
  or_refuse(lseek(from, start, SEEK_SET));
  or_refuse(lseek(to, start, SEEK_SET));
  while (start < end) {
    const auto count = static_cast<std::size_t>(end - start);
    // The first shares blocks where it can, and the second works across file systems.
    long copied = copy_file_range(from, nullptr, to, nullptr, count, 0);
    if (copied <= 0) copied = or_refuse(sendfile(to, from, nullptr, count));
    if (copied == 0) return;
    start += copied;
  }
}

// Holes stay holes.
void copy_first_bytes(int from, int to, off_t count) {
  for (off_t start = 0; start < count;) {
    const off_t data = lseek(from, start, SEEK_DATA);
    if (data < 0 && errno == ENXIO) return;
    const off_t end = data < 0 ? count : std::min(count, or_refuse(lseek(from, data, SEEK_HOLE)));
    copy_range(from, to, std::max(start, data), end);
    start = end;
  }
}

}  // namespace

off_t stored_bytes(const std::string& file) {
  struct stat status {};
  or_refuse(stat(file.c_str(), &status));
  return std::min(status.st_size, status.st_blocks * S_BLKSIZE);
}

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
  // Other programs need the disk too, so it is not filled to find out that the copy does not fit.
  struct statvfs disk {};
  if (statvfs(pins_.c_str(), &disk) == 0 &&
      static_cast<fsblkcnt_t>(stored_bytes(origin->path)) > disk.f_bavail * disk.f_frsize)
    throw Refusal{ENOSPC};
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
