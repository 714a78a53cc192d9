#pragma once

#include "harness/shield/answer.hpp"
#include "harness/shield/overlay.hpp"
#include "harness/shield/system_calls.hpp"
#include "reports/support/descriptor.hpp"

namespace headroom {

// The bytes of the address that a call gives, in its arguments or in its message of this index.
// Empty if it gives none. Throws Refusal.
std::string socket_address_of(const FileCall& call, const Caller& caller, std::size_t message = 0);
// The path in the address of a Unix socket. Empty for any other address, an abstract one too.
std::string socket_path_in(const std::string& address);
// Whether the path is one that SocketFiles gave the kernel for a socket of the build.
bool is_socket_alias(const std::string& path);

// Keeps the Unix sockets that a build binds in the layer. A socket's address has room for only 108
// bytes, which a path in the layer may exceed. So the kernel is given a short alias, which is a
// hard link to the socket's file.
class SocketFiles {
 public:
  // `links` is a folder on the layer's file system.
  SocketFiles(FileView& view, Overlay& overlay, const std::string& links);

  // Throws Refusal or NeedsRoom.
  Answer answer(const FileCall& call, const Caller& caller);

 private:
  Answer bind(const FileCall& call, const Caller& caller, const std::string& path);
  Answer give_own_name(const FileCall& call, const Caller& caller);

  FileView& view_;
  Overlay& overlay_;
  Descriptor links_;
  std::size_t alias_count_ = 0;
  std::map<std::string, std::string> names_;  // The path that the build gave, by its alias.
  std::map<ino_t, std::string> aliases_;      // By the inode of the socket's file.
};

}  // namespace headroom
