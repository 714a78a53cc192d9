#pragma once

#include "reports/xla/schedule.hpp"

namespace headroom::xla {

Dataflow trace_dataflow(const Module& module, const Schedule& schedule);

}  // namespace headroom::xla
