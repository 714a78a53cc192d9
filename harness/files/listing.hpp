#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// What a folder contains, without what Headroom and Python put there for themselves.
namespace headroom {

// Headroom marks the folders that it writes to with a file in cases/, or with a .gitignore.
constexpr const char* cases_marker_name = ".made-by-headroom";
constexpr std::string_view own_gitignore = "# Written by Headroom.\n*\n";
// Whether Headroom writes something of this name into an --out folder.
bool is_output_name(const std::string& name);
// Whether this is the name of a baseline, or of the folder of a baseline's details.
bool is_baseline_name(const std::string& name);
// Whether `path` is spelled as a temporary folder of Headroom's is, or lies below such a folder.
bool may_be_scratch(const std::string& path);

// An entry is stored as the short digest of its name, and then '/' for a folder or else ' '.
using Listing = std::map<std::string, std::string>;  // The stored entries, by name.
Listing listing_of(const std::filesystem::path& folder);
std::string_view name_digest_in(std::string_view entry);

// A packed listing is one text, which does not depend on the order of the entries.
std::string packed_listing(const Listing& listing);
std::string packed_listing(std::vector<std::string> entries);
bool is_packed_listing(const std::string& text);
// Sorted. Empty for a text that is no packed listing.
std::vector<std::string> entries_in(const std::string& packed);

}  // namespace headroom
