#pragma once

#include "reports/compiler.hpp"

namespace headroom {

struct ReportRequest {
  std::filesystem::path path;          // A report, or a folder that holds some.
  const Compiler* compiler = nullptr;  // Null to detect it.
  std::string select;                  // A name or a glob. Empty for the default.
  DebugFile debug;
  // Where given, only the files that pass are reports.
  std::function<bool(const std::filesystem::path&)> is_wanted{};
  bool wants_process = false;  // In place of a module, where a build has left the record of one.
};

// A report that `select` allows, whether or not it was the one to be taken.
struct FoundReport {
  std::string name;
  std::filesystem::path file;
  // Nothing for one that says nothing of memory. Throws InputError.
  std::function<std::optional<Report>()> read;
};

struct OpenedReport {
  Report report;
  std::vector<FoundReport> found;            // In the order in which they were compiled.
  std::vector<std::filesystem::path> files;  // Those that it was chosen from.
  std::string choice;                        // Which was taken and why, where there was a choice.
  // The whole process, which a build with a target may leave beside the reports of its modules.
  std::optional<Report> process{};
};

// Throws NoReport for a folder that holds no report, and InputError.
OpenedReport open_report(const ReportRequest& request);

// The reports of any compiler in a folder.
std::vector<std::filesystem::path> report_files_in(const std::filesystem::path& folder);

}  // namespace headroom
