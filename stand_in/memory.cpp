// Memory on the device, which is addresses and a count, and pinned memory, which is real.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "stand_in/address_space.hpp"
#include "stand_in/calls.hpp"
#include "stand_in/machine.hpp"

namespace stand_in {
namespace {

struct Memory {
  std::mutex mutex;
  AddressSpace on_devices;
  AddressSpace pinned;
  std::map<int, std::int64_t> held;  // By device.
};

// It is never destroyed, since libraries free memory while the process exits.
Memory& memory() {
  static auto* const all = new Memory;
  return *all;
}

// When PyTorch's allocator is refused, it gives back its free segments and asks again. That second
// request is granted even beyond the capacity. So the allocator behaves as on a full GPU, and the
// script still runs on to show how far over it goes.
bool take(int device, std::size_t size) {
  mark_process();
  std::int64_t& held = memory().held[device];
  const std::int64_t after = held + static_cast<std::int64_t>(size);
  Counters& shared = counters();
  if (after + shared.outside > machine().capacity) {
    if (std::exchange(shared.is_retry, 1) == 0) return false;
    shared.most_overdrawn = std::max(shared.most_overdrawn, after + shared.outside);
  }
  held = after;
  return true;
}

void give_back(const AddressRange& range) {
  memory().held[range.device] -= static_cast<std::int64_t>(range.size);
}

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

// Whole pages are dropped and not written, so that reading a large tensor costs no memory.
void fill_with_zeros(char* start, std::size_t size) {
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t head = (page - number_of(start) % page) % page;
  const std::size_t middle = size < 16 * page ? 0 : (size - head) / page * page;
  const bool is_dropped = middle > 0 && madvise(start + head, middle, MADV_DONTNEED) == 0;
  std::memset(start, 0, is_dropped ? head : size);
  if (is_dropped) std::memset(start + head + middle, 0, size - head - middle);
}

struct PointerAttributes {
  enum Type : int { unregistered, host, on_device };
  Type type;
  int device;
  const void* device_pointer;
  const void* host_pointer;
};

PointerAttributes attributes_of(const void* address) {
  const std::lock_guard lock(memory().mutex);
  if (const auto range = memory().on_devices.containing(number_of(address)))
    return {PointerAttributes::on_device, range->device, address, nullptr};
  if (const auto range = memory().pinned.containing(number_of(address)))
    return {PointerAttributes::host, range->device, address, address};
  return {PointerAttributes::unregistered, -2, nullptr, address};
}

struct AllocationProperties {
  int type;
  int handle_types;
  int location_type;
  int device;
};

}  // namespace

STAND_IN_CALL cudaMalloc(std::uintptr_t* address, std::size_t size) {
  if (size == 0) return give(address, 0);
  const std::lock_guard lock(memory().mutex);
  const auto start = memory().on_devices.place(size, current_device());
  if (!start) return fail_with(out_of_memory);
  if (!take(current_device(), size)) {
    memory().on_devices.remove(*start);
    return fail_with(out_of_memory);
  }
  counters().is_retry = 0;
  return give(address, *start);
}

STAND_IN_CALL cudaFree(std::uintptr_t address) {
  const std::lock_guard lock(memory().mutex);
  const auto range = memory().on_devices.remove(address);
  if (range) give_back(*range);
  return range || address == 0 ? success : fail_with(invalid_value);
}

STAND_IN_CALL cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::lock_guard lock(memory().mutex);
  const std::int64_t held = memory().held[current_device()] + counters().outside;
  give(free, std::max<std::int64_t>(machine().capacity - held, 0));
  return give(total, machine().memory);
}

// Expandable segments reserve addresses once, and then add and drop pages.
STAND_IN_CALL cuMemAddressReserve(std::uintptr_t* address, std::size_t size) {
  const std::lock_guard lock(memory().mutex);
  const auto start = memory().on_devices.place(size, current_device());
  return start ? give(address, *start) : out_of_memory;
}
STAND_IN_CALL cuMemAddressFree(std::uintptr_t address) {
  const std::lock_guard lock(memory().mutex);
  return memory().on_devices.remove(address) ? success : invalid_value;
}
STAND_IN_CALL cuMemCreate(void** handle, std::size_t size, const AllocationProperties* where) {
  const std::lock_guard lock(memory().mutex);
  if (!take(where->device, size)) return out_of_memory;
  return give(handle, new AddressRange{0, size, where->device});
}
STAND_IN_CALL cuMemRelease(const AddressRange* handle) {
  const std::lock_guard lock(memory().mutex);
  give_back(*handle);
  delete handle;
  return success;
}
STAND_IN_CALL cuMemGetAllocationGranularity(std::size_t* size) { return give(size, page_size); }
STAND_IN_ACCEPTS(cuMemMap)
STAND_IN_ACCEPTS(cuMemUnmap)
STAND_IN_ACCEPTS(cuMemSetAccess)

