#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>

#include "harness/launch/job.hpp"

namespace headroom {

struct ChildSetup {
  int input = -1;   // Descriptors; -1 is /dev/null.
  int output = -1;  // Standard output and standard error.
  bool dies_with_parent = true;
  // Takes the place of execve. It runs in the parent's memory, and may make only system calls.
  std::function<void(const char* program, char* const* arguments, char* const* environment)>
      execute{};
};

// Starts a job in a session and process group of its own, with default signal handling. The caller
// reaps it. Throws SystemError.
pid_t spawn(const Job& job, const ChildSetup& setup);

// Where `name` is, as execvp would find it with this PATH. One with a slash is looked for from
// `folder`.
std::optional<std::filesystem::path> find_program(const std::string& name, const std::string& path,
                                                  const std::filesystem::path& folder);

std::optional<std::string> inherited_variable(const std::string& name);
Settings inherited_environment();

}  // namespace headroom
