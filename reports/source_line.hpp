#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headroom {

// The files that are not the user's own, as a pattern that RE2 and Python both read. Python names
// code without a file in angle brackets, and of those only <string> and <stdin> are the user's.
constexpr std::string_view library_files = "-packages/|/lib/python3|^<(?:[^s]|s[^t])";
bool is_in_library(std::string_view file);

// The innermost line of the user's own code, or of a library's if the stack has none of the user's.
struct SourceLine {
  std::string file;  // Empty where unknown.
  std::int64_t line = 0;
  // The innermost line of all, where that is in a library that the user's line called.
  std::string library_file{};
  std::int64_t library_line = 0;

  // Takes the frames of a stack from the innermost. Returns whether this frame is now the line.
  bool add_caller(const std::string& caller_file, std::int64_t caller_line);
  SourceLine in_library() const { return {library_file, library_line}; }
  bool operator==(const SourceLine&) const = default;
};

}  // namespace headroom
