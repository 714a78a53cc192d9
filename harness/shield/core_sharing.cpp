#include "harness/shield/core_sharing.hpp"

#include <utility>

namespace headroom {
namespace {

// Threads whose calls alternate are running side by side, and need their own cores.
constexpr unsigned least_stops_in_a_row = 8;
// After this many stops the scheduler chooses again, since other work may have come to the core.
constexpr unsigned stops_on_one_core = 256;

bool bind_to_core(pid_t thread, int core) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(static_cast<std::size_t>(core), &one);
  return sched_setaffinity(thread, sizeof one, &one) == 0;
}

}  // namespace

CoreSharing::CoreSharing() { sched_getaffinity(0, sizeof keepers_own_, &keepers_own_); }

void CoreSharing::free_keeper() {
  if (std::exchange(core_, -1) >= 0) sched_setaffinity(0, sizeof keepers_own_, &keepers_own_);
}

void CoreSharing::resume(__ptrace_request request, pid_t thread) {
  stops_in_a_row_ = std::exchange(last_thread_, thread) == thread ? stops_in_a_row_ + 1 : 0;
  if (stops_in_a_row_ < least_stops_in_a_row || stops_in_a_row_ % stops_on_one_core == 0) {
    free_keeper();
  } else if (core_ < 0 && CPU_COUNT(&keepers_own_) > 1) {
    if (const int core = sched_getcpu(); core >= 0 && bind_to_core(0, core)) core_ = core;
  }
  cpu_set_t own;
  const bool is_bound = core_ >= 0 && sched_getaffinity(thread, sizeof own, &own) == 0 &&
                        CPU_ISSET(static_cast<std::size_t>(core_), &own) &&
                        bind_to_core(thread, core_);
  ptrace(request, thread, 0, 0);
  if (is_bound) sched_setaffinity(thread, sizeof own, &own);
}

}  // namespace headroom
