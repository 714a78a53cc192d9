#pragma once

#include <vector>

#include "reports/xla/hlo_proto.hpp"

namespace headroom::xla {

// The module as one list of steps, in the order that XLA's own live ranges use: the bodies of a
// `while`, `conditional` or `call` come first, and then the instruction itself.
struct Schedule {
  struct Entry {
    Id instruction = 0;
    Id parent = no_id;  // The later step whose body this one is in.
    // Buffers: those of its operands, unless it only passes them on; and those of the reducers
    // and comparators that it runs.
    std::vector<Id> reads;
  };
  std::vector<Entry> steps;
  std::vector<Id> step_of;      // By instruction; `no_id` inside a fusion or a reducer.
  std::vector<Id> last_use;     // By buffer; `no_id` for one that no step holds.
  std::vector<bool> is_result;  // By buffer.
};

Schedule flatten(const Module& module);

enum class Role : std::uint8_t { bookkeeping, control_flow, copy, collective, kernel };
Role role_of(const Instruction& instruction);

}  // namespace headroom::xla
