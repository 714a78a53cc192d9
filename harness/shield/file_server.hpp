#pragma once

#include "harness/shield/listings.hpp"
#include "harness/shield/overlay.hpp"
#include "harness/shield/system_calls.hpp"
#include "harness/shield/working_folders.hpp"

namespace headroom {

// Answers a shielded build's system calls on files.
class FileServer {
 public:
  // What the call returns, or nothing to let the kernel carry it out.
  using Answer = std::optional<long>;

  FileServer(FileView& view, Overlay& overlay) : view_(view), overlay_(overlay) {}

  // Throws Refusal.
  Answer answer(const FileCall& call, const Caller& caller);

 private:
  Place find(const FileCall::Name& name, LastLink last, const Caller& caller);
  Answer open(const FileCall& call, const Caller& caller);
  Answer look(const FileCall& call, const Caller& caller);
  Answer list(const FileCall& call, const Caller& caller);
  Answer enter(const FileCall& call, const Caller& caller);
  Answer change_entry(const FileCall& call, const Caller& caller);
  Answer give_new_name(const FileCall& call, const Caller& caller);
  Answer change_file(const FileCall& call, const Caller& caller);

  FileView& view_;
  Overlay& overlay_;
  Listings listings_;
  WorkingFolders working_folders_;
  bool has_changes_ = false;  // Until then, whatever only reads is left to the kernel unseen.
};

}  // namespace headroom
