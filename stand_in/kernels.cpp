// Loading kernels, asking about them, and launching them. A launch is counted, and nothing runs.

#include <algorithm>
#include <array>

#include "stand_in/binding.hpp"
#include "stand_in/calls.hpp"
#include "stand_in/machine.hpp"

namespace stand_in {
namespace {

struct Dimensions {
  unsigned x, y, z;
};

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

int count_launch() {
  add_to(counters().launches, 1);
  return success;
}

// What nvcc's generated code calls. crt/host_runtime.h in the toolkit declares these.
// NOLINTBEGIN(bugprone-reserved-identifier)
STAND_IN_EXPORT void* __cudaRegisterFatBinary() {
  // Each library with kernels calls this as it is loaded.
  bind_missing_calls();
  return new_handle();
}
STAND_IN_ACCEPTS(__cudaRegisterFatBinaryEnd)
STAND_IN_ACCEPTS(__cudaUnregisterFatBinary)
STAND_IN_ACCEPTS(__cudaRegisterFunction)
STAND_IN_ACCEPTS(__cudaRegisterVar)
STAND_IN_ACCEPTS(__cudaPushCallConfiguration)
STAND_IN_CALL __cudaPopCallConfiguration(Dimensions* grid, Dimensions* block,
                                         std::size_t* shared_memory, void** stream) {
  *grid = *block = {1, 1, 1};
  give(shared_memory, 0);
  return give(stream, nullptr);
}
STAND_IN_CREATES(__cudaGetKernel)
STAND_IN_LAUNCHES(__cudaLaunchKernel)
// NOLINTEND(bugprone-reserved-identifier)

STAND_IN_LAUNCHES(cudaLaunchKernel)
STAND_IN_LAUNCHES(cudaLaunchKernelExC)
STAND_IN_LAUNCHES(cudaLaunchCooperativeKernel)
STAND_IN_LAUNCHES(cuLaunchKernel)
STAND_IN_LAUNCHES(cuLaunchKernelEx)
STAND_IN_LAUNCHES(cuLaunchCooperativeKernel)

STAND_IN_CREATES(cuModuleLoad)
STAND_IN_CREATES(cuModuleLoadData)
STAND_IN_CREATES(cuModuleLoadDataEx)
STAND_IN_CREATES(cuModuleGetFunction)
STAND_IN_CREATES(cudaLibraryLoadData)
STAND_IN_CREATES(cudaLibraryLoadFromFile)
STAND_IN_CREATES(cudaLibraryGetKernel)
STAND_IN_ACCEPTS(cuModuleUnload)
STAND_IN_ACCEPTS(cudaLibraryUnload)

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
STAND_IN_ACCEPTS(cudaFuncSetAttribute)
STAND_IN_ACCEPTS(cudaKernelSetAttributeForDevice)
STAND_IN_ACCEPTS(cuFuncSetAttribute)
STAND_IN_ACCEPTS(cuFuncSetCacheConfig)
STAND_IN_ACCEPTS(cuTensorMapEncodeTiled)
STAND_IN_ACCEPTS(cuTensorMapEncodeIm2col)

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

// A library that names a driver's call loads only if the call is there, used or not.
#define STAND_IN_REFUSES(name) \
  STAND_IN_CALL name() { refuse(#name); }
STAND_IN_REFUSES(cuLinkCreate_v2)
STAND_IN_REFUSES(cuLinkAddData_v2)
STAND_IN_REFUSES(cuLinkComplete)
STAND_IN_REFUSES(cuCtxGetLimit)
STAND_IN_REFUSES(cuCtxSetLimit)

}  // namespace stand_in
