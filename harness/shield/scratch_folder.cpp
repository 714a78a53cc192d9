#include "harness/shield/scratch_folder.hpp"

#include <cstdlib>
#include <filesystem>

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

}  // namespace

ScratchFolder::ScratchFolder(const std::string& parent) : path_(parent + "/headroom-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw SystemError("{}: cannot make a scratch folder there: {}; set TMPDIR to another folder",
                      parent, errno_text());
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
