#pragma once

#include "harness/shield/caller.hpp"
#include "harness/shield/file_use.hpp"
#include "harness/shield/system_calls.hpp"

namespace headroom {

// Notes what a build does with files, from its stopped calls.
class FileWatch {
 public:
  explicit FileWatch(Guard guard) : guard_(std::move(guard)) {}

  // Throws Refusal for a change that the guard forbids.
  void see(const FileCall& call, const Caller& caller);

  FileUses take_uses() { return std::move(uses_); }
  // Why those are not all, or "".
  const std::string& why_partial() const { return why_partial_; }

 private:
  void see_open(const FileCall& call, const Caller& caller);
  void note(const FileCall::Name& name, int way, const Caller& caller);
  void note_path(std::string path, int way);
  bool is_guarded(const std::string& path) const;

  Guard guard_;
  FileUses uses_;
  std::string why_partial_;
};

}  // namespace headroom
