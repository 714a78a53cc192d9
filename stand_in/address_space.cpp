#include "stand_in/address_space.hpp"

namespace stand_in {
namespace {

constexpr std::uintptr_t lowest_address = std::uintptr_t{1} << 42;
constexpr std::uintptr_t end_of_addresses = std::uintptr_t{1} << 45;

}  // namespace

// The highest gap that is large enough, as the driver and mmap choose.
std::optional<std::uintptr_t> AddressSpace::place(std::size_t size, int device) {
  if (size > end_of_addresses - lowest_address) return std::nullopt;
  const std::size_t rounded = (size + page_size - 1) / page_size * page_size;
  std::uintptr_t end = end_of_addresses;
  for (auto below = ranges_.rbegin(); below != ranges_.rend(); ++below) {
    if (below->first + below->second.size + rounded <= end) break;
    end = below->first;
  }
  if (end < lowest_address + rounded) return std::nullopt;
  add({end - rounded, size, device});
  return end - rounded;
}

std::optional<AddressRange> AddressSpace::remove(std::uintptr_t start) {
  const auto node = ranges_.extract(start);
  return node ? std::optional(node.mapped()) : std::nullopt;
}

std::optional<AddressRange> AddressSpace::containing(std::uintptr_t address) const {
  auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return std::nullopt;
  const AddressRange& range = (--after)->second;
  return address < range.start + range.size ? std::optional(range) : std::nullopt;
}

bool is_device_address(const void* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  return lowest_address <= number && number < end_of_addresses;
}

}  // namespace stand_in
