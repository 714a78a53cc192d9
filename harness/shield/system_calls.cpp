#include "harness/shield/system_calls.hpp"

#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <map>
#include <memory>
#include <set>

#include "reports/support/descriptor.hpp"
#include "reports/support/error.hpp"

namespace headroom {
namespace {

struct CallForm {
  const char* name;
  FileAction action;
  std::string_view letters;  // As FileCall explains them.
  int implied_flags = 0;
};

std::vector<CallForm> all_call_forms() {
  using enum FileAction;
  return {
      {"open", open, "pfv"},
      {"openat", open, "dpfv"},
      {"creat", open, "pv", O_WRONLY | O_CREAT | O_TRUNC},
      {"stat", status, "pv"},
      {"lstat", status, "pv", AT_SYMLINK_NOFOLLOW},
      {"newfstatat", status, "dpvf"},
      {"statx", extended_status, "dpfvv"},
      {"access", access, "pv"},
      {"faccessat", access, "dpv"},
      {"faccessat2", access, "dpvf"},
      {"readlink", read_link, "pbn", AT_SYMLINK_NOFOLLOW},
      {"readlinkat", read_link, "dpbn", AT_SYMLINK_NOFOLLOW},
      {"statfs", look, "p"},
      {"getxattr", look, "p"},
      {"lgetxattr", look, "p", AT_SYMLINK_NOFOLLOW},
      {"listxattr", look, "p"},
      {"llistxattr", look, "p", AT_SYMLINK_NOFOLLOW},
      {"inotify_add_watch", look, "-p"},
      {"getdents64", list, "dbn"},
      {"lseek", rewind, "d"},
      {"chdir", enter, "p"},
      {"getcwd", name_working_folder, "bn"},
      {"execve", execute, "pv"},
      {"execveat", execute, "dpv-f"},
      {"mkdir", make_folder, "p"},
      {"mkdirat", make_folder, "dp"},
      {"mknod", make_node, "p"},
      {"mknodat", make_node, "dp"},
      {"symlink", symbolic_link, "-p"},
      {"symlinkat", symbolic_link, "-dp"},
      {"link", hard_link, "pP"},
      {"linkat", hard_link, "dpDPf"},
      {"unlink", remove, "p"},
      {"unlinkat", remove, "dpf"},
      {"rmdir", remove, "p", AT_REMOVEDIR},
      {"rename", rename, "pP"},
      {"renameat", rename, "dpDP"},
      {"renameat2", rename, "dpDPf"},
      {"truncate", truncate, "pv"},
      {"chmod", set_attribute, "p"},
      {"fchmod", set_attribute, "d"},
      {"fchmodat", set_attribute, "dp"},
      {"chown", set_attribute, "p"},
      {"lchown", set_attribute, "p", AT_SYMLINK_NOFOLLOW},
      {"fchown", set_attribute, "d"},
      {"fchownat", set_attribute, "dp--f"},
      {"utime", set_attribute, "p"},
      {"utimes", set_attribute, "p"},
      {"futimesat", set_attribute, "dp"},
      {"utimensat", set_attribute, "dp-f"},
      {"setxattr", set_attribute, "p"},
      {"lsetxattr", set_attribute, "p", AT_SYMLINK_NOFOLLOW},
      {"fsetxattr", set_attribute, "d"},
      {"removexattr", set_attribute, "p"},
      {"lremovexattr", set_attribute, "p", AT_SYMLINK_NOFOLLOW},
      {"fremovexattr", set_attribute, "d"},
      {"mmap", map, "---fd"},
      {"fcntl", control, "dvv"},
      {"pwrite64", write_file, "d"},
      {"pwritev", write_file, "d"},
      {"ftruncate", write_file, "d"},
      {"fallocate", write_file, "d"},
      {"copy_file_range", write_file, "--d"},
      {"write", write, "dbn"},
      {"writev", write, "din"},
      {"pwritev2", write, "din"},
      {"sendfile", write, "d"},
      {"splice", write, "--d"},
      {"sendto", send, "dbn-al"},
      {"sendmsg", send, "dm"},
      {"sendmmsg", send, "dmn"},
      {"bind", bind, "dal"},
      {"listen", listen, "d"},
      {"connect", connect, "dal"},
      {"getsockname", name_socket, "dvv"},
      {"getpeername", name_socket, "dvv"},
  };
}

// By number, without the calls that this processor lacks.
const std::map<long, CallForm>& call_forms() {
  static const std::map<long, CallForm> forms = [] {
    std::map<long, CallForm> known;
    for (const CallForm& form : all_call_forms()) {
      if (const int number = seccomp_syscall_resolve_name(form.name); number >= 0)
        known.emplace(number, form);
    }
    return known;
  }();
  return forms;
}

// Other ways to reach files and sockets fail as on an older kernel, so that callers use those
// above: io_uring_setup, openat2, fchmodat2, the four *xattrat, file_getattr and file_setattr.
// libseccomp may not know their names, and calls this new have one number on all processors.
constexpr std::array<int, 9> absent_calls{425, 437, 452, 463, 464, 465, 466, 468, 469};

const std::set<long>& calls_with_affinity() {
  static const std::set<long> numbers{SCMP_SYS(sched_getaffinity),
                                      SCMP_SYS(sched_setaffinity),
                                      SCMP_SYS(clone),
                                      SCMP_SYS(clone3),
                                      SCMP_SYS(fork),
                                      SCMP_SYS(vfork)};
  return numbers;
}

using Conditions = std::vector<scmp_arg_cmp>;

scmp_arg_cmp bits_are(std::size_t argument, std::uint64_t mask, std::uint64_t value) {
  return {static_cast<unsigned>(argument), SCMP_CMP_MASKED_EQ, mask, value};
}
scmp_arg_cmp int_is(std::size_t argument, std::uint64_t value) {
  return bits_are(argument, UINT32_MAX, value);
}

// The call is stopped if it meets all the conditions of any one list.
std::vector<Conditions> when_stopped(const CallForm& form, Stopping stopping) {
  using enum FileAction;
  const bool shields = stopping == Stopping::to_shield;
  const FileAction action = form.action;
  const bool is_status = action == status || action == extended_status;
  const bool is_watched = is_status || action == access || action == read_link || action == enter ||
                          action == open || changes_entry(action);
  if (!shields && !is_watched) return {};
  const std::size_t flags = form.letters.find('f');
  // AT_EMPTY_PATH is how glibc spells fstat, which needs no answer.
  if (is_status && flags != std::string_view::npos) return {{bits_are(flags, AT_EMPTY_PATH, 0)}};
  if (action == rewind) return {{{1, SCMP_CMP_EQ, 0, 0}, int_is(2, SEEK_SET)}};
  if (action == map) return {{bits_are(flags, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED)}};
  if (action == execute && flags == std::string_view::npos)
    return {{{3, SCMP_CMP_NE, first_program_mark, 0}}};
  if (action != control) return {Conditions()};
  std::vector<Conditions> commands;
  for (const int command : {F_GETFL, F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW})
    commands.push_back({int_is(1, static_cast<std::uint64_t>(command))});
  return commands;
}

void require_of_libseccomp(long result) {
  if (result < 0) {
    throw SystemError("libseccomp could not make the filter: {}",
                      std::generic_category().message(static_cast<int>(-result)));
  }
}

// The child of vfork must not allocate, so it is given the finished program to load.
std::vector<sock_filter> program_of(scmp_filter_ctx filter) {
  const Descriptor file(memfd_create("filter", MFD_CLOEXEC));
  require_of_libseccomp(seccomp_export_bpf(filter, file.get()));
  std::vector<sock_filter> program(BPF_MAXINSNS);
  const long size = pread(file.get(), program.data(), program.size() * sizeof(sock_filter), 0);
  require_of_libseccomp(size < 0 ? -errno : 0);
  program.resize(static_cast<std::size_t>(size) / sizeof(sock_filter));
  return program;
}

}  // namespace

std::vector<sock_filter> call_filter(Stopping stopping) {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  const auto add = [&](std::uint32_t verdict, long number, const Conditions& conditions = {}) {
    require_of_libseccomp(seccomp_rule_add_array(filter.get(), verdict, static_cast<int>(number),
                                                 static_cast<unsigned>(conditions.size()),
                                                 conditions.data()));
  };
  // A build that is only watched must work as it would otherwise, 32-bit programs too.
  const bool shields = stopping == Stopping::to_shield;
  require_of_libseccomp(seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH,
                                         shields ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ALLOW));
  for (const auto& [number, form] : call_forms()) {
    for (const Conditions& conditions : when_stopped(form, stopping))
      add(SCMP_ACT_TRACE(0), number, conditions);
  }
  for (const long number : calls_with_affinity()) add(SCMP_ACT_TRACE(0), number);
  if (shields) {
    for (const int number : absent_calls) add(SCMP_ACT_ERRNO(ENOSYS), number);
    // A process that closed its memory to the keeper could open no file.
    add(SCMP_ACT_ERRNO(0), SCMP_SYS(prctl), {int_is(0, PR_SET_DUMPABLE), int_is(1, 0)});
  } else {
    // A process has only one tracer, so ours must learn of this, and of a clone that escapes it.
    add(SCMP_ACT_TRACE(0), SCMP_SYS(ptrace));
  }
  return program_of(filter.get());
}

bool involves_affinity(long number) { return calls_with_affinity().contains(number); }

std::optional<FileCall> decode_call(const RawCall& raw) {
  const auto found = call_forms().find(raw.number);
  if (found == call_forms().end()) return std::nullopt;
  const CallForm& form = found->second;
  FileCall call{.action = form.action,
                .flags = form.implied_flags,
                .letters = form.letters,
                .arguments = raw.arguments};
  std::size_t values = 0;
  for (std::size_t at = 0; at < form.letters.size(); ++at) {
    const char letter = form.letters[at];
    const std::uint64_t argument = raw.arguments[at];
    if (letter == 'd') call.name.folder = static_cast<int>(argument);
    if (letter == 'p') call.name.path = argument;
    if (letter == 'D') call.new_name.folder = static_cast<int>(argument);
    if (letter == 'P') call.new_name.path = argument;
    if (letter == 'f') call.flags = static_cast<int>(argument);
    if (letter == 'v') call.values.at(values++) = argument;
  }
  return call;
}

}  // namespace headroom
