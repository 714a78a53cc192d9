// Which devices there are, what they are like, and which one a thread has chosen.

#include <array>
#include <cstdio>
#include <cstring>
#include <utility>

#include "stand_in/calls.hpp"
#include "stand_in/machine.hpp"

namespace stand_in {
namespace {

thread_local int chosen_device = 0;
thread_local int last_error = success;

// CUDA reads the variable once, when it starts.
const std::vector<int>& devices() {
  static const auto* const visible = new std::vector(visible_devices());
  return *visible;
}

bool is_device(int device) { return device >= 0 && device < std::ssize(devices()); }

int on_host(int device) { return devices()[static_cast<std::size_t>(device)]; }

// A device's one context is named by an address in here.
std::array<char, 1024> contexts;

struct Property {
  int attribute;  // The runtime and the driver number these alike.
  std::int64_t value;
  // Its place in cudaDeviceProp for CUDA 12 and 13, or 0 if it has none.
  std::array<std::size_t, 2> offsets{};
  bool is_size = false;
};

std::vector<Property> properties_of(int device) {
  const Machine& gpu = machine();
  const bool is_hopper = gpu.major >= 9;
  constexpr int largest = 0x7fffffff;
  // clang-format off
  return {
      {0, gpu.memory, {288, 288}, true},                 // totalGlobalMem, which is no attribute
      {1, 1024, {320, 320}},                             // maxThreadsPerBlock
      {2, 1024, {324, 324}}, {3, 1024, {328, 328}}, {4, 64, {332, 332}},          // maxThreadsDim
      {5, largest, {336, 336}}, {6, 65535, {340, 340}}, {7, 65535, {344, 344}},   // maxGridSize
      {8, 48 << 10, {296, 296}, true},                   // sharedMemPerBlock
      {9, 64 << 10, {352, 352}, true},                   // totalConstMem
      {10, 32, {308, 308}},                              // warpSize
      {11, largest, {312, 312}, true},                   // memPitch
      {12, 65536, {304, 304}},                           // regsPerBlock
      {13, gpu.kilohertz, {348, 0}},                     // clockRate
      {14, 512, {368, 368}, true},                       // textureAlignment
      {16, gpu.cores, {388, 384}},                       // multiProcessorCount
      {19, 1, {400, 392}},                               // canMapHostMemory
      {31, 1, {576, 560}},                               // concurrentKernels
      {32, 1, {580, 564}},                               // ECCEnabled
      {33, on_host(device) + 1, {584, 568}},             // pciBusID
      {36, gpu.memory_kilohertz, {608, 0}},              // memoryClockRate
      {37, memory_bus_bits, {612, 592}},                 // memoryBusWidth
      {38, gpu.cache, {616, 596}},                       // l2CacheSize
      {39, gpu.threads, {624, 604}},                     // maxThreadsPerMultiProcessor
      {40, 3, {600, 584}},                               // asyncEngineCount
      {41, 1, {604, 588}},                               // unifiedAddressing
      {75, gpu.major, {360, 360}},                       // major
      {76, gpu.minor, {364, 364}},                       // minor
      {78, 1, {628, 608}},                               // streamPrioritiesSupported
      {81, gpu.shared_memory, {640, 624}, true},         // sharedMemPerMultiprocessor
      {82, 65536, {648, 632}},                           // regsPerMultiprocessor
      {83, 1, {652, 636}},                               // managedMemory
      {89, 1, {676, 656}},                               // concurrentManagedAccess
      {95, 1, {688, 668}},                               // cooperativeLaunch
      {97, gpu.shared_memory - 1024, {696, 672}, true},  // sharedMemPerBlockOptin
      {99, 1, {728, 704}},                               // hostRegisterSupported
      {102, 1},                                          // Virtual memory can be managed.
      {106, gpu.threads / 64, {712, 688}},               // maxBlocksPerMultiProcessor
      {111, 1024, {720, 696}, true},                     // reservedSharedMemPerBlock
      {120, is_hopper ? 1 : 0, {772, 748}},              // clusterLaunch
      {127, is_hopper ? 1 : 0},                          // Tensor maps can be used.
      // It has no watchdog, is not integrated, is in the default mode, is the first function of its
      // bus, and has no pageable access, RDMA, pools, fabric or multicast.
      {17, 0}, {18, 0}, {20, 0}, {34, 0}, {35, 0}, {50, 0}, {84, 0}, {88, 0}, {100, 0}, {103, 0},
      {110, 0}, {115, 0}, {116, 0}, {128, 0}, {132, 0}};
  // clang-format on
}

// `version` is 0 for CUDA 12, and 1 for CUDA 13.
int fill_properties(char* properties, int device, std::size_t version) {
  if (!is_device(device)) return fail_with(invalid_device);
  constexpr std::array<std::size_t, 2> sizes{1032, 1008};
  constexpr std::size_t name_size = 256;
  std::memset(properties, 0, sizes.at(version));
  machine().name.copy(properties, name_size - 1);
  properties[name_size + 15] = static_cast<char>(on_host(device));  // The UUID's last byte.
  for (const Property& each : properties_of(device)) {
    const auto narrow = static_cast<int>(each.value);
    char* place = properties + each.offsets.at(version);
    if (place == properties) continue;
    if (each.is_size) {
      std::memcpy(place, &each.value, sizeof each.value);
    } else {
      std::memcpy(place, &narrow, sizeof narrow);
    }
  }
  return success;
}

const char* error_text(int error) {
  return error == success          ? "no error"
         : error == out_of_memory  ? "out of memory"
         : error == no_device      ? "no CUDA-capable device is detected"
         : error == invalid_device ? "invalid device ordinal: the `target` has no such GPU"
                                   : "invalid argument";
}

}  // namespace

int current_device() { return chosen_device; }
int fail_with(int error) { return last_error = error; }

STAND_IN_CALL cudaGetLastError() { return std::exchange(last_error, success); }
STAND_IN_CALL cudaPeekAtLastError() { return last_error; }
STAND_IN_EXPORT const char* cudaGetErrorString(int error) { return error_text(error); }
STAND_IN_EXPORT const char* cudaGetErrorName(int error) { return error_text(error); }
STAND_IN_CALL cuGetErrorString(int error, const char** text) {
  return give(text, error_text(error));
}
STAND_IN_CALL cuGetErrorName(int error, const char** text) { return give(text, error_text(error)); }

STAND_IN_CALL cudaDriverGetVersion(int* version) { return give(version, cuda_version); }
STAND_IN_CALL cuDriverGetVersion(int* version) { return give(version, cuda_version); }
STAND_IN_CALL cuInit() { return devices().empty() ? no_device : success; }

STAND_IN_CALL cuDeviceGetCount(int* count) { return give(count, devices().size()); }
STAND_IN_CALL cudaGetDeviceCount(int* count) {
  cuDeviceGetCount(count);
  return devices().empty() ? fail_with(no_device) : success;
}
STAND_IN_CALL cuDeviceGet(int* device, int ordinal) {
  return is_device(ordinal) ? give(device, ordinal) : invalid_device;
}
STAND_IN_CALL cudaGetDevice(int* device) { return give(device, chosen_device); }
STAND_IN_CALL cuCtxGetDevice(int* device) { return give(device, chosen_device); }
STAND_IN_CALL cudaSetDevice(int device) {
  return is_device(device) ? give(&chosen_device, device) : fail_with(invalid_device);
}

STAND_IN_CALL cuDevicePrimaryCtxRetain(void** context, int device) {
  return is_device(device) ? give(context, contexts.data() + device) : invalid_device;
}
STAND_IN_CALL cuDevicePrimaryCtxGetState(int /*device*/, unsigned* flags, int* is_active) {
  give(flags, 0);
  return give(is_active, 1);
}
STAND_IN_CALL cuCtxGetCurrent(void** context) {
  return give(context, contexts.data() + chosen_device);
}
STAND_IN_CALL cuStreamGetCtx(void* /*stream*/, void** context) { return cuCtxGetCurrent(context); }
STAND_IN_CALL cuCtxSetCurrent(const char* context) {
  return context == nullptr ? success : give(&chosen_device, context - contexts.data());
}

STAND_IN_CALL cudaGetDeviceProperties_v2(char* properties, int device) {
  return fill_properties(properties, device, 0);
}
STAND_IN_CALL cudaGetDeviceProperties(char* properties, int device) {
  return fill_properties(properties, device, 1);
}
STAND_IN_CALL cuDeviceGetAttribute(int* value, int attribute, int device) {
  if (!is_device(device)) return invalid_device;
  for (const Property& each : properties_of(device)) {
    if (each.attribute == attribute) return give(value, each.value);
  }
  refuse("the attribute " + std::to_string(attribute) + " of cuDeviceGetAttribute");
}
STAND_IN_CALL cudaDeviceGetAttribute(int* value, int attribute, int device) {
  return is_device(device) ? cuDeviceGetAttribute(value, attribute, device)
                           : fail_with(invalid_device);
}
STAND_IN_CALL cudaDeviceGetPCIBusId(char* text, int size, int device) {
  if (!is_device(device)) return fail_with(invalid_device);
  std::snprintf(text, static_cast<std::size_t>(size), "0000:%02X:00.0", on_host(device) + 1);
  return success;
}
STAND_IN_CALL cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return give(can, device != peer);
}

}  // namespace stand_in
