#pragma once

#include <functional>
#include <optional>

#include "harness/shield/file_view.hpp"
#include "harness/shield/hollow_files.hpp"
#include "reports/support/descriptor.hpp"

namespace headroom {

// Makes a build's changes in the layer of a FileView. It changes a real path only if that is
// writable. Each function fails as the system call would, by throwing Refusal.
class Overlay {
 public:
  using Warn = std::function<void(const std::string&)>;

  Overlay(FileView& view, std::string pins, Warn warn)
      : view_(view), hollow_(std::move(pins)), warn_(std::move(warn)) {}

  Descriptor open(const Place& place, int flags, mode_t mode);
  void truncate(const Place& place, off_t size);
  void make_folder(const Place& place, mode_t mode);
  void make_symbolic_link(const Place& place, const std::string& text);
  void make_hard_link(const Place& from, const Place& to);
  void remove(const Place& place, bool is_folder);
  void rename(const Place& from, const Place& to, bool may_replace);

  // A path by which its mode or dates may be changed.
  std::string path_to_change(const Place& place);
  // The status of the real file that a reader of this place is given in its stead, if there is one.
  std::optional<struct stat> status_of_origin(const Place& place);

 private:
  Descriptor open_in_layer(const Place& place, int flags, mode_t mode);
  // Checks that the build may change the place's folder, and gives the path of a new entry there.
  std::string path_to_create(const Place& place);
  void make_layer_folders(const std::string& path);
  // Puts it in the layer, with all that is below it, and hides what is real.
  void take_into_layer(const Place& place);
  void fill_all(const std::string& path);

  FileView& view_;
  HollowFiles hollow_;
  Warn warn_;
};

// Throws Refusal unless something is there.
void require_existing(const Place& place);

bool opens_to_change(int flags);

}  // namespace headroom
