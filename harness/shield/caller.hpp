#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace headroom {

// A thread of the build that waits in a system call. These throw Refusal.
struct Caller {
  int listener = -1;
  std::uint64_t call_id = 0;
  pid_t thread = 0;

  void read(std::uint64_t address, void* bytes, std::size_t size) const;
  std::string read_path(std::uint64_t address) const;
  void write(std::uint64_t address, const void* bytes, std::size_t size) const;

  // Gives it a copy of a descriptor, and returns its number there.
  int give(int descriptor, bool closes_on_exec) const;
  // The link in /proc to one of its descriptors, or to its working folder for AT_FDCWD.
  std::string link_to(int descriptor) const;
  bool is_at_start_of(int descriptor) const;
  pid_t process() const;
};

}  // namespace headroom
