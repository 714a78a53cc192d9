#pragma once

#include "harness/shield/file_server.hpp"
#include "harness/shield/network_guard.hpp"
#include "harness/shield/scratch_folder.hpp"

namespace headroom {

// Decides the stopped system calls of a tree of processes, so that the tree changes no file except
// the writable ones, and sends nothing that it made. Its other changes go to a scratch folder,
// where only the tree sees them, and which is removed with the shield. A shield guards against
// accidents, not against programs that mean harm.
class Shield {
 public:
  // `watch` is shown each call. Throws SystemError.
  Shield(ShieldRules rules, FileWatch& watch);
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;

  // Throws Refusal or NeedsRoom.
  Answer answer(const FileCall& call, Caller caller);

  ScriptEnding& ending() { return network_.ending(); }
  std::string refused_requests() const { return network_.refused_requests(); }
  // Once no process is left: the paths whose changes were set aside (see changed_paths.hpp).
  std::vector<std::string> finish(bool has_ended_by_itself);

 private:
  std::string answer_python(const std::string& message, const Caller& caller);

  ShieldRules rules_;
  FileWatch& watch_;
  ScratchFolder scratch_;
  FileView view_;
  Overlay overlay_;
  Caches caches_;
  FileServer files_;
  NetworkGuard network_;
};

}  // namespace headroom
