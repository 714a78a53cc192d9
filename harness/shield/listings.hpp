#pragma once

#include <deque>
#include <map>
#include <optional>

#include "harness/shield/caller.hpp"
#include "harness/shield/file_view.hpp"

namespace headroom {

// Lists the folders that are both real and in the layer, which the kernel cannot.
class Listings {
 public:
  // The next entries as getdents64 gives them, in at most `size` bytes. Nothing if the kernel began
  // this listing, before the folder changed, and so must finish it.
  std::optional<std::string> next(const FileView& view, const Place& folder, const Caller& caller,
                                  int descriptor, std::size_t size);
  // For a descriptor that is new or rewound.
  void restart(const Caller& caller, int descriptor);

 private:
  struct Unfinished {
    std::string folder;
    std::deque<std::string> records;
  };

  std::map<std::pair<pid_t, int>, Unfinished> unfinished_;  // By process and descriptor.
};

}  // namespace headroom
