#pragma once

#include <string>
#include <vector>

namespace headroom {

// What `headroom run --ctest` exits with for a skipped case.
constexpr int ctest_skip_status = 77;

struct CtestRequest {
  std::string path;
  std::string prefix;
  std::string out;
  std::string working_directory;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
};

// The CMake code that registers one test for each case. ctest asks for it afresh each time it
// starts, so a new file needs no CMake edit. A file that cannot be read becomes a failing test.
std::string ctest_script(const CtestRequest& request);

// `text` as one CMake argument, with nothing in it expanded.
std::string cmake_argument(const std::string& text);

}  // namespace headroom
