#pragma once

#include "reports/inductor/values.hpp"

namespace headroom::inductor {

// Stands in for the functions of PyTorch that generated code calls, and records their arrays and
// calls in an execution. Each throws DecodeError for arguments that it cannot use.
class Runtime {
 public:
  Runtime(Execution& execution, bool is_backward)
      : execution_(execution), is_backward_(is_backward) {}

  // Calls a function by its dotted name. One that is not known throws DecodeError.
  Value call(const std::string& function, const Arguments& arguments);
  Value call_method(const Value& owner, const std::string& method, Arguments arguments);
  // The kernel reads its first `updated` arguments before it writes them.
  void launch(const std::string& kernel, std::size_t updated, const Arguments& arguments);

  void set_next_handle(std::string_view handle) { handle_ = handle; }

 private:
  Value allocate(const std::string& function, const Arguments& arguments);
  Value call_library(const std::string& function, const Arguments& arguments);
  void add_call(Execution::Call call, const Arguments& arguments);
  void add_operand(const Value& value, const std::string& keyword, Execution::Call& call);

  Execution& execution_;
  bool is_backward_;
  std::string handle_;  // Of the next call.
};

// Applies an operator or a function of numbers. Nothing unless it is one, and all of them are
// known.
std::optional<Value> calculated(const std::string& function, const Arguments& arguments);

// "float32" for torch.float32.
std::string type_in(const Value& value);

}  // namespace headroom::inductor
