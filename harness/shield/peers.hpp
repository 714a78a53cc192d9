#pragma once

#include <unordered_map>
#include <unordered_set>

#include "harness/shield/caller.hpp"
#include "harness/shield/endpoints.hpp"
#include "harness/shield/system_calls.hpp"

namespace headroom {

// Who is at the other end of a socket or a named pipe.
struct Peer {
  enum Side : std::uint8_t { in_build, absent, outside };
  Side side = in_build;
  std::string name{};  // Its address or path.
};

// Tells the build's own servers from all others. A socket is the build's if the build has bound,
// connected or sent with it. These throw Refusal.
class Peers {
 public:
  explicit Peers(FileView& view);

  // For bind and listen.
  void note_server(const FileCall& call, const Caller& caller);
  // It is in the build where connecting sends nothing, as with UDP.
  Peer note_connection(const FileCall& call, const Caller& caller);
  // For a call that writes to a descriptor of any kind.
  Peer receiver_of(const FileCall& call, const Caller& caller);
  Peer server_at(const Endpoint& endpoint, const std::string& protocol, pid_t thread) const;

  bool has_left_build() const { return has_left_build_; }

 private:
  struct Connection {
    Peer peer;
    std::string address;  // The bytes of a sockaddr. Empty unless the build connected.
  };

  Peer peer_at(const std::string& address, const std::string& protocol, const Caller& caller);
  Peer unix_server_at(const std::string& address, const Caller& caller);
  Peer client_of(ino_t socket, pid_t thread) const;
  Peer owner_of(const std::vector<ino_t>& sockets, std::string name) const;

  FileView& view_;
  std::unordered_set<ino_t> own_sockets_;
  std::set<std::string> own_paths_;  // Of the sockets that it has really made.
  std::unordered_map<ino_t, Connection> connections_;
  bool has_left_build_ = false;
};

}  // namespace headroom
