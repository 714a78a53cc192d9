#pragma once

#include "reports/record/allocator.hpp"

namespace headroom::record {

// Gives the report a step for each allocation, and a variable for each block with a name, a role
// and a layer. Where no recorder gave a role, it is told from the stack, or else is `other`.
void add_allocations(const Record& record, const Device& device, const AllocatorHistory& history,
                     Report& report);

// The repeated block that a module is in: "model.layers.3" for "model.layers.3.mlp.up". A module
// that is in no such block is a layer by itself.
std::string layer_of(const std::string& module);

}  // namespace headroom::record
