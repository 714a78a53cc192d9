#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <cstdint>

namespace headroom {

struct RawCall {
  long number = -1;
  std::array<std::uint64_t, 6> arguments{};
};

// The registers of a thread that ptrace has stopped. All that depends on the processor is here.
// A thread may be killed at any moment, and then these change nothing.
class Registers {
 public:
  explicit Registers(pid_t thread);
  bool is_valid() const { return is_valid_; }

  // At the start of a call. Each of the last two writes the registers.
  RawCall call() const;
  void replace_call(const RawCall& call);
  void skip_call(long result);

  // At the end of a call.
  long result() const;
  // These two are for the registers from the start of the call, and write them at its end. The
  // program counts on its arguments still being in their registers.
  void restore_with_result(long result);
  void restore_to_call_again();

  // At the delivery of a signal: a call that failed with EINTR is made again unless a handler runs.
  void restart_unless_handled();

 private:
  void write();

  pid_t thread_;
  user_regs_struct values_{};
  bool is_valid_ = false;
};

}  // namespace headroom
