#pragma once

#include <filesystem>

#include "harness/launch/job.hpp"

// A build with a target runs the user's script with blank weights, and must leave no result of
// that.
namespace headroom {

// Shields all files from the job except `writable`. Unless the job may send, it can only download,
// and its experiment trackers are off. A job that may send and may write the root has no shield.
void guard_blank_run(Job& job, const Settings& inherited,
                     const std::vector<std::filesystem::path>& writable, bool may_send);

// One line about Outcome::set_aside, which is not empty, with paths from the build's directory.
std::string set_aside_note(const std::vector<std::string>& paths,
                           const std::filesystem::path& directory);

}  // namespace headroom
