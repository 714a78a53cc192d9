#include "harness/shield/scratch_folder.hpp"

#include <sys/statvfs.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "harness/files/folders.hpp"
#include "reports/support/error.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// A build may have made folders that even their owner cannot empty.
void unlock_folders(const fs::path& folder) {
  std::error_code error;
  std::error_code ignored;
  fs::permissions(folder, fs::perms::owner_all, ignored);
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(ignored))) unlock_folders(entry->path());
  }
}

std::string scratch_parent() {
  std::vector<std::string> folders{"/tmp", "/var/tmp"};
  std::error_code ignored;
  if (const char* own = std::getenv("TMPDIR"); own != nullptr && fs::is_directory(own, ignored))
    folders.insert(folders.begin(), own);
  for (const std::string& folder : folders) {
    struct statvfs disk {};
    if (statvfs(folder.c_str(), &disk) == 0 && (disk.f_flag & ST_NOEXEC) == 0) return folder;
  }
  return folders.front();
}

}  // namespace

ScratchFolder::ScratchFolder() : path_(scratch_parent() + "/headroom-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw SystemError("{}: cannot make a scratch folder there: {}; set TMPDIR to another folder",
                      scratch_parent(), errno_text());
  }
  path_ = fs::canonical(path_);
}

ScratchFolder::~ScratchFolder() {
  unlock_folders(path_);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string ScratchFolder::make(const std::string& name) const {
  make_folders(path_ + '/' + name);
  return path_ + '/' + name;
}

}  // namespace headroom
