#include "harness/build/used_files.hpp"

#include <re2/re2.h>

#include <set>

#include "harness/files/listing.hpp"
#include "harness/files/paths.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// A word may be a whole shell script, or --config=FILE.
std::set<std::string> possible_paths(const std::string& word) {
  static const RE2 piece(R"re(([^\s=:,;|&<>()'"]+))re", RE2::Latin1);
  std::set<std::string> paths{word, word.substr(word.find('=') + 1)};
  re2::StringPiece rest(word);
  for (std::string path; RE2::FindAndConsume(&rest, piece, &path);) paths.insert(path);
  return paths;
}

}  // namespace

void UsedFiles::add(const FileUses& later, const std::string& why_unwatched) {
  if (why_partial.empty()) why_partial = why_unwatched;
  for (const auto& [path, use] : later) {
    FileUse& known = uses[path];
    const bool is_first_listing = is_packed_listing(use.stamp) && !is_packed_listing(known.stamp);
    if (known.stamp.empty() ? !known.has(FileUse::changed) : is_first_listing)
      known.stamp = use.stamp;
    known.add(use.ways);
  }
}

void UsedFiles::add_named(const std::vector<std::string>& words, const fs::path& directory) {
  // The command starts inside its directory, and so makes no call that shows a link on the way.
  const fs::path start = (directory / ".").lexically_normal().parent_path();
  add({{start, {FileUse::consulted, content_stamp(start)}}}, "");
  for (const std::string& word : words) {
    for (const std::string& path : possible_paths(word)) {
      const fs::path file = directory / path;
      if (std::error_code ignored; fs::is_regular_file(file, ignored))
        add({{file_identity(file), {FileUse::named, content_stamp(file)}}}, "");
    }
  }
}

void UsedFiles::add_source(const fs::path& file, fs::file_time_type started) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return;
  const auto written = fs::last_write_time(file, error);
  const bool is_newer = written > started && written <= fs::file_time_type::clock::now();
  add({{file_identity(file), {FileUse::named, is_newer ? "an earlier one" : content_stamp(file)}}},
      "");
}

}  // namespace headroom
