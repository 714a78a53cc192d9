#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/activities.hpp"
#include "reports/doubt_kinds.hpp"
#include "reports/remedy_hints.hpp"

namespace headroom {

// What memory is for. These are the categories of a report of a whole process.
constexpr std::array<std::string_view, 6> role_names{"parameter",  "gradient",  "optimizer",
                                                     "activation", "temporary", "other"};

// Something that Headroom could not know, and that may make a figure too low.
struct Doubt {
  DoubtKind kind{};
  std::string message;
  SourceLine source;

  bool operator==(const Doubt&) const = default;
};

// The peaks of one rank of several, as `Process` draws them.
struct RankMemory {
  Bytes allocated = 0;
  Bytes held = 0;
};

// What Headroom saw while a script ran. A report that it did not record itself has none of this.
struct ScriptRun {
  std::string ending;  // A sentence that says whether, and why, the script was ended.
  SourceLine ending_source;
  std::string failure;  // The ending again, if a process of the script crashed or was killed.
  std::vector<Doubt> doubts;
  std::optional<Id> rank;  // Absent if it joined no process group.
  Id ranks = 1;
  std::map<Id, RankMemory> by_rank;  // Of those that were run.
  // The allocator's own count. A record that has it also says what each forward step reads.
  std::optional<std::int64_t> allocations;
  std::optional<Bytes> growth;  // Absent with too few steps to tell.
  Activities left_behind;       // What a step adds to that growth.
  Activities compiles;          // One for each, in order. A recompile has its reason.
  // These two are of one steady step. Only a stand-in sees launches.
  std::optional<Activities> launches;
  Activities syncs;
};

// Each of these figures is a peak on the fullest device. In any one moment,
//
//   | requested | rounding | free, in segments that are in use | free segments |
//   |<----- allocated ---->|
//   |<------------------------- held ------------------------->|
//   |<------------------------------- reserved ------------------------------->|
//
// The allocator gives free segments back when the device is full, so `held` decides what fits. It
// also counts what libraries take outside the allocator.
struct Process {
  Bytes requested = 0;
  Bytes held = 0;
  Bytes reserved = 0;
  Bytes outside = 0;  // Of `held`.
  std::optional<ScriptRun> run{};
  bool has_allocator = true;  // Without the trace of one, the first three figures are equal.
  RemedyHints hints{};
};

}  // namespace headroom
