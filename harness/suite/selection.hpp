#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/suite/suite.hpp"

// Finding expectation files, and choosing among their cases. Everything throws InputError.
namespace headroom {

bool is_baseline_file(const std::filesystem::path& file);

// Each of `paths` that is a file, and the .yaml and .yml files below each that is a folder.
// Baselines and hidden files and folders are passed over. A folder with none is an error.
std::vector<std::filesystem::path> find_suite_files(const std::vector<std::string>& paths);

// Reports every invalid file at once, and two cases of one name.
std::vector<Case> load_cases(const std::vector<std::string>& paths);

struct Selection {
  std::vector<std::string> filters;  // Globs; a case must match one.
  std::vector<std::string> tags;     // It must have one.
  std::vector<std::string> excluded_tags;
  std::vector<std::string> names;  // Exact.

  bool picks(const Case& candidate) const;
};

// Never empty: selecting nothing is an error.
std::vector<const Case*> select_cases(const std::vector<Case>& cases, const Selection& selection);

// Part "I/N" of `cases`, counting from 1. A comparison stays with the cases that it needs.
std::vector<const Case*> take_shard(const std::vector<const Case*>& cases,
                                    const std::string& shard);

}  // namespace headroom
