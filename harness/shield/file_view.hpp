#pragma once

#include <sys/stat.h>

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace headroom {

// Throw to fail a build's system call with this errno.
struct Refusal {
  int error;
};

// What a system call returned, or a Refusal with its errno.
long or_refuse(long result);

// Where a path leads for a shielded build.
struct Place {
  std::string path;  // Absolute and without links. The root is "".
  int error = 0;     // Why no folder leads here, as an errno.
  // The S_IFMT bits of what the build sees and of what is really there, or 0 for nothing.
  mode_t type = 0;
  mode_t real_type = 0;
  bool is_in_layer = false;
  bool is_writable = false;  // Changes to it are real.
  bool is_diverted = false;  // The kernel would not find the same thing by the same path.

  bool is_real_folder() const { return S_ISDIR(type) && S_ISDIR(real_type); }
  // Whether a change to it can be left to the kernel.
  bool is_open_to_kernel() const { return is_writable && !is_diverted; }
};

// What becomes of a path that ends in a symbolic link. As `entry`, even a slash after it does not
// follow it, as when it is removed.
enum class LastLink : std::uint8_t { follow, keep, entry };

// The files as a shielded build sees them. The layer is a folder that mirrors the root, and has
// what the build wrote. Real paths that the build removed or replaced are hidden.
//
//   real          layer              hidden      the build sees
//   /run/a        LAYER/run/a        /run/a      the layer's a
//   /run/b                           /run/b      nothing
//   /run/c                                       the real c
//                 LAYER/run/d                    the layer's d
//
// A folder that is in both has the entries of both, so all that was below a hidden folder is
// hidden too, path by path.
class FileView {
 public:
  // `writable` has files and folders, absolute and without links.
  FileView(std::string layer, std::set<std::string> writable)
      : layer_(std::move(layer)), writable_(std::move(writable)) {}

  // Of an absolute path, for which /proc/self is `thread`.
  Place find(const std::string& path, LastLink last, pid_t thread);
  Place child(const Place& folder, std::string_view name) const;
  std::vector<Place> children(const Place& folder) const;

  const std::string& layer() const { return layer_; }
  std::string layer_path(const std::string& path) const { return layer_ + path; }
  // Where Headroom finds what the build sees there.
  std::string actual_path(const Place& place) const;
  bool leads_to_writable(const std::string& path) const;
  // Of a file.
  void set_writable(const std::string& path, bool is_writable);

  const std::set<std::string>& hidden() const { return hidden_; }
  void hide(const Place& place);
  // To be called when a folder has been made, moved or removed.
  void forget_folders() { folders_.clear(); }

 private:
  Place remembered_child(const Place& folder, std::string_view name);
  std::string link_text(const Place& link, pid_t thread) const;

  std::string layer_;
  std::set<std::string> writable_;
  std::set<std::string> hidden_;
  std::unordered_map<std::string, Place> folders_;  // Saves a look at each part of each path.
};

// A Place's path as the kernel takes it, and the paths of its folder and of its last part.
inline std::string spelt_path(const std::string& path) { return path.empty() ? "/" : path; }
inline std::string folder_part(const std::string& path) { return path.substr(0, path.rfind('/')); }
inline std::string name_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }
inline bool is_below_folder(std::string_view path, std::string_view folder) {
  return path.size() > folder.size() && path.starts_with(folder) && path[folder.size()] == '/';
}

}  // namespace headroom
