#include "harness/shield/stopped_calls.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <filesystem>

#include "harness/shield/file_view.hpp"
#include "harness/shield/system_calls.hpp"

namespace headroom {
namespace {

// A path of the greatest length fits.
constexpr std::size_t smallest_room = 8192;

}  // namespace

void StoppedCalls::answer_outright(pid_t thread, Registers registers, long result) {
  registers.skip_call(result);
  cores_.resume(PTRACE_CONT, thread);
}

void StoppedCalls::make_and_stop_again(pid_t thread, Registers registers, const RawCall& call) {
  registers.replace_call(call);
  cores_.resume(PTRACE_SYSCALL, thread);
}

void StoppedCalls::begin(pid_t thread, const Decide& decide) {
  Thread& state = threads_[thread];
  if (!state.at_start.emplace(thread).is_valid()) return;
  state.room.used = 0;
  int error = 0;
  try {
    return carry_out({.thread = thread, .room = &state.room}, state, decide);
  } catch (const NeedsRoom& needed) {
    state.room_asked = std::max(smallest_room, 2 * needed.size);
    return run_errand(thread, state,
                      {SYS_mmap,
                       {0, state.room_asked, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                        ~std::uint64_t{0}, 0}});
  } catch (const Refusal& refusal) {
    error = refusal.error;
  } catch (const std::filesystem::filesystem_error& failure) {
    error = failure.code().value();
  } catch (const std::exception&) {
    error = EIO;
  }
  state.errands.clear();
  answer_outright(thread, *state.at_start, -error);
}

void StoppedCalls::carry_out(const Caller& caller, Thread& state, const Decide& decide) {
  RawCall call = state.at_start->call();
  Answer answer = state.errands.empty() ? decide(call, caller) : Answer();
  state.errands.insert(state.errands.end(), answer.errands.begin(), answer.errands.end());
  if (!state.errands.empty()) {
    const RawCall errand = state.errands.front()(caller, state.errand_result);
    state.errands.pop_front();
    run_errand(caller.thread, state, errand);
  } else if (answer.is_held) {
    state.is_held = true;
  } else if (answer.result) {
    answer_outright(caller.thread, *state.at_start, *answer.result);
  } else if (answer.arguments.empty() && !answer.after) {
    if (involves_affinity(call.number)) cores_.forget_last_thread();
    cores_.resume(PTRACE_CONT, caller.thread);
  } else {
    for (const auto& [index, value] : answer.arguments) call.arguments.at(index) = value;
    state.after = std::move(answer.after);
    make_and_stop_again(caller.thread, *state.at_start, call);
  }
}

void StoppedCalls::run_errand(pid_t thread, Thread& state, const RawCall& call) {
  state.is_on_errand = true;
  make_and_stop_again(thread, *state.at_start, call);
}

void StoppedCalls::end(pid_t thread) {
  Thread& state = threads_[thread];
  const Registers now(thread);
  if (!now.is_valid()) return;
  long result = now.result();
  const std::size_t room_asked = std::exchange(state.room_asked, 0);
  if (std::exchange(state.is_on_errand, false) && result >= 0) {
    if (room_asked != 0) state.room = {static_cast<std::uint64_t>(result), room_asked};
    if (room_asked == 0) state.errand_result = result;
    state.at_start->restore_to_call_again();
  } else {
    // An errand that fails takes the thread's own call with it.
    state.errands.clear();
    try {
      if (const auto after = std::exchange(state.after, {})) result = after({thread}, result);
    } catch (const Refusal& refusal) {
      result = -refusal.error;
    }
    state.at_start->restore_with_result(result);
  }
  cores_.resume(PTRACE_CONT, thread);
}

void StoppedCalls::release_all(int error) {
  for (auto& [thread, state] : threads_) {
    if (std::exchange(state.is_held, false)) answer_outright(thread, *state.at_start, -error);
  }
}

}  // namespace headroom
