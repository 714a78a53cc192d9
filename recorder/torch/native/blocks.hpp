#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "recorder/torch/native/python_api.hpp"

namespace recorder {

// The sizes, strides and element type that equal tensors share.
struct Shape {
  std::int64_t number = 0;
  std::int64_t elements = 0;
  std::int64_t element_bytes = 0;
  PyObject* dtype = nullptr;
  bool is_float = false;
};

struct Block {
  std::int64_t number = 0;         // Its place among the record's Alloc events.
  bool has_work = false;           // Whether the record says where the block was allocated.
  const Shape* shape = nullptr;    // Of the first tensor that was seen in the block.
  PyObject* allocation = nullptr;  // Python's Allocation, once that has been asked for.
};

// The allocator reports with or without Python's lock, so `mutex` guards all of this. Python is
// never entered while `mutex` is held.
struct Blocks {
  std::mutex mutex;
  std::map<std::uintptr_t, Block> live;  // By address.
  std::vector<PyObject*> to_release;     // The Allocations of freed blocks.
  std::int64_t count = 0;
  bool is_stopped = false;
};
Blocks& blocks();

// The number of the Work that this thread's allocations belong to.
constexpr long no_work = -1;
long& current_work();

}  // namespace recorder
