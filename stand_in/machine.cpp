#include "stand_in/machine.hpp"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string_view>

namespace stand_in {
namespace {

Machine read_machine() {
  Machine read;
  const char* text = std::getenv("HEADROOM_STAND_IN");
  int name_start = 0;
  if (text == nullptr) return {};
  std::sscanf(text, "%d %d %d %d %d %" SCNd64 " %" SCNd64 " %" SCNd64 " %" SCNd64 " %d %d %n",
              &read.devices, &read.major, &read.minor, &read.cores, &read.threads,
              &read.shared_memory, &read.cache, &read.memory, &read.capacity, &read.kilohertz,
              &read.memory_kilohertz, &name_start);
  if (name_start == 0) return {};
  read.name = text + name_start;
  return read;
}

}  // namespace

const Machine& machine() {
  static const Machine* const read = new Machine(read_machine());
  return *read;
}

std::vector<int> visible_devices() {
  std::vector<int> all(static_cast<std::size_t>(machine().devices));
  std::iota(all.begin(), all.end(), 0);
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (chosen == nullptr) return all;
  std::vector<int> visible;
  for (std::string_view rest = chosen; !rest.empty();) {
    std::string entry(rest.substr(0, rest.find(',')));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    std::erase(entry, ' ');
    const auto named = std::ranges::find_if(all, [&](int device) {
      return entry == std::to_string(device) || entry == uuid_of(device);
    });
    if (named == all.end()) break;
    visible.push_back(*named);
    all.erase(named);
  }
  return visible;
}

std::string uuid_of(int device) {
  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), "GPU-00000000-0000-0000-0000-%012x", device);
  return text.data();
}

}  // namespace stand_in
