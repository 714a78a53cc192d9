#pragma once

#include <functional>
#include <span>

#include "reports/inductor/values.hpp"

namespace headroom::inductor {

// A trace does not say which branch of a `torch.cond` ran, so this runs each in turn, from the same
// names. What one branch frees, the next has again:
//
//                  before   branch 0   branch 1   after
//   an operand     ======   ===        ========   =====     only branch 0 deletes it
//   a temporary               ====
//   a temporary                          =====
//   the result                   ===         ==   =====
//
// Each step then holds what it would in a run that takes its branch. Afterwards, `names` has all
// that any branch leaves, so the peak is that of the costliest path.
void run_every_branch(std::span<const std::function<void()>> branches, Names& names,
                      Execution& execution);

}  // namespace headroom::inductor
