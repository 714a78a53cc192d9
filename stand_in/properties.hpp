#pragma once

#include <cstdint>

// `on_host` is a device's number among all of the host's devices, visible or not.
namespace stand_in {

// Refuses an attribute that is not a DeviceAttribute.
std::int64_t attribute_of(int on_host, int attribute);

// Writes a cudaDeviceProp in the layout of CUDA 12 or 13.
void fill_properties(char* properties, int on_host, int major_version);

}  // namespace stand_in
