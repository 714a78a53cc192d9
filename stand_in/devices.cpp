// Which devices there are, which device a thread has chosen, and the last error.

#include <array>
#include <cstdio>
#include <utility>

#include "stand_in/calls.hpp"
#include "stand_in/machine.hpp"
#include "stand_in/properties.hpp"

namespace stand_in {
namespace {

thread_local int chosen_device = 0;
thread_local int last_error = success;

// CUDA reads CUDA_VISIBLE_DEVICES only once, at its start.
const std::vector<int>& devices() {
  static const auto* const visible = new std::vector(visible_devices());
  return *visible;
}

bool is_device(int device) { return device >= 0 && device < std::ssize(devices()); }

int on_host(int device) { return devices()[static_cast<std::size_t>(device)]; }

// A device has one context, whose handle is the address of the device's element.
std::array<char, 1024> contexts;

int give_properties(char* properties, int device, int major_version) {
  if (!is_device(device)) return fail_with(invalid_device);
  fill_properties(properties, on_host(device), major_version);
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
  return give_properties(properties, device, 12);
}
STAND_IN_CALL cudaGetDeviceProperties(char* properties, int device) {
  return give_properties(properties, device, 13);
}
STAND_IN_CALL cuDeviceGetAttribute(int* value, int attribute, int device) {
  return is_device(device) ? give(value, attribute_of(on_host(device), attribute)) : invalid_device;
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
