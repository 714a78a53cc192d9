#pragma once

#include <vector>

#include "reports/xla/schedule.hpp"

namespace headroom::xla {

// The heap traces, placed on the schedule.
struct Heap {
  // By buffer. Buffers that share a block are live together in the trace; here the newest holds
  // the block alone, so that sizes can simply be added up.
  std::vector<std::vector<StepRange>> held;
  std::vector<Bytes> block_size;
  std::vector<Bytes> live_by_step;
};

Heap replay_heap(const Module& module, const Schedule& schedule);

}  // namespace headroom::xla