STAND_IN_CALL cudaHostRegister(void* address, std::size_t size) {
  const std::lock_guard lock(memory().mutex);
  memory().pinned.add({number_of(address), size, current_device()});
  return success;
}
STAND_IN_CALL cudaHostUnregister(void* address) {
  const std::lock_guard lock(memory().mutex);
  return memory().pinned.remove(number_of(address)) ? success : fail_with(invalid_value);
}
STAND_IN_CALL cudaHostAlloc(void** address, std::size_t size) {
  if (size == 0) return give(address, nullptr);
  *address = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return *address == MAP_FAILED ? fail_with(out_of_memory) : cudaHostRegister(*address, size);
}
STAND_IN_CALL cudaMallocHost(void** address, std::size_t size) {
  return cudaHostAlloc(address, size);
}
STAND_IN_CALL cudaFreeHost(void* address) {
  const std::lock_guard lock(memory().mutex);
  const auto range = memory().pinned.remove(number_of(address));
  if (range) munmap(address, range->size);
  return range || address == nullptr ? success : fail_with(invalid_value);
}

STAND_IN_CALL cudaPointerGetAttributes(PointerAttributes* attributes, const void* address) {
  return give(attributes, attributes_of(address));
}
STAND_IN_CALL cuPointerGetAttribute(void* value, int attribute, const void* address) {
  const PointerAttributes found = attributes_of(address);
  if (found.type == PointerAttributes::unregistered) return invalid_value;
  if (attribute == 2) return give(static_cast<int*>(value), found.type);
  if (attribute == 3) return give(static_cast<const void**>(value), address);
  if (attribute == 8) return give(static_cast<bool*>(value), false);  // It is not managed.
  if (attribute == 9) return give(static_cast<int*>(value), found.device);
  refuse("the attribute " + std::to_string(attribute) + " of cuPointerGetAttribute");
}
STAND_IN_CALL cuPointerGetAttributes(unsigned count, const int* attributes, void** values,
                                     const void* address) {
  // Unlike the call for one attribute, this takes any address.
  for (unsigned at = 0; at < count; ++at) {
    if (cuPointerGetAttribute(values[at], attributes[at], address) != success)
      std::memset(values[at], 0, attributes[at] == 3 ? sizeof address : 1);
  }
  return success;
}

STAND_IN_EXPORT void headroom_fill_with_zeros(char* start, std::size_t size) {
  fill_with_zeros(start, size);
}

STAND_IN_CALL cudaMemcpy(char* to, const char* from, std::size_t size) {
  if (is_device_address(to) || size == 0) return success;
  if (!is_device_address(from)) {
    std::memmove(to, from, size);
    return success;
  }
  add_to(counters().reads, 1);
  fill_with_zeros(to, size);
  if (std::int64_t& answer = counters().next_read; answer >= 0) {
    std::memcpy(to, &answer, std::min(size, sizeof answer));
    answer = -1;
  }
  return success;
}
STAND_IN_CALL cudaMemcpyAsync(char* to, const char* from, std::size_t size) {
  return cudaMemcpy(to, from, size);
}
STAND_IN_CALL cudaMemcpy2DAsync(char* to, std::size_t to_pitch, const char* from,
                                std::size_t from_pitch, std::size_t width, std::size_t height) {
  for (std::size_t row = 0; row < height && !is_device_address(to); ++row)
    cudaMemcpy(to + row * to_pitch, from + row * from_pitch, width);
  return success;
}
STAND_IN_ACCEPTS(cudaMemcpyPeerAsync)
STAND_IN_ACCEPTS(cudaMemcpyToSymbol)
STAND_IN_ACCEPTS(cudaMemset)
STAND_IN_ACCEPTS(cudaMemsetAsync)
STAND_IN_ACCEPTS(cuMemsetD32Async)

}  // namespace stand_in
