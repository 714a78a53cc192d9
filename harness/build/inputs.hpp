#pragma once

#include <filesystem>

#include "harness/build/dependencies.hpp"

// What a result was made from, so that a later command can tell whether it is still current.
namespace headroom {

// Digests are those of file_digest.hpp.
struct Inputs {
  std::string recipe;  // Empty in a result from before these were kept.
  // Short digests of the inherited variables that are among the named_variables().
  Settings variables{};
  Settings files{};  // The user's, by path from the expectation file's folder or absolute.
  std::vector<std::string> missing{};  // Those that the build looked for in vain.
  Settings choices{};        // Each FOLDER/*.ENDING from which the build chose files or modules.
  Settings installed{};      // This machine's programs, libraries and folders of packages.
  Settings packages{};       // The versions of those that it imported.
  bool is_complete = false;  // Every use of a file was seen.
  // The fields above are what `report` and `accept` compare, in any environment or checkout.
  Dependencies dependencies{};
};

// Files below `own_folder` are Headroom's. `stored_reports` are added to the user's.
Inputs inputs_of(const Recipe& recipe, const UsedFiles& used, const FileDigests& stored_reports,
                 const std::filesystem::path& own_folder);

// Of the named_variables() that are set.
Settings variable_digests(const Recipe& recipe);

// By the name of a folder that it is in.
bool is_in_cache(const std::string& path);

}  // namespace headroom
