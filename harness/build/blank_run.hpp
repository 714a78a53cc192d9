#pragma once

#include <filesystem>

#include "harness/launch/job.hpp"

// A build with a target runs the user's script with blank weights, and must leave no result of
// that.
namespace headroom {

// Turns the job's experiment trackers off, and shields all files from it except `writable` and the
// caches of downloads and bytecode. With the root among `writable`, nothing is shielded.
void guard_blank_run(Job& job, const Settings& inherited,
                     const std::vector<std::filesystem::path>& writable);

// One line about Outcome::set_aside, which is not empty, with paths from the build's directory.
std::string set_aside_note(const std::vector<std::string>& paths,
                           const std::filesystem::path& directory);

}  // namespace headroom
