#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "harness/shield/caller.hpp"
#include "harness/shield/registers.hpp"

namespace headroom {

// A call that a thread makes for Headroom. The function is given the result of the errand before.
using Errand = std::function<RawCall(const Caller&, long previous)>;

// What becomes of a stopped system call. By default the kernel carries the call out unchanged.
struct Answer {
  // The call is not made, and returns this. A failure is a negative errno.
  std::optional<long> result{};
  // The call is made with these arguments, by their indexes, in the place of its own.
  std::map<std::size_t, std::uint64_t> arguments{};
  // Is given what the kernel returned, and gives what the thread is told.
  std::function<long(const Caller&, long)> after{};
  // The thread makes these calls first, and is then stopped in its own call again.
  std::vector<Errand> errands{};
  // The thread stays stopped until it is released or killed.
  bool is_held = false;

  static Answer returning(long value) { return {.result = value}; }
};

}  // namespace headroom
