#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "harness/shield/file_view.hpp"

namespace headroom {

// Memory that Headroom has mapped in a thread's process, for the arguments that it replaces. The
// stack cannot serve, since Go and coroutines keep other data just below a small stack.
struct ArgumentRoom {
  std::uint64_t address = 0;
  std::size_t size = 0;
  std::size_t used = 0;
};

// Thrown when the room is too small. The call is stopped again once there is a room of this size,
// so whatever was done before the throw must be safe to repeat.
struct NeedsRoom {
  std::size_t size;
};

// A thread of the build that is stopped in a system call. These throw Refusal.
struct Caller {
  pid_t thread = 0;
  ArgumentRoom* room = nullptr;
  std::string_view layer{};  // The folder that has what the build set aside, if it is shielded.
  // The last path that was read, and its address. The watch and the shield both ask for a path.
  mutable std::pair<std::uint64_t, std::string> known_path{};

  void read(std::uint64_t address, void* bytes, std::size_t size) const;
  template <typename Value>
  Value read(std::uint64_t address) const {
    Value value{};
    read(address, &value, sizeof value);
    return value;
  }
  std::string read_path(std::uint64_t address) const;
  void write(std::uint64_t address, const void* bytes, std::size_t size) const;
  // Copies the bytes into the room, with a NUL after them, and returns their address there.
  std::uint64_t store(std::string_view bytes) const;

  // The link in /proc to one of its descriptors, or to its working folder for AT_FDCWD.
  std::string link_to(int descriptor) const;
  // Where that link leads, by the name that the build knows. Empty if there is no such descriptor.
  std::string path_of(int descriptor) const;
  long position_of(int descriptor) const;
  int flags_of(int descriptor) const;
  pid_t process() const;
};

// Where a path leads that the caller gave, from the descriptor `folder` if the path is relative.
Place find_for(const Caller& caller, FileView& view, int folder, const std::string& path,
               LastLink last);

// From a file of /proc whose lines are "name:\tnumber".
std::optional<std::uint64_t> number_in_proc(const std::string& file, const std::string& name,
                                            int base = 10);

}  // namespace headroom
