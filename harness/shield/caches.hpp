#pragma once

#include <map>
#include <optional>

#include "harness/shield/overlay.hpp"
#include "harness/shield/shield_rules.hpp"

namespace headroom {

// Lets a shielded build add downloads and bytecode to the real caches. It never replaces a real
// file, and what it has added is protected like any other real file.
//
// A hub's client downloads to a file with a telling name, and then renames that file. Such a file
// may be too large for the scratch folder, so it is really written. The small entries around a
// download are set aside, and copied to the cache when the build ends.
class Caches {
 public:
  Caches(FileView& view, Overlay& overlay, const ShieldRules& rules)
      : view_(view), overlay_(overlay), rules_(rules) {}

  // Whether the build is opening one of the hub's empty lock files, which then really exists. With
  // real locks, builds that run at once download a file only once.
  bool share_lock(const Place& place, int flags);
  // For a file that the build is about to create. It becomes writable if it is such a download.
  void begin_download(Place& place);
  // Whether this rename finishes a download, and has really been made.
  bool finish_download(const Place& from, const Place& to);
  // Whatever the build writes from now on may hold blank weights, and is not kept.
  void on_first_save();
  // Once no process is left. A build that was cut short may have left half a file.
  void keep_new_entries(bool has_ended_by_itself);

  // Whether a change to this path is only the housekeeping of a cache or of temporary files.
  bool is_routine(const std::string& path) const;

 private:
  using Stamps = std::map<std::string, std::string>;  // By path.

  bool make_real_folder_for(const std::string& path);
  bool is_download_entry(const std::string& path, bool is_link) const;
  std::string source_of_bytecode(const std::string& path) const;
  Stamps entries_in_layer(const std::string& folder) const;
  void keep(const std::string& path);

  FileView& view_;
  Overlay& overlay_;
  const ShieldRules& rules_;
  std::set<std::string> unfinished_;
  std::optional<Stamps> at_first_save_;
};

}  // namespace headroom
