#pragma once

#include <set>
#include <span>

#include "reports/inductor/expression.hpp"
#include "reports/inductor/generated_code.hpp"
#include "reports/inductor/runtime.hpp"

namespace headroom::inductor {

// Runs the generated code of one graph. Its functions throw DecodeError and UnknownMemory.
class Interpreter {
 public:
  // Both `code` and `execution` must outlive it.
  Interpreter(std::string_view code, bool is_backward, Execution& execution)
      : code_(parse_generated_code(code)),
        execution_(execution),
        runtime_(execution, is_backward) {}

  std::vector<std::string> parameter_names() const;
  bool is_tensor(const std::string& name) const;
  // An argument or a constant, as the compiler saw it.
  Value example(const std::string& name, Execution::Array::Role role);
  Value run(const std::string& function, Value arguments);

 private:
  // Each gives the function's result, if it returns.
  std::optional<Value> run_lines(std::span<const CodeLine> lines);
  std::optional<Value> run_line(const CodeLine& line);
  // An `if`, and the `elif` and `else` after it.
  void run_choice(std::span<const CodeLine> clauses);

  void assign(const Expression& target, const Value& value);
  Value look_up(const std::string& name);
  Value evaluate(const Expression& expression);
  Arguments evaluate_all(std::span<const Expression> expressions);
  Value call(const Expression& callee, std::span<const Expression> written);

  const GeneratedCode code_;
  Execution& execution_;
  Runtime runtime_;
  Names names_;
  Names constants_;
  std::set<std::string> running_;
  std::size_t depth_ = 0;
  std::int64_t lines_run_ = 0;
};

}  // namespace headroom::inductor
