#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headroom {

struct Imported {
  struct File {
    std::filesystem::path path;
    std::string text;
  };
  std::vector<File> files;
  // Each thing that is not carried over, or that changes its meaning.
  std::vector<std::string> warnings;
};

// Turns a benchmarks.yml of Graphcore's examples-utils into expectation files for `folder`, one a
// benchmark. Writes nothing. Throws InputError.
Imported import_benchmarks(const std::filesystem::path& file, const std::filesystem::path& folder,
                           bool with_convergence_runs);

}  // namespace headroom
