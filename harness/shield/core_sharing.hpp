#pragma once

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/types.h>

namespace headroom {

// Lets stopped threads go on. The keeper and a thread that makes call after call take turns, and
// the scheduler would give each its own core. Each turn then wakes a core that has gone idle, which
// in a virtual machine makes a call five times as slow. So such a thread is woken on the keeper's
// core, by an affinity that lasts only for the waking.
class CoreSharing {
 public:
  CoreSharing();
  CoreSharing(const CoreSharing&) = delete;
  CoreSharing& operator=(const CoreSharing&) = delete;
  ~CoreSharing() { free_keeper(); }

  void resume(__ptrace_request request, pid_t thread);
  // For a call that would show the thread its affinity, change that, or hand that on. The thread is
  // then woken as usual. The keeper has always put an affinity back before it sees the next call.
  void forget_last_thread() { last_thread_ = 0; }

 private:
  void free_keeper();

  cpu_set_t keepers_own_{};
  int core_ = -1;  // The one that the keeper is bound to.
  pid_t last_thread_ = 0;
  unsigned stops_in_a_row_ = 0;
};

}  // namespace headroom
