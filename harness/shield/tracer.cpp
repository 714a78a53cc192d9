#include "harness/shield/tracer.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <csignal>
#include <cstring>

#include "harness/shield/file_view.hpp"
#include "reports/support/mapped_file.hpp"

namespace headroom {
namespace {

bool gains_privilege(const std::string& program) {
  struct stat status {};
  if (stat(program.c_str(), &status) != 0) return false;
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != geteuid()) return true;
  return geteuid() != 0 && (((status.st_mode & S_ISGID) != 0 && status.st_gid != getegid()) ||
                            getxattr(program.c_str(), "security.capability", nullptr, 0) > 0);
}

// Where the kernel has put the path that was given to execve, or 0.
std::uint64_t address_of_program_path(pid_t process) {
  const std::string entries = first_bytes(fmt::format("/proc/{}/auxv", process), 4096);
  for (std::size_t at = 0; at + sizeof(Elf64_auxv_t) <= entries.size();
       at += sizeof(Elf64_auxv_t)) {
    Elf64_auxv_t entry{};
    std::memcpy(&entry, entries.data() + at, sizeof entry);
    if (entry.a_type == AT_EXECFN) return entry.a_un.a_val;
  }
  return 0;
}

}  // namespace

Tracer::Tracer(FileWatch& watch, Shield* shield)
    : watch_(watch),
      shield_(shield),
      filter_(call_filter(shield != nullptr ? Stopping::to_shield : Stopping::to_watch)) {}

void Tracer::execute(const char* program, char* const* arguments, char* const* environment) {
  const sock_fprog filter{static_cast<std::uint16_t>(filter_.size()), filter_.data()};
  is_child_traced_ = ptrace(PTRACE_TRACEME, 0, 0, 0) == 0;
  // Without SPEC_ALLOW, some kernels slow a filtered process down against speculation.
  if (!is_child_traced_ || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) != 0)
    child_error_ = errno;
  if (child_error_ == 0 || shield_ == nullptr)
    syscall(SYS_execve, program, arguments, environment, first_program_mark);
}

std::string Tracer::refusal() const {
  if (child_error_ == 0) return "";
  return fmt::format("the kernel refused ptrace or seccomp ({})",
                     std::generic_category().message(child_error_));
}

// Only a child that is seized can be stopped and continued as usual, and a parent that waits in
// vfork cannot seize. So the child is handed over while it is stopped, before its first
// instruction.
void Tracer::follow(pid_t child) {
  if (child_error_ != 0) {
    if (is_child_traced_) obstacle_ = refusal();
    return;
  }
  constexpr long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE |
                           PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_EXITKILL |
                           PTRACE_O_TRACESYSGOOD;
  const auto has_stopped = [&] {
    siginfo_t info{};
    return waitid(P_PID, static_cast<id_t>(child), &info, WSTOPPED | WEXITED | WNOWAIT) == 0 &&
           (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED);
  };
  if (!has_stopped()) return;
  see_program(child);
  if (!obstacle_.empty()) return;
  if (ptrace(PTRACE_DETACH, child, 0, SIGSTOP) != 0 || !has_stopped()) return;
  if (ptrace(PTRACE_SEIZE, child, 0, options) != 0) obstacle_ = "its program cannot be traced";
  kill(child, SIGCONT);
}

void Tracer::on_stop(pid_t thread, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_SECCOMP) {
    return calls_.begin(thread, [this](const RawCall& raw, const Caller& caller) {
      if (shield_ == nullptr) return watch_call(raw, caller);
      const std::optional<FileCall> call = decode_call(raw);
      return call ? shield_->answer(*call, caller) : Answer();
    });
  }
  if (signal == (SIGTRAP | 0x80)) return calls_.end(thread);
  if (event == PTRACE_EVENT_EXEC) {
    // A thread that starts a program takes over its process's id.
    unsigned long former_id = 0;
    ptrace(PTRACE_GETEVENTMSG, thread, 0, &former_id);
    calls_.forget(static_cast<pid_t>(former_id));
    calls_.forget(thread);
    // A shield has shown the watch the execve itself.
    if (shield_ == nullptr) see_program(thread);
  }
  // A traced thread is woken even by a signal that it ignores, and epoll_wait would then fail.
  if (event == 0 && signal == SIGCHLD) Registers(thread).restart_unless_handled();
  if (!obstacle_.empty()) kill(thread, SIGKILL);
  const bool is_meant_to_stop = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
  ptrace(is_meant_to_stop ? PTRACE_LISTEN : PTRACE_CONT, thread, 0, long{event == 0 ? signal : 0});
}

void Tracer::on_exit(pid_t thread) {
  calls_.forget(thread);
  if (shield_ != nullptr) shield_->ending().on_exit(thread);
}

Answer Tracer::watch_call(const RawCall& raw, const Caller& caller) {
  if (raw.number == SYS_ptrace ||
      (raw.number == SYS_clone && (raw.arguments[0] & CLONE_UNTRACED) != 0))
    obstacle_ = "it traces processes itself, as debuggers and sanitizers do";
  try {
    if (const std::optional<FileCall> call = decode_call(raw)) watch_.see(*call, caller);
    if (obstacle_.empty()) return {};
  } catch (const Refusal&) {
    // The build has tried to change what its guard protects.
  }
  kill(caller.thread, SIGKILL);
  return {.is_held = true};
}

void Tracer::see_program(pid_t process) {
  if (shield_ == nullptr && gains_privilege(fmt::format("/proc/{}/exe", process)))
    obstacle_ = "it runs a program that gains privileges";
  watch_.see({.action = FileAction::execute, .name = {AT_FDCWD, address_of_program_path(process)}},
             {.thread = process});
}

}  // namespace headroom
