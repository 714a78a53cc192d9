#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headroom {

inline bool is_in_library(std::string_view file) {
  return file.find("-packages/") != std::string_view::npos ||
         file.find("/lib/python3") != std::string_view::npos || file.starts_with("<frozen ");
}

// The innermost line of the user's own code, or of a library's if the stack has none of the user's.
struct SourceLine {
  std::string file;  // Empty where unknown.
  std::int64_t line = 0;
  // The innermost line of all, where that is in a library that the user's line called.
  std::string library_file{};
  std::int64_t library_line = 0;

  SourceLine in_library() const { return {library_file, library_line}; }
  bool operator==(const SourceLine&) const = default;
};

}  // namespace headroom
