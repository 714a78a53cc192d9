#pragma once

#include <string>
#include <vector>

namespace headroom {

// What a shielded build may do, and where its caches are. All paths are absolute.
struct ShieldRules {
  std::vector<std::string> writable{};  // Files and folders that it really changes.
  bool may_send = false;                // To servers outside the build.
  // These are without links, and empty where the build has no such folder.
  std::string hugging_face_hub{};
  std::string torch_hub{};
  std::string bytecode_prefix{};
  // What it adds to these folders is not worth a word to the user.
  std::vector<std::string> temporary_folders{};
};

}  // namespace headroom
