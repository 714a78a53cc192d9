#pragma once

#include <deque>
#include <unordered_map>

#include "harness/shield/answer.hpp"
#include "harness/shield/core_sharing.hpp"

namespace headroom {

// Carries out the answers to stopped system calls, and lets each thread go on. A call that is left
// to the kernel or answered outright stops its thread once. A call with other arguments stops it
// again at the end, where the thread gets its own arguments back.
class StoppedCalls {
 public:
  // It may throw Refusal or NeedsRoom.
  using Decide = std::function<Answer(const RawCall&, const Caller&)>;

  void begin(pid_t thread, const Decide& decide);
  void end(pid_t thread);
  // Fails the calls of the threads that are held.
  void release_all(int error);
  // For a thread that has exited, or has become another program.
  void forget(pid_t thread) { threads_.erase(thread); }

 private:
  struct Thread {
    ArgumentRoom room;
    std::optional<Registers> at_start;  // Of the call that is under way or held.
    std::function<long(const Caller&, long)> after;
    std::deque<Errand> errands;
    long errand_result = 0;
    std::size_t room_asked = 0;
    bool is_on_errand = false;
    bool is_held = false;
  };

  void answer_outright(pid_t thread, Registers registers, long result);
  void make_and_stop_again(pid_t thread, Registers registers, const RawCall& call);
  void carry_out(const Caller& caller, Thread& state, const Decide& decide);
  void run_errand(pid_t thread, Thread& state, const RawCall& call);

  std::unordered_map<pid_t, Thread> threads_;
  CoreSharing cores_;
};

}  // namespace headroom
