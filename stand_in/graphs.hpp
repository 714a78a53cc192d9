#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// Where a stream's events go: to the record, or to the graph that the stream is being captured
// into. Streams and events are given by their numbers.
namespace stand_in {

// What the observer needs in order to give a collective's result its values.
struct CollectiveNotice {
  const char* kind;
  // The source and target addresses, the elements for one rank, NCCL's type, the number of ranks,
  // this rank, and the operation or peer.
  std::array<std::int64_t, 7> numbers;
};

// What one call puts on a stream, or all that a graph has captured.
struct StreamWork {
  std::string lines{};         // Whole events.
  std::int64_t launches = 0;   // The Launch and Product events among them.
  std::int64_t transfers = 0;  // The Copy and Collective events among them.
  bool has_collectives = false;
  std::vector<CollectiveNotice> notices{};
};

// Puts the work on the stream, and returns success. The observer is told of any collectives, so the
// caller must hold no lock.
int issue(std::int64_t stream, const StreamWork& work);

// A capture spreads from a stream to an event that is recorded on the stream, and from there to
// each stream that waits for the event.
void share_capture(std::int64_t stream, std::int64_t event);
void join_capture(std::int64_t stream, std::int64_t event);

}  // namespace stand_in
