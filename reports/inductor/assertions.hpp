#pragma once

#include <functional>

#include "reports/inductor/expression.hpp"
#include "reports/inductor/generated_code.hpp"
#include "reports/inductor/values.hpp"

// Each release of PyTorch checks more in its generated code, so a check is known by its form.
namespace headroom::inductor {

// Whether a line only checks something. It is `assert`, `raise`, or a call of a function with
// "assert" in its name whose result is dropped; or an `if` or `for` with only such lines under it.
// None of these may call anything else that could allocate.
bool is_assertion(const CodeLine& line);

// The code says how large a library's result is only when it checks that. This gives the layouts
// in an assertion to their arrays and names, and does nothing for one of another form. Throws
// DecodeError.
void learn_layouts(std::string_view assertion, Names& names,
                   const std::function<Value(const Expression&)>& evaluate);

}  // namespace headroom::inductor
