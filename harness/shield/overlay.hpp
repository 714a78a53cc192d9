#pragma once

#include <optional>

#include "harness/shield/file_view.hpp"
#include "harness/shield/hollow_files.hpp"

namespace headroom {

// Makes a build's changes in the layer of a FileView. It changes a real path only if that is
// writable. Each function fails as the system call would, by throwing Refusal.
class Overlay {
 public:
  // What the kernel is to open in the place of what the build named.
  struct Opening {
    std::string path;
    // Where not empty, `path` is a large real file that may only be read, and this is the hollow
    // file that must be filled before the build writes (see lent_files.hpp).
    std::string unfilled{};
  };

  Overlay(FileView& view, std::string pins) : view_(view), hollow_(std::move(pins)) {}

  Opening prepare_to_open(const Place& place, int flags);
  // The path at which the kernel is to make a new folder, link, pipe or socket.
  std::string path_to_make(const Place& place, bool is_folder);
  void truncate(const Place& place, off_t size);
  void make_hard_link(const Place& from, const Place& to);
  void remove(const Place& place, bool is_folder);
  void rename(const Place& from, const Place& to, bool may_replace);

  // A path by which its mode or dates may be changed.
  std::string path_to_change(const Place& place);
  // The status of the real file that a reader of this place is given in its stead, if there is one.
  std::optional<struct stat> status_of_origin(const Place& place);
  void make_layer_folders(const std::string& path);
  // Gives each hollow file at or below a path in the layer its bytes.
  void fill_all(const std::string& path);

 private:
  Opening prepare_in_layer(const std::string& path, int flags);
  // Checks that the build may change the place's folder, and gives the path of a new entry there.
  std::string path_to_create(const Place& place);
  // Puts it in the layer, with all that is below it, and hides what is real.
  void take_into_layer(const Place& place);

  FileView& view_;
  HollowFiles hollow_;
  off_t bytes_copied_ = 0;  // As files were opened to be changed in place.
};

// Throws Refusal unless something is there.
void require_existing(const Place& place);

bool opens_to_change(int flags);

}  // namespace headroom
