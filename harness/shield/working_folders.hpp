#pragma once

#include <map>
#include <string>

#include "reports/support/descriptor.hpp"

namespace headroom {

// Only the kernel can change a process's working folder, and only to a real one. So when a build
// enters a folder that it has made, that folder is really made, stays empty, and is removed with
// this. Builds that run at once may share such a folder, and the last one removes it.
class WorkingFolders {
 public:
  WorkingFolders() = default;
  WorkingFolders(const WorkingFolders&) = delete;
  WorkingFolders& operator=(const WorkingFolders&) = delete;
  ~WorkingFolders();

  // Of a Place's path. Throws Refusal.
  void make_real(const std::string& path);

 private:
  std::map<std::string, Descriptor, std::greater<>> locks_;  // A folder comes after those in it.
};

// Whether it exists only while builds work in it, and so must stay empty.
bool is_working_folder(const std::string& path);

}  // namespace headroom
