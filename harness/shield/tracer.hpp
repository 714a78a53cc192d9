#pragma once

#include <sys/types.h>

#include <string>

#include "harness/shield/file_watch.hpp"
#include "harness/shield/shield.hpp"
#include "harness/shield/stopped_calls.hpp"

namespace headroom {

// Stops the system calls of a tree of processes. A FileWatch is shown the calls on files, and a
// Shield, if there is one, decides what becomes of each call.
//
// A seccomp filter picks the calls, and ptrace stops them. That needs no privilege, and sees calls
// that bypass the C library. A seccomp listener would let a signal fail a call such as stat with
// EINTR, and could not send execve or chdir to another path. One thread does all of this.
class Tracer {
 public:
  // Throws SystemError.
  Tracer(FileWatch& watch, Shield* shield);

  // In a child of vfork, in the place of execve. It returns only if the program did not start.
  void execute(const char* program, char* const* arguments, char* const* environment);
  // In its parent, once it has become the program.
  void follow(pid_t child);
  // For each stop that wait4() reports. It lets the thread go on, unless the shield holds it.
  void on_stop(pid_t thread, int status);
  void on_exit(pid_t thread);
  void release_held_calls(int error) { calls_.release_all(error); }

  // Why the tree is not followed, or "".
  std::string refusal() const;
  // The tree does something that it cannot do while it is followed, and must be ended. Empty if
  // not.
  const std::string& obstacle() const { return obstacle_; }

 private:
  Answer watch_call(const RawCall& raw, const Caller& caller);
  void see_program(pid_t process);

  FileWatch& watch_;
  Shield* shield_;
  std::vector<sock_filter> filter_;
  StoppedCalls calls_;
  int child_error_ = 0;
  bool is_child_traced_ = false;
  std::string obstacle_;
};

}  // namespace headroom
