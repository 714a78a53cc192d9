#pragma once

#include "reports/sizes.hpp"
#include "reports/torch/pickle.hpp"

namespace headroom::torch {

// What PyTorch's caching allocator did on one device. Step 0 is the start of the recording, and
// each allocation is one more.
struct AllocatorHistory {
  struct Block {
    Pickled event;  // That allocated it. For one from before the recording, whatever describes it.
    Bytes requested = 0;
    Bytes size = 0;  // As torch.cuda.memory_allocated() counts it.
    StepRange life;
    bool is_freed = false;
  };

  std::vector<Block> blocks;  // In the order of their allocation.
  Id steps = 1;
  // Peaks, as reports/process.hpp draws them.
  Bytes requested = 0;
  Bytes allocated = 0;
  Bytes held = 0;
  Bytes reserved = 0;
  Bytes refused = 0;  // What would have been held with the last request that failed.
};

// Throws DecodeError.
AllocatorHistory replay_allocator(const Pickled& snapshot, std::size_t device);

}  // namespace headroom::torch
