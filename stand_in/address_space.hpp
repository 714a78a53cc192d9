#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace stand_in {

struct AddressRange {
  std::uintptr_t start = 0;
  std::size_t size = 0;
  int device = 0;
};

// Ranges of addresses that do not overlap. It takes no lock of its own.
class AddressSpace {
 public:
  // Finds room for a device's memory, which has no pages behind it: as on a real GPU, the host
  // cannot read it. The same requests get the same addresses on every run, since the allocator
  // breaks ties by address. Nothing if there is no room.
  std::optional<std::uintptr_t> place(std::size_t size, int device);
  void add(const AddressRange& range) { ranges_[range.start] = range; }
  std::optional<AddressRange> remove(std::uintptr_t start);
  std::optional<AddressRange> containing(std::uintptr_t address) const;

 private:
  std::map<std::uintptr_t, AddressRange> ranges_;
};

constexpr std::size_t page_size = 2 << 20;

// Whether it lies where `place` puts things. Linux maps nothing there unless it is asked to.
bool is_device_address(const void* address);

}  // namespace stand_in
