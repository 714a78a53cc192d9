#pragma once

#include <cstddef>
#include <cstdint>

#include "stand_in/observer.hpp"

// How the stand-in defines NVIDIA's calls. It declares them itself, so that building it needs no
// toolkit. Handles are `void*`, enumerations are `int`, and a call leaves out the last arguments if
// it does not read them. docs/stand-in.md lists every call, and a test keeps that list complete.
#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default")))
#define STAND_IN_CALL STAND_IN_EXPORT int

// For a call that has no result, and no effect that a script could see without a GPU.
#define STAND_IN_ACCEPTS(name) \
  STAND_IN_CALL name() { return stand_in::success; }
// For a call that would run one kernel.
#define STAND_IN_LAUNCHES(name) \
  STAND_IN_CALL name() { return stand_in::count_launch(); }
// The same, for one that would have asked for a workspace that only a real GPU knows.
#define STAND_IN_LAUNCHES_WITH_WORKSPACE(name, library) \
  STAND_IN_CALL name() {                                \
    stand_in::notify("workspace", library);             \
    return stand_in::count_launch();                    \
  }
// For a call whose first argument receives a handle that holds nothing.
#define STAND_IN_CREATES(name) \
  STAND_IN_CALL name(void** handle) { return stand_in::give(handle, stand_in::new_handle()); }

namespace stand_in {

// These mean the same to the runtime and the driver.
constexpr int success = 0;
constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;
constexpr int no_device = 100;
constexpr int invalid_device = 101;

// The version that the driver claims. A newer driver serves any older runtime.
constexpr int cuda_version = 13020;

// Many results are optional, so `result` may be null.
template <typename Result, typename Value>
int give(Result* result, Value value) {
  if (result != nullptr) *result = static_cast<Result>(value);
  return success;
}

// An address that no other handle has, and that nothing reads.
void* new_handle();

// Keeps a failure of the runtime for cudaGetLastError, and returns it.
int fail_with(int error);

// The device that this thread has chosen, among the visible ones.
int current_device();

int count_launch();

}  // namespace stand_in
