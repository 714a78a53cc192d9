#pragma once

#include <cstddef>
#include <cstdint>

#include "stand_in/nvidia.hpp"
#include "stand_in/observer.hpp"

// How the stand-in defines the calls that calls.def marks OWN. Handles are pointers, enumerations
// are `int`, and a call leaves out the last parameters if it does not read them. The test of the
// parameters defines STAND_IN_EXPORT as nothing, so that NVIDIA's declarations can stand beside
// these.
#ifndef STAND_IN_EXPORT
#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default")))
#endif
#define STAND_IN_CALL STAND_IN_EXPORT int

namespace stand_in {

// Every library of NVIDIA's has this number for success.
constexpr int success = cudaSuccess;
constexpr int invalid_value = cudaErrorInvalidValue;
constexpr int out_of_memory = cudaErrorMemoryAllocation;
constexpr int no_device = cudaErrorNoDevice;
constexpr int invalid_device = cudaErrorInvalidDevice;

// The version that the driver claims. A newer driver serves any older runtime.
constexpr int cuda_version = 13020;

using Stream = const void*;
// A parameter that points to something which the stand-in does not read.
using Unread = const void*;

// What a handle of cuBLAS, cuDNN or cuSOLVER points to.
struct LibraryHandle {
  Stream stream = nullptr;
  int math_mode = CUBLAS_DEFAULT_MATH;
};

// Many results are optional, so `result` may be null.
template <typename Result, typename Value>
int give(Result* result, Value value) {
  if (result != nullptr) *result = static_cast<Result>(value);
  return success;
}

template <typename Object>
int destroy(const Object* object) {
  delete object;
  return success;
}

// An address that no other handle has, and that nothing reads.
void* new_handle();

// Keeps a failure of the runtime for cudaGetLastError, and returns the failure.
int fail_with(int error);

// The device that this thread has chosen, among the visible devices.
int current_device();

}  // namespace stand_in
