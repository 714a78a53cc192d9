#include "reports/torch/stacks.hpp"

#include <algorithm>

namespace headroom::torch {
namespace {

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Stack::Stage stage_of_frame(std::string_view file, std::string_view function) {
  if (function == "forward") return Stack::forward;
  if (function == "backward" && !has_part(file, "/torch/")) return Stack::backward;
  if (function == "step" && has_part(file, "optim")) return Stack::update;
  const bool is_making = function == "_apply" || function == "__init__";
  return is_making && has_part(file, "/torch/nn/modules/") ? Stack::making_module : Stack::unknown;
}

Stack read_stack(std::span<const Pickled> frames) {
  constexpr std::string_view operations = "at::_ops::";
  Stack stack;
  SourceLine library;
  for (const Pickled& frame : frames) {
    std::string file = text_in(frame["filename"]);
    std::ranges::replace(file, '\\', '/');
    const std::string function = text_in(frame["name"]);
    // Headroom's own frames have no function, and are all Python's.
    const bool is_python = file.ends_with(".py") || file.starts_with('<') || function.empty();
    if (!is_python) {
      if (function.starts_with(operations)) {
        const std::string_view rest = std::string_view(function).substr(operations.size());
        stack.operation = rest.substr(0, rest.find(':'));
      }
      if (stack.stage == Stack::unknown && has_part(function, "autograd::Engine::"))
        stack.stage = Stack::backward;
      continue;
    }
    if (stack.stage == Stack::unknown) stack.stage = stage_of_frame(file, function);
    if (!stack.source.file.empty()) continue;
    const bool is_own = !is_in_library(file);
    if (is_own || library.file.empty()) {
      SourceLine& found = is_own ? stack.source : library;
      found = {std::move(file), frame["line"].number()};
      stack.function = function;
    }
  }
  if (stack.source.file.empty()) {
    stack.source = library;
  } else {
    stack.source.library_file = library.file;
    stack.source.library_line = library.line;
  }
  return stack;
}

}  // namespace

const Stack& Stacks::of(const Pickled& frames) {
  const auto [found, is_new] = known_.try_emplace(frames.identity());
  if (is_new) found->second = read_stack(frames.items());
  return found->second;
}

std::string text_in(const Pickled& value) {
  constexpr std::size_t longest = 400;
  return std::string(value.string().substr(0, longest));
}

}  // namespace headroom::torch
