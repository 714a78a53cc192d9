#pragma once

#include <filesystem>
#include <set>

#include "harness/build/recipe.hpp"
#include "harness/build/used_files.hpp"

namespace headroom {

using FileDigests = std::map<std::filesystem::path, std::string>;  // By absolute path.

// All that a build took from its machine, with no guess at what mattered. A stored result takes the
// place of a build only while these are unchanged. Paths are those of stored_path(), with
// ${VARIABLE} in the place of each inherited value.
struct Dependencies {
  std::string environment;  // The environment_digest(). Empty if some dependency is not known.
  std::set<std::string> session_variables{};  // Those that count in that digest.
  Settings states{};    // Of each path that the build read or asked about, as in path_state.hpp.
  Settings listings{};  // Of each folder that the build listed, as from stored_listing().
  Settings outputs{};   // The dated state in which the build left each path that it wrote.

  // Adds the paths that a second build for the same result has read.
  void add_inputs_of(const Dependencies& other);
};

// `digested` are the files whose digests the result has already. Files below `own_folder` are
// Headroom's.
Dependencies dependencies_of(const Recipe& recipe, const UsedFiles& used,
                             const FileDigests& digested, const std::filesystem::path& own_folder);

// A file of the project goes by its place in it, so that another checkout can find its own.
std::string stored_path(const std::filesystem::path& file,
                        const std::filesystem::path& suite_folder);
std::filesystem::path path_from_stored(const std::string& stored,
                                       const std::filesystem::path& suite_folder);

// The packed listing of `entries` without those whose names have the digests `left_out`, or only a
// digest of that listing if it is long.
std::string stored_listing(std::vector<std::string> entries, const std::set<std::string>& left_out);

}  // namespace headroom
