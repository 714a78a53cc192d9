// What a kernel is like. No kernel is really loaded, so every kernel claims the same figures.

#include <algorithm>
#include <array>

#include "stand_in/calls.hpp"
#include "stand_in/machine.hpp"

namespace stand_in {
namespace {

// The start of cudaFuncAttributes. Every kernel claims these figures.
struct KernelAttributes {
  std::size_t shared_memory = 0;
  std::size_t constant_memory = 0;
  std::size_t local_memory = 0;
  int most_threads = 1024;
  int registers = 32;
  // It must be one that the kernel was built for. Wheels have none for 8.9, which runs that of 8.6.
  int ptx_version = 10 * machine().major + std::min(machine().minor, 6);
  int binary_version = ptx_version;
  int cache_mode = 0;
  int most_dynamic_shared_memory = 48 << 10;
};

}  // namespace

STAND_IN_CALL cudaFuncGetAttributes(KernelAttributes* attributes) {
  return give(attributes, KernelAttributes());
}
STAND_IN_CALL cuFuncGetAttribute(int* value, int attribute) {
  const KernelAttributes all;
  const std::array values{all.most_threads,
                          0,
                          0,
                          0,
                          all.registers,
                          all.ptx_version,
                          all.binary_version,
                          all.cache_mode,
                          all.most_dynamic_shared_memory};
  if (attribute < 0 || attribute >= std::ssize(values))
    refuse("the attribute " + std::to_string(attribute) + " of cuFuncGetAttribute");
  return give(value, values.at(static_cast<std::size_t>(attribute)));
}

// As many as the core's threads and shared memory allow.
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
