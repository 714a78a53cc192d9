#include "reports/record/stacks.hpp"

#include <algorithm>

#include "reports/record/roles.hpp"

namespace headroom::record {
namespace {

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Tensor::Origin origin_of_frame(std::string_view file, std::string_view function) {
  if (function == "forward") return Tensor::forward;
  if (function == "backward" && !has_part(file, "/torch/")) return Tensor::backward;
  if (function == "step" && has_part(file, "optim")) return Tensor::update;
  const bool is_making = function == "_apply" || function == "__init__";
  return is_making && has_part(file, "/torch/nn/modules/") ? Tensor::making_module
                                                           : Tensor::unknown;
}

}  // namespace

Tensor tensor_from_stack(const Pickled& frames) {
  constexpr std::string_view operations = "at::_ops::";
  Tensor tensor;
  std::string function_of_line;
  std::string operation;  // Known only where the frames of C++ were recorded too.
  for (const Pickled& frame : frames.items()) {
    std::string file = text_in(frame["filename"]);
    std::ranges::replace(file, '\\', '/');
    const std::string function = text_in(frame["name"]);
    // Headroom's own frames have no function, and are all Python's.
    const bool is_python = file.ends_with(".py") || file.starts_with('<') || function.empty();
    if (is_python) {
      if (tensor.origin == Tensor::unknown) tensor.origin = origin_of_frame(file, function);
      if (tensor.source.add_caller(file, frame["line"].number())) function_of_line = function;
    } else if (function.starts_with(operations)) {
      operation = function.substr(operations.size(),
                                  function.find(':', operations.size()) - operations.size());
    } else if (tensor.origin == Tensor::unknown && has_part(function, "autograd::Engine::")) {
      tensor.origin = Tensor::backward;
    }
  }
  tensor.name = name_of({function_of_line, operation});
  return tensor;
}

std::string text_in(const Pickled& value) {
  constexpr std::size_t longest = 400;
  return std::string(value.string().substr(0, longest));
}

}  // namespace headroom::record
