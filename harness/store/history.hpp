#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/store/result.hpp"

// The history database. Everything here throws InputError for a file that is something else, and
// SystemError if it cannot be written.
namespace headroom {

// Makes the file if it is not there, so that a run learns of a problem before it builds anything.
void prepare_history(const std::filesystem::path& file);

// All of `results` or none, whatever other processes do meanwhile. A result that is already there
// is left alone. `machine` replaces the results' own if it is not empty.
void append_history(const std::filesystem::path& file, const std::vector<CaseResult>& results,
                    const std::string& commit, const std::string& machine);

struct Sample {
  std::string commit;
  std::string machine;
  std::string compiler_version;
  std::int64_t time = 0;  // Microseconds since 1970.
};

// One metric of one case on one target, oldest first.
struct MetricSeries {
  std::string case_name;
  std::string target;
  std::string metric;
  Direction better = Direction::lower;
  std::vector<Sample> samples{};
  std::vector<double> values{};
  // Its case has missed more of the latest commits than it ever did between two runs, and over
  // three.
  bool is_retired = false;
};

struct HistoryQuery {
  std::vector<std::string> cases;  // Globs; none means all.
  std::vector<std::string> metrics;
  std::string machine;
  std::optional<std::size_t> last;  // Runs of each case.
};

// By the header of the file, which is not opened as a database.
bool is_history(const std::filesystem::path& file);

// Calls `visit` with each series in turn, so that a long history is never all in memory.
void read_history(const std::filesystem::path& file, const HistoryQuery& query,
                  const std::function<void(MetricSeries)>& visit);

}  // namespace headroom
