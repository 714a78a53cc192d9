// What a kernel is like. No kernel is really loaded, so every kernel claims the same figures.

#include <algorithm>

#include "stand_in/calls.hpp"
#include "stand_in/machine.hpp"

namespace stand_in {
namespace {

KernelAttributes claimed_attributes() {
  // The version must be among those that the kernel was built for. Wheels have no code for 8.9,
  // which runs the code for 8.6.
  const int version = 10 * machine().major + std::min(machine().minor, 6);
  return {.sharedSizeBytes = 0,
          .constSizeBytes = 0,
          .localSizeBytes = 0,
          .maxThreadsPerBlock = 1024,
          .numRegs = 32,
          .ptxVersion = version,
          .binaryVersion = version,
          .cacheModeCA = 0,
          .maxDynamicSharedSizeBytes = 48 << 10};
}

}  // namespace

STAND_IN_CALL cudaFuncGetAttributes(KernelAttributes* attributes) {
  return give(attributes, claimed_attributes());
}
STAND_IN_CALL cuFuncGetAttribute(int* value, int attribute) {
  const KernelAttributes all = claimed_attributes();
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return give(value, all.maxThreadsPerBlock);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return give(value, all.sharedSizeBytes);
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return give(value, all.constSizeBytes);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return give(value, all.localSizeBytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return give(value, all.numRegs);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return give(value, all.ptxVersion);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return give(value, all.binaryVersion);
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA:
      return give(value, all.cacheModeCA);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return give(value, all.maxDynamicSharedSizeBytes);
    default:
      refuse("the attribute " + std::to_string(attribute) + " of cuFuncGetAttribute");
  }
}

// A core runs as many blocks as its threads and shared memory allow.
STAND_IN_CALL cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void* /*kernel*/,
                                                          int threads, std::int64_t shared_memory) {
  return give(blocks, std::min<std::int64_t>(machine().threads / std::max(threads, 64),
                                             machine().shared_memory / (shared_memory + 1024)));
}
STAND_IN_CALL cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void* kernel, int threads,
                                                            std::int64_t shared_memory) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_memory);
}
STAND_IN_CALL cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, void* kernel,
                                                                     int threads,
                                                                     std::int64_t shared_memory) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_memory);
}

}  // namespace stand_in
