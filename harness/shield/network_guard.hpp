#pragma once

#include "harness/shield/peers.hpp"
#include "harness/shield/script_ending.hpp"

namespace headroom {

// Keeps the network for downloads. Until the build first saves a weight, only the requests that
// would change a hub, a tracker or a store are refused. From then on nothing is sent to a server
// outside the build, and a script that tries is ended.
class NetworkGuard {
 public:
  explicit NetworkGuard(FileView& view) : peers_(view) {}

  // Nothing if the call may be made. Throws Refusal.
  std::optional<Answer> check(const FileCall& call, const Caller& caller);
  void on_first_save() { is_closed_ = true; }

  // For a request that a Python is about to encrypt, or could answer itself. `start` has its first
  // bytes, and `address` is an IP address, or empty if the host's name is unknown.
  bool refuses_request(const std::string& start, const std::string& address, std::uint16_t port,
                       pid_t thread);

  ScriptEnding& ending() { return ending_; }
  // For the result. Empty if no request was refused.
  std::string refused_requests() const;

 private:
  void refuse_if_changing(const FileCall& call, const Caller& caller);
  void add_refused(const std::string& request);

  Peers peers_;
  ScriptEnding ending_;
  bool is_closed_ = false;
  std::string first_refused_;
  std::size_t refused_count_ = 0;
};

}  // namespace headroom
