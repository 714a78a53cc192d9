#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace headroom {

// What a build did with one path.
struct FileUse {
  enum Way : std::uint16_t {
    // These two are set only before the build's first change to it.
    read = 1,
    looked_at = 2,  // Its date, or whether it exists, as `make` asks.
    listed = 4,
    run = 8,
    changed = 16,
    refused = 32,   // It tried to change what a Guard protects.
    named = 64,     // By its command or its report, whether or not it was seen to be read.
    touched = 128,  // It was given a new date, and nothing else.
    // The path mattered in some other way: the build asked about it without following a link,
    // entered it, moved it, or read it after a change that kept its bytes.
    consulted = 256,
    overwritten = 512,  // A change left nothing of what was there before.
  };
  int ways = 0;
  // The content_stamp() when the build first found it. Empty if it never did, and in a package.
  // A folder that the build listed has its packed_listing() of that moment instead.
  std::string stamp{};

  bool has(int any) const { return (ways & any) != 0; }

  // Adds later uses. What a build finds after its own change is not what was there before.
  void add(int later) {
    constexpr int first_looks = read | looked_at;
    if (has(changed) && (later & first_looks) != 0) later = (later & ~first_looks) | consulted;
    ways |= has(overwritten) ? later & ~consulted : later;
  }
};

using FileUses = std::map<std::string, FileUse>;  // By absolute path.

// Keeps a build at another revision from changing what it shares with today's.
struct Guard {
  // Where given, it may change no Python environment outside this, except one that it made itself.
  std::string own_folder;
  std::set<std::string> files;  // Nor these.
};

// The site-packages or dist-packages that `path` is below, or "".
inline std::string packages_folder_of(const std::string& path) {
  for (const std::string name : {"/site-packages/", "/dist-packages/"}) {
    if (const std::size_t at = path.find(name); at != std::string::npos)
      return path.substr(0, at + name.size() - 1);
  }
  return "";
}

}  // namespace headroom
