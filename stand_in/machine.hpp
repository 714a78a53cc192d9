#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stand_in {

// The host that is pretended. The variable HEADROOM_STAND_IN has the numbers from `devices` to
// `memory_kilohertz` in this order, and then the name, with spaces between.
struct Machine {
  int devices = 0;
  int major = 0;
  int minor = 0;
  int cores = 0;
  int threads = 0;  // Of one core, like the next.
  std::int64_t shared_memory = 0;
  std::int64_t cache = 0;
  std::int64_t memory = 0;
  std::int64_t capacity = 0;  // What the context leaves of `memory`.
  int kilohertz = 0;
  int memory_kilohertz = 0;
  std::string name;
};

// As in a real bus, with two transfers in each cycle.
constexpr int memory_bus_bits = 5120;
constexpr const char* driver_version = "595.00";

// It has no device without that variable.
const Machine& machine();

// The host's devices that CUDA_VISIBLE_DEVICES names now, in its order. As in CUDA, the list ends
// before the first entry that names none.
std::vector<int> visible_devices();

// "GPU-" and 16 bytes, of which the last is the device's number.
std::string uuid_of(int device);

}  // namespace stand_in
