#pragma once

#include "reports/inductor/execution.hpp"
#include "reports/inductor/lowered_graph.hpp"

namespace headroom::inductor {

// The code allocates nothing for a library's results, and may not say what they are. This takes
// their missing sizes and types from the lowered graphs, and lists each call's results. Afterwards,
// an array lacks a size only if it is a tuple or nothing uses it.
//
// Returns each call's node, or `no_id`. Throws UnknownMemory and DecodeError.
std::vector<Id> settle_results(Execution& execution, LoweredGraph& forward, LoweredGraph& backward);

}  // namespace headroom::inductor
