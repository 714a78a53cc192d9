#include "harness/shield/working_folders.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "harness/shield/file_view.hpp"

namespace headroom {
namespace {

// By this another build knows such a folder: the sticky bit means nothing on a private one.
constexpr mode_t working_folder_mode = S_ISVTX | S_IRWXU;

}  // namespace

bool is_working_folder(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 &&
         (status.st_mode & (S_ISVTX | ACCESSPERMS)) == working_folder_mode;
}

void WorkingFolders::make_real(const std::string& path) {
  if (path.empty() || locks_.contains(path)) return;
  make_real(folder_part(path));
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) {
    if (mkdir(path.c_str(), working_folder_mode) != 0 && errno != EEXIST) throw Refusal{errno};
    or_refuse(lstat(path.c_str(), &status));
  }
  if (!S_ISDIR(status.st_mode)) throw Refusal{ENOTDIR};
  if (!is_working_folder(path)) return;
  Descriptor lock(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(lock.get(), LOCK_SH | LOCK_NB);
  locks_[path] = std::move(lock);
}

WorkingFolders::~WorkingFolders() {
  for (const auto& [path, lock] : locks_) {
    if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) rmdir(path.c_str());
  }
}

}  // namespace headroom
