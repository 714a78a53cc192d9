#include "harness/shield/changed_paths.hpp"

#include <filesystem>

namespace headroom {
namespace fs = std::filesystem;
namespace {

// As a file is that was opened for writing and only read.
bool is_untouched_copy(const std::string& copy, const std::string& real) {
  struct stat first {};
  struct stat second {};
  return lstat(copy.c_str(), &first) == 0 && lstat(real.c_str(), &second) == 0 &&
         first.st_size == second.st_size && first.st_mtim.tv_sec == second.st_mtim.tv_sec &&
         first.st_mtim.tv_nsec == second.st_mtim.tv_nsec;
}

bool has_any_file(const FileView& view, const std::string& folder, const PathTest& is_routine) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->is_directory(error) &&
        !is_routine(entry->path().native().substr(view.layer().size())))
      return true;
  }
  return false;
}

void add_written_paths(const FileView& view, const std::string& folder, const PathTest& is_routine,
                       std::set<std::string>& paths) {
  std::error_code error;
  std::error_code ignored;
  for (fs::directory_iterator entry(view.layer_path(folder), error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string path = folder + '/' + entry->path().filename().string();
    if (is_routine(path)) continue;
    if (!fs::is_directory(entry->symlink_status(ignored))) {
      if (!is_untouched_copy(entry->path(), path)) paths.insert(path);
    } else if (!view.hidden().contains(path) && fs::is_directory(path, ignored)) {
      add_written_paths(view, path, is_routine, paths);
    } else if (view.hidden().contains(path) || has_any_file(view, entry->path(), is_routine)) {
      paths.insert(path + '/');
    }
  }
}

}  // namespace

std::vector<std::string> changed_paths(const FileView& view, const PathTest& is_routine) {
  std::set<std::string> paths;
  add_written_paths(view, "", is_routine, paths);
  for (const std::string& path : view.hidden()) {
    std::error_code ignored;
    const fs::file_status real = fs::symlink_status(path, ignored);
    if (!fs::exists(real) || is_routine(path) || view.hidden().contains(folder_part(path)) ||
        fs::exists(fs::symlink_status(view.layer_path(path), ignored)))
      continue;
    paths.insert(fs::is_directory(real) ? path + '/' : path);
  }
  return {paths.begin(), paths.end()};
}

}  // namespace headroom
