#include "harness/files/listing.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "harness/text/digest.hpp"
#include "reports/support/mapped_file.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view packed_mark = "entries ";
constexpr std::size_t entry_bytes = 9;

bool is_output_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "cases" / cases_marker_name, ignored) ||
         (fs::is_regular_file(folder / ".gitignore", ignored) &&
          first_bytes(folder / ".gitignore", own_gitignore.size()) == own_gitignore);
}

bool is_own_subfolder(const fs::directory_entry& folder) {
  const std::string name = folder.path().filename();
  if (name == "__pycache__" || name == ".pytest_cache" || is_output_folder(folder)) return true;
  // mkdtemp makes private folders, unlike a user's folder that has a similar name.
  std::error_code ignored;
  return may_be_scratch('/' + name) && folder.status(ignored).permissions() == fs::perms::owner_all;
}

}  // namespace

bool is_output_name(const std::string& name) {
  constexpr auto names =
      std::to_array<std::string_view>({".gitignore", "cases", "results.json", "results.csv",
                                       "junit.xml", "summary.md", "report.html"});
  return std::ranges::count(names, name) > 0;
}

bool is_baseline_name(const std::string& name) {
  return name.ends_with(".baseline.yaml") || name.ends_with(".baseline.d");
}

bool may_be_scratch(const std::string& path) {
  static const RE2 scratch("/headroom-[[:alnum:]]{6}(/|$)", RE2::Latin1);
  return RE2::PartialMatch(path, scratch);
}

Listing listing_of(const fs::path& folder) {
  const bool has_outputs = is_output_folder(folder);
  Listing listing;
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (is_baseline_name(name) || (has_outputs && is_output_name(name))) continue;
    const bool is_folder = entry->is_directory(ignored);
    if (!is_folder || !is_own_subfolder(*entry))
      listing[name] = short_digest(name) + (is_folder ? '/' : ' ');
  }
  return listing;
}

std::string_view name_digest_in(std::string_view entry) { return entry.substr(0, entry_bytes - 1); }

std::string packed_listing(const Listing& listing) {
  std::vector<std::string> entries;
  entries.reserve(listing.size());
  for (const auto& [name, entry] : listing) entries.push_back(entry);
  return packed_listing(std::move(entries));
}

std::string packed_listing(std::vector<std::string> entries) {
  std::ranges::sort(entries);
  std::string packed(packed_mark);
  for (const std::string& entry : entries) packed += entry;
  return packed;
}

bool is_packed_listing(const std::string& text) { return text.starts_with(packed_mark); }

std::vector<std::string> entries_in(const std::string& packed) {
  std::vector<std::string> entries;
  if (!is_packed_listing(packed)) return entries;
  for (std::size_t at = packed_mark.size(); at < packed.size(); at += entry_bytes)
    entries.push_back(packed.substr(at, entry_bytes));
  return entries;
}

}  // namespace headroom
