#pragma once

#include <string>
#include <vector>

#include "reports/xla/schedule.hpp"

namespace headroom::xla {

// Which operation of the model each step belongs to.
struct Attribution {
  std::vector<Operation> operations;
  std::vector<Id> of_step;
  // By step: the name of the module's parameter that it is, or is a copy or a view of.
  std::vector<std::string_view> parameter_name;
};

Attribution attribute(const Module& module, const Schedule& schedule);

// An op_name without the "jit(f)/" that all of a module's start with.
std::string_view without_module(std::string_view op_name);

}  // namespace headroom::xla
