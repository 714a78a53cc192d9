#pragma once

#include "harness/build/inputs.hpp"
#include "harness/build/plan.hpp"
#include "harness/launch/launcher.hpp"

// The second phase: running a Build.
namespace headroom {

// What a build left.
struct Artifacts {
  std::optional<Outcome> outcome;  // Absent where the case only reads a stored report.
  std::filesystem::path log;
  std::optional<ReportRequest> report;  // It leads to no report of an earlier build.
  std::filesystem::path directory;
  Settings shown_options;
  FilesBeforeBuild files;
  std::vector<std::string> notes{};  // About the run itself, for the result.
};

// A job that fails is an outcome like any other. Throws SystemError if it could not be watched.
Artifacts run_build(const Build& build, Launcher& launcher);

}  // namespace headroom
