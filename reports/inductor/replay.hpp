#pragma once

#include "reports/inductor/execution.hpp"
#include "reports/inductor/trace.hpp"

namespace headroom::inductor {

// Follows the generated `call` functions statement by statement. Throws DecodeError and
// UnknownMemory.
Execution replay(const Compilation& compilation);

}  // namespace headroom::inductor
