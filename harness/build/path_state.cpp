#include "harness/build/path_state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <vector>

#include "harness/build/file_digest.hpp"
#include "harness/files/paths.hpp"
#include "harness/text/digest.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

constexpr auto scrutiny_names =
    std::to_array<std::string_view>({"entry", "dated", "stamped", "bytes", "tree"});

std::string size_and_date(const struct stat& status) {
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string files_below(const fs::path& folder) {
  std::vector<std::string> files;
  std::error_code error;
  std::error_code ignored;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const std::string& path = entry->path().native();
    if (entry->is_directory(ignored)) {
      if (path.ends_with("/__pycache__") || path.ends_with("/site-packages") ||
          path.ends_with("/dist-packages"))
        entry.disable_recursion_pending();
    } else if (struct stat status{}; stat(path.c_str(), &status) == 0) {
      files.push_back(path.substr(folder.native().size()) + ' ' + size_and_date(status));
    }
  }
  std::ranges::sort(files);
  return fmt::format("{}", fmt::join(files, "\n"));
}

std::string facts_about(const fs::path& path, const struct stat& status, Scrutiny scrutiny) {
  if (S_ISDIR(status.st_mode)) return scrutiny == Scrutiny::tree ? files_below(path) : "";
  if (!S_ISREG(status.st_mode) || scrutiny == Scrutiny::entry) return "";
  if (scrutiny == Scrutiny::stamped) return file_stamp(path);
  return scrutiny == Scrutiny::bytes ? digest_of(path) : size_and_date(status);
}

}  // namespace

std::string state_of(const fs::path& path, Scrutiny scrutiny) {
  std::error_code ignored;
  std::string facts = fs::read_symlink(path, ignored);
  if (struct stat status{}; stat(path.c_str(), &status) == 0) {
    // The target is relative, so that a project may move.
    facts += fmt::format(" {} {} {}", status.st_mode & (S_IFMT | ACCESSPERMS),
                         fs::canonical(path, ignored).lexically_relative(path).native(),
                         facts_about(path, status, scrutiny));
  }
  if (facts.empty()) return "";
  return fmt::format("{} {}", scrutiny_names.at(static_cast<std::size_t>(scrutiny)),
                     content_digest(facts).substr(0, 16));
}

std::string state_like(const std::string& earlier, const fs::path& path) {
  const auto* name = std::ranges::find(scrutiny_names, earlier.substr(0, earlier.find(' ')));
  return state_of(path, name == scrutiny_names.end()
                            ? Scrutiny::entry
                            : static_cast<Scrutiny>(name - scrutiny_names.begin()));
}

bool is_tree_state(const std::string& state) { return state.starts_with(scrutiny_names.back()); }

}  // namespace headroom
