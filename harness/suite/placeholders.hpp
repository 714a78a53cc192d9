#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reports/compiler.hpp"

namespace headroom {

// Gives a variable's value, or throws.
using VariableLookup = std::function<std::string(const std::string& name)>;

// Fills in {parameter} and ${VARIABLE} in one pass, so that no value is itself expanded. Other
// braces stay as they are, and "$${" gives "${". Without `variables`, those stay too.
std::string fill(std::string_view text, const Settings& parameters,
                 const VariableLookup& variables = nullptr);

// Each {name} in `text`, declared or not.
std::vector<std::string> names_in_braces(std::string_view text);

// Text that fill() turns back into `text` when there are no parameters.
std::string escape_variables(std::string_view text);

}  // namespace headroom
