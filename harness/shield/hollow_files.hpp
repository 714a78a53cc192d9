#pragma once

#include <sys/stat.h>

#include <map>
#include <string>

namespace headroom {

// A hollow file stands in the layer for a real one, with its size, mode and date, and takes no
// space. So a file of any size is renamed, linked or appended to without being copied. These throw
// Refusal.
class HollowFiles {
 public:
  struct Origin {
    std::string path;
    off_t size = 0;
    bool is_extended = false;  // The hollow file has been opened to append to.
  };

  // `pins` is an empty folder on the layer's file system.
  explicit HollowFiles(std::string pins) : pins_(std::move(pins)) {}

  void make(const std::string& file, const std::string& real);
  // Null unless the file is hollow.
  Origin* origin_of(const std::string& file);
  // Copies the real file's bytes in, if the file is hollow.
  void fill(const std::string& file);
  // For a file whose bytes are no longer wanted.
  void forget(const std::string& file);

 private:
  std::string pins_;  // It has a link to each hollow file, so that no inode number is used again.
  std::map<ino_t, Origin> origins_;
};

// The size of a file without its holes. Throws Refusal.
off_t stored_bytes(const std::string& file);

}  // namespace headroom
