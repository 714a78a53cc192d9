// Writes what PyTorch's caching allocator does, as it happens. The allocator has an interface for
// that, which Python cannot reach. Its history, which Python can, costs more than the step itself.

#include "recorder/torch/native/blocks.hpp"

#include <array>
#include <functional>
#include <utility>

#include "recorder/core/writer.hpp"
#include "recorder/torch/native/trace_entry.hpp"

namespace recorder {
namespace {

std::int64_t* is_retry = nullptr;
bool has_grown = false;  // Since the last allocation.

void track(const TraceEntry& entry) {
  // By TraceEntry::Action. The rest of the actions change nothing.
  constexpr std::array names{"Alloc", "Free",  "Reuse", "Grow", "Shrink",
                             "Map",   "Unmap", "",      "Fail"};
  const auto action = static_cast<std::size_t>(entry.action);
  Blocks& all = blocks();
  const std::lock_guard lock(all.mutex);
  if (action >= names.size() || *names[action] == '\0' || all.is_stopped) return;
  const bool is_private = entry.pool[0] != 0 || entry.pool[1] != 0;
  if (entry.action != TraceEntry::alloc) {
    write_event(names[action], entry.device, entry.address, entry.size, entry.stream, is_private);
  } else {
    write_event("Alloc", entry.device, entry.address, entry.size, entry.stream, current_work());
    all.live[entry.address] = {all.count++, current_work() != no_work};
    *is_retry = 0;
    // The record of a process that is killed must still show how far the allocator grew.
    if (std::exchange(has_grown, false)) headroom_flush();
  }
  has_grown |= entry.action == TraceEntry::segment_alloc || entry.action == TraceEntry::segment_map;
  if (entry.action != TraceEntry::free_requested) return;
  if (const auto freed = all.live.extract(entry.address); freed && freed.mapped().allocation)
    all.to_release.push_back(freed.mapped().allocation);
}

}  // namespace

Blocks& blocks() {
  // It is never destroyed, because tensors are freed while the process exits.
  static auto* const all = new Blocks;
  return *all;
}

long& current_work() {
  thread_local long work = no_work;
  return work;
}

using Tracker = std::function<void(const TraceEntry&)>;

// `attach` is the allocator's own attachAllocatorTraceTracker.
extern "C" [[gnu::visibility("default")]] void headroom_track_allocator(
    void (*attach)(void* allocator, Tracker tracker), void* allocator, std::int64_t* retry) {
  is_retry = retry;
  attach(allocator, track);
}

extern "C" [[gnu::visibility("default")]] void headroom_stop() {
  const std::lock_guard lock(blocks().mutex);
  blocks().is_stopped = true;
}

}  // namespace recorder
