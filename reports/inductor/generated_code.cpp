#include "reports/inductor/generated_code.hpp"

#include <re2/re2.h>

#include <set>

#include "reports/inductor/execution.hpp"
#include "reports/inductor/lines.hpp"
#include "reports/limits.hpp"

namespace headroom::inductor {
namespace {

// Takes a kernel's C++ or Triton, and the quotes that end it, from `text`.
std::size_t count_updated_arguments(std::string_view& text) {
  const std::size_t end = text.find("'''");
  if (end == std::string_view::npos) throw DecodeError("a kernel's source is cut off");
  static const RE2 updated(R"(\bin_out_ptr(\d+))", RE2::Latin1);
  std::set<std::string> numbers;
  re2::StringPiece source(text.data(), end);
  for (std::string number; RE2::FindAndConsume(&source, updated, &number);) numbers.insert(number);
  text.remove_prefix(end);
  take_line(text);
  return numbers.size();
}

// Puts a line under the last one that is indented less. `indents` are those of the lines that it
// may go under, outermost first.
void add_code_line(std::string_view line, std::size_t indent, std::vector<std::size_t>& indents,
                   std::vector<CodeLine>& function) {
  while (!indents.empty() && indent <= indents.back()) indents.pop_back();
  std::vector<CodeLine>* body = &function;
  for (std::size_t level = 0; level < indents.size(); ++level) body = &body->back().body;
  body->push_back({line});
  if (!line.ends_with(':') || line.starts_with('#')) return;
  indents.push_back(indent);
  at_most(std::ssize(indents), limits::nesting, "the depth of a statement");
}

}  // namespace

GeneratedCode parse_generated_code(std::string_view text) {
  static const RE2 kernel(R"((\w+) = async_compile\..*)", RE2::Latin1);
  static const RE2 function(R"(def (\w+)\(.*)", RE2::Latin1);
  GeneratedCode code;
  std::string inside;  // The function that the line is in.
  std::size_t function_indent = 0;
  std::vector<std::size_t> indents;
  while (!text.empty()) {
    const std::string_view whole = take_line(text);
    const std::string_view line = unindented(whole);
    const re2::StringPiece piece(line.data(), line.size());
    // A comment's indentation means nothing, so one must not end a function or a branch.
    if (line.empty() || (line.starts_with('#') && !line.starts_with(handle_comment))) continue;
    if (whole.size() - line.size() <= function_indent) inside.clear();
    if (inside == "get_args" || inside == "benchmark_compiled_module") {
      code.examples.emplace(line.substr(0, line.find(" = ")), line);
    } else if (!inside.empty()) {
      add_code_line(line, whole.size() - line.size(), indents, code.functions[inside]);
    } else if (std::string name; RE2::FullMatch(piece, kernel, &name)) {
      code.kernels[name] = line.ends_with("'''") ? count_updated_arguments(text) : 0;
    } else if (RE2::FullMatch(piece, function, &inside)) {
      function_indent = whole.size() - line.size();
      indents.clear();
    }
  }
  if (!code.functions.contains("call")) {
    throw UnknownMemory(
        "the generated code has no `call` function. With cpp_wrapper it is C++, which Headroom "
        "does not read");
  }
  return code;
}

}  // namespace headroom::inductor
