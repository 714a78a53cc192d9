#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/judge/record.hpp"
#include "harness/suite/suite.hpp"

namespace headroom {

// Worst first, which is the order in which outputs show cases.
enum class Status : std::uint8_t { error, timeout, fail, xpass, improved, xfail, skip, pass };

std::string_view status_name(Status status);

// Why a case did not simply pass.
struct Finding {
  // "budget", "baseline", "improved", "no_baseline", "module", "out_of_memory", "invariant",
  // "comparison" or "error".
  std::string kind;
  std::string metric;   // Empty where it is about no one metric.
  std::string message;  // It does not repeat the metric's name.
  int line = 0;         // In the expectation file.
  std::vector<std::string> details{};
  std::optional<double> value{};
  std::optional<double> expected{};

  // Whether `accept` clears it.
  bool is_acceptable() const;
  // The metric and the message.
  std::string headline() const;
};

struct CaseResult {
  std::string name;
  Status status = Status::error;
  std::string reason;  // For skip and xfail.
  std::vector<Finding> findings;
  std::vector<std::string> notes;

  std::string file;  // The expectation file, as seen from where the run was started.
  std::string absolute_file;
  int line = 1;
  std::string description;
  std::vector<std::string> tags;
  Settings parameters;
  bool is_comparison = false;

  std::string session;       // Shared by the cases of one run, or of one ctest.
  std::int64_t started = 0;  // Microseconds since 1970.
  double seconds = 0;
  std::string machine;
  std::string command;  // With ${VARIABLE} left as it is.
  std::string log;
  std::string log_tail;  // Only of a build that failed.
  std::string report;
  std::string accept_command;

  std::string compiler;
  std::string target;
  Record record;
  Metrics spread;                             // Standard deviations, with `build.runs`.
  Metrics baseline;                           // What the metrics were held against.
  std::vector<std::string> tracked;           // The metrics that a `within` names.
  std::map<std::string, std::string> better;  // Directions that the file sets.
  Json stages;

  // Whether the build ended well and was judged, so that its metrics can be used.
  bool is_measured() const;
  // Whether it makes a run fail.
  bool is_bad(bool allow_improved = false) const;
  void fail_with(Status ending, std::string message);
};

// A result that is still an error, with what the case says about itself.
CaseResult start_result(const Case& source, const std::string& session);

constexpr int results_format = 1;
Json result_json(const CaseResult& result);
// Throws InputError, naming `file`.
CaseResult result_from(const Json& object, const std::filesystem::path& file);

// "2 failed, 5 passed"
std::string tally(const std::vector<CaseResult>& results);

}  // namespace headroom
