#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

// A state is a short text that changes when a path does. It is empty where nothing is at the path.
namespace headroom {

// Every state covers the path's type and permissions, and where the links in the path lead.
enum class Scrutiny : std::uint8_t {
  entry,    // Nothing more.
  dated,    // A file's size and date.
  stamped,  // A file's size, inode and time of last change, which no program can set back.
  bytes,    // A file's bytes.
  tree,     // The name, size and date of everything below a folder, except bytecode and packages.
};

std::string state_of(const std::filesystem::path& path, Scrutiny scrutiny);
// Today's state, with the same scrutiny as `earlier`.
std::string state_like(const std::string& earlier, const std::filesystem::path& path);
bool is_tree_state(const std::string& state);

// Stands for what the build saw at a path where that cannot be told. No path has this state.
constexpr const char* unknown_state = "unknown";

}  // namespace headroom
