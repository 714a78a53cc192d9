#pragma once

#include <fcntl.h>
#include <linux/filter.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "harness/shield/registers.hpp"

namespace headroom {

enum class FileAction : std::uint8_t {
  open,
  status,
  extended_status,
  access,
  read_link,
  look,  // Any other question about a path.
  list,
  rewind,
  enter,
  name_working_folder,
  execute,
  make_folder,
  make_node,
  symbolic_link,
  hard_link,
  remove,
  rename,
  truncate,
  set_attribute,  // A mode, an owner, dates or an extended attribute.
  // The rest are about a descriptor.
  map,
  control,
  write_file,
  write,  // To a file, a pipe or a socket.
  send,
  bind,
  listen,
  connect,
  name_socket,
};

// Whether it makes, removes or cuts what a path names. Opening and renaming can do so too.
inline bool changes_entry(FileAction action) {
  return action >= FileAction::make_folder && action <= FileAction::truncate;
}

// Which calls are stopped: those that say what a build reads and writes, or all that could change a
// file or reach a server.
enum class Stopping : std::uint8_t { to_watch, to_shield };

// A system call on files or sockets, in one form for all its variants.
struct FileCall {
  struct Name {
    int folder = AT_FDCWD;   // Without a path, the descriptor that the call is about.
    std::uint64_t path = 0;  // An address in the caller.
  };

  FileAction action{};
  Name name{};
  Name new_name{};
  int flags = 0;
  std::array<std::uint64_t, 2> values{};  // The arguments with the letter v, in order.
  // A letter for each argument, or a dash:
  //   d p   a descriptor and a path      f   flags        a l   a socket's address and its length
  //   D P   those of the new name        v   a value      b n   bytes and their count
  //   m     a msghdr, or n mmsghdrs                       i n   iovecs and their count
  std::string_view letters{};
  std::array<std::uint64_t, 6> arguments{};

  bool has(char letter) const { return letters.find(letter) != std::string_view::npos; }
  std::size_t index_of(char letter) const { return letters.find(letter); }
  // It is 0 if the call has no such argument.
  std::uint64_t argument(char letter) const {
    return has(letter) ? arguments.at(index_of(letter)) : 0;
  }
};

// The filter lets an execve through that has this as a fourth argument. A build's first program is
// started so, since the keeper waits in vfork and could not answer.
constexpr std::uint64_t first_program_mark = 0x68656164726f6f6d;

// Throws SystemError.
std::vector<sock_filter> call_filter(Stopping stopping);

// Such calls are stopped for the sake of core_sharing.hpp.
bool involves_affinity(long number);

// Nothing for a call that is not on files or sockets.
std::optional<FileCall> decode_call(const RawCall& raw);

}  // namespace headroom
