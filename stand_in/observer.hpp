#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

// What the stand-in shares with the Python module that records the script. That module's
// stand_in.py declares the same.
namespace stand_in {

// Any thread may add to these, with `add_to`.
struct Counters {
  std::int64_t launches = 0;
  std::int64_t reads = 0;  // Copies from the device to the host.
  // The module sets this, so that the next read of one integer gives it. Negative for none.
  std::int64_t next_read = -1;
  // Whether the allocator has been refused, and is trying again. The module clears it when that is
  // over.
  std::int64_t is_retry = 0;
  std::int64_t most_overdrawn = 0;  // The most that a device held while it was over its capacity.
  std::int64_t outside = 0;         // Bytes that libraries have taken for themselves.
  // The module sets this to the size of the communicator that the next split makes.
  std::int64_t split_ranks = 1;
  // While the module has this set, PyTorch's watchdog of NCCL finds no event complete.
  std::int64_t is_work_pending = 0;
};
Counters& counters();

inline void add_to(std::int64_t& counter, std::int64_t amount) {
  __atomic_fetch_add(&counter, amount, __ATOMIC_RELAXED);
}

using Observer = void (*)(const char* event, const char* name, const std::int64_t* numbers);

// Tells the module, if there is one. It runs Python, so no lock may be held.
void notify(const char* event, const char* name, std::initializer_list<std::int64_t> numbers = {});

// Leaves a file that says that this process uses the GPU. Headroom reports a process that has left
// one and no record, since its memory would go uncounted.
void mark_process();

// Ends the process. An error code would let the script catch the exception and take another path
// than it does on a real GPU.
[[noreturn]] void refuse(const std::string& what);

}  // namespace stand_in
