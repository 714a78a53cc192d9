#include "reports/source_line.hpp"

#include <re2/re2.h>

namespace headroom {

bool is_in_library(std::string_view file) {
  static const RE2 pattern(std::string(library_files), RE2::Latin1);
  return RE2::PartialMatch({file.data(), file.size()}, pattern);
}

bool SourceLine::add_caller(const std::string& caller_file, std::int64_t caller_line) {
  if (!file.empty() && (!is_in_library(file) || is_in_library(caller_file))) return false;
  *this = {caller_file, caller_line, file, line};
  return true;
}

}  // namespace headroom
