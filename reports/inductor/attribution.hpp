#pragma once

#include "reports/inductor/execution.hpp"
#include "reports/inductor/trace.hpp"
#include "reports/timeline.hpp"

namespace headroom::inductor {

// Gives the calls and arrays of an execution their types, names and lines, and puts them in the
// report. Throws DecodeError and UnknownMemory.
void add_execution(const Compilation& compilation, Execution execution, Report& report);

}  // namespace headroom::inductor
