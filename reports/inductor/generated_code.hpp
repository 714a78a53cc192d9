#pragma once

#include <map>
#include <string_view>

#include <string>
#include <vector>

namespace headroom::inductor {

// It starts the only kind of comment that is kept. The rest is the next call's key to its stacks.
constexpr std::string_view handle_comment = "# [Provenance debug handles] ";

// A line of a function, without its indentation, and the lines that are indented under it.
struct CodeLine {
  std::string_view text;
  std::vector<CodeLine> body{};
};

// The parts of the Python module that Inductor generates for a graph. It points into that text.
struct GeneratedCode {
  std::map<std::string, std::vector<CodeLine>> functions;  // By name. None is empty.
  // By a kernel's name: how many of its first arguments it both reads and writes.
  std::map<std::string, std::size_t> kernels;
  // By name: the arguments and constants as the module's benchmark makes them, with the sizes that
  // the compiler saw.
  std::map<std::string, std::string_view> examples;
};

// Throws DecodeError and UnknownMemory.
GeneratedCode parse_generated_code(std::string_view text);

}  // namespace headroom::inductor
