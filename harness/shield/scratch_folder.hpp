#pragma once

#include <string>

namespace headroom {

// A new, private folder, which is removed with all that it holds. Its path has no links.
class ScratchFolder {
 public:
  // It is made under TMPDIR if programs may be started from there. Throws SystemError, as does
  // `make`.
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  // Makes a folder in it, and returns that one's path.
  std::string make(const std::string& name) const;

 private:
  std::string path_;
};

}  // namespace headroom
