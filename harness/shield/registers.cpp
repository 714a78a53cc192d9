#include "harness/shield/registers.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <cerrno>

namespace headroom {
namespace {

using RegisterValue = unsigned long long;

#if defined(__x86_64__)
constexpr RegisterValue call_instruction_bytes = 2;
auto& argument_register(auto& values, std::size_t index) {
  return *std::array{
      &values.rdi, &values.rsi, &values.rdx, &values.r10, &values.r8, &values.r9}[index];
}
auto& number_register(auto& values) { return values.orig_rax; }
auto& result_register(auto& values) { return values.rax; }
auto& program_counter(auto& values) { return values.rip; }
void tell_kernel_the_number(pid_t /*thread*/, long /*number*/) {}
#elif defined(__aarch64__)
constexpr RegisterValue call_instruction_bytes = 4;
auto& argument_register(auto& values, std::size_t index) { return values.regs[index]; }
auto& number_register(auto& values) { return values.regs[8]; }
auto& result_register(auto& values) { return values.regs[0]; }
auto& program_counter(auto& values) { return values.pc; }
void tell_kernel_the_number(pid_t thread, long number) {
  int narrow = static_cast<int>(number);
  iovec bytes{&narrow, sizeof narrow};
  ptrace(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &bytes);
}
#else
#error "Headroom runs on x86-64 and AArch64"
#endif

}  // namespace

Registers::Registers(pid_t thread) : thread_(thread) {
  iovec bytes{&values_, sizeof values_};
  is_valid_ = ptrace(PTRACE_GETREGSET, thread_, NT_PRSTATUS, &bytes) == 0;
}

void Registers::write() {
  iovec bytes{&values_, sizeof values_};
  if (is_valid_) ptrace(PTRACE_SETREGSET, thread_, NT_PRSTATUS, &bytes);
}

RawCall Registers::call() const {
  RawCall call{static_cast<int>(number_register(values_))};
  for (std::size_t at = 0; at < call.arguments.size(); ++at)
    call.arguments[at] = argument_register(values_, at);
  return call;
}

void Registers::replace_call(const RawCall& call) {
  for (std::size_t at = 0; at < call.arguments.size(); ++at)
    argument_register(values_, at) = call.arguments[at];
  number_register(values_) = static_cast<RegisterValue>(call.number);
  write();
  tell_kernel_the_number(thread_, call.number);
}

void Registers::skip_call(long result) {
#if defined(__x86_64__)
  number_register(values_) = ~RegisterValue{0};
#endif
  restore_with_result(result);
  tell_kernel_the_number(thread_, -1);
}

long Registers::result() const { return static_cast<long>(result_register(values_)); }

void Registers::restore_with_result(long result) {
  result_register(values_) = static_cast<RegisterValue>(result);
  write();
}

void Registers::restore_to_call_again() {
#if defined(__x86_64__)
  result_register(values_) = number_register(values_);
#endif
  program_counter(values_) -= call_instruction_bytes;
  write();
}

void Registers::restart_unless_handled() {
  // On AArch64 the kernel has decided against a restart before it tells the tracer.
#if defined(__x86_64__)
  constexpr long restart_without_handler = -514;  // The kernel's own ERESTARTNOHAND.
  if (call().number >= 0 && result() == -EINTR) restore_with_result(restart_without_handler);
#endif
}

}  // namespace headroom
