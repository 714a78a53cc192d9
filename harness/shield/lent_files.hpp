#pragma once

#include "harness/shield/answer.hpp"
#include "harness/shield/overlay.hpp"
#include "harness/shield/system_calls.hpp"

namespace headroom {

// A large real file that the build opens to change, as np.memmap does by default, is most often
// only read. So the build is lent a descriptor that can only read the real file. A shared mapping
// of that descriptor is made private. At the first write the file is copied after all, and the
// descriptor is exchanged for one of the copy. These throw Refusal or NeedsRoom.
class LentFiles {
 public:
  // `links` is a folder on the layer's file system.
  LentFiles(Overlay& overlay, std::string links) : overlay_(overlay), links_(std::move(links)) {}

  // The flags with which the build is to open the real file.
  std::uint64_t lend(const Overlay::Opening& opening, int flags);
  // For a call on a descriptor, which may not be a lent one.
  Answer answer(const FileCall& call, const Caller& caller);

 private:
  Answer exchange_for_copy(int descriptor, const std::string& copy, const Caller& caller);

  Overlay& overlay_;
  std::string links_;
  // A second link to each hollow file, which the build may rename, by the real device and inode.
  std::map<std::pair<dev_t, ino_t>, std::string> copies_;
};

}  // namespace headroom
