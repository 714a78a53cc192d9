#pragma once

#include "reports/timeline.hpp"
#include "reports/torch/allocator.hpp"
#include "reports/torch/stacks.hpp"

namespace headroom::torch {

// Gives each block a name, a role and a layer. Headroom's own records say these. In any other
// snapshot they are told from the stacks, and the role is `other` where those do not tell.
// Throws DecodeError.
Timeline timeline_of(const AllocatorHistory& history, Stacks& stacks);

// The repeated block that a module is in: "model.layers.3" for "model.layers.3.mlp.up". A module
// that is in none is a layer by itself.
std::string layer_of(const std::string& module);

}  // namespace headroom::torch
