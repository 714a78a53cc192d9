#pragma once

#include <string>
#include <vector>

#include "harness/judge/result.hpp"

namespace headroom {

// The latest results under several --out folders, as one run.
struct Gathered {
  std::vector<CaseResult> results;  // By name; never empty.
  std::vector<std::string> homes;   // The folder of each.
  std::vector<std::string> warnings;
};

// A result whose case is gone is left out, and one whose file can no longer be read becomes an
// error. Throws InputError if there is no result, or if the folders are shards and one is missing.
Gathered gather_results(const std::vector<std::string>& folders);

}  // namespace headroom
