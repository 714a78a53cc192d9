#pragma once

#include <string>
#include <vector>

#include "checks/metric_table.hpp"
#include "checks/snapshot.hpp"

namespace headroom {

struct Change {
  std::string name;
  std::string shape{};
  std::string source{};
  Bytes before = 0;
  Bytes after = 0;
  // A row that stands for what the others leave over, such as "gaps" or "12 others".
  bool is_remainder = false;

  Bytes change() const { return after - before; }
};

// The changes in its rows add up to after - before. Rows that did not change are left out, and
// the largest change comes first.
struct Breakdown {
  std::string by;  // "category", "layer", "variable" and so on.
  Bytes before = 0;
  Bytes after = 0;
  std::vector<Change> rows;
};

// From sizes by name. What they leave of each total becomes a row named `rest`.
Breakdown compare_sizes(std::string by, const std::map<std::string, Bytes>& before,
                        const std::map<std::string, Bytes>& after, Bytes total_before,
                        Bytes total_after, const std::string& rest = "gaps");

Breakdown compare_categories(const View& before, const View& after);
Breakdown compare_layers(const View& before, const View& after);
Breakdown compare_variables(const View& before, const View& after);

// Keeps the first `most` rows, folds the rest into "N others", and moves remainders to the end.
Breakdown shortened(Breakdown breakdown, std::size_t most);

struct Observation {
  const Metrics& metrics;
  const Snapshot& snapshot;
};

struct Explanation {
  std::string metric;  // What the breakdowns add up to. It may differ from the one asked about.
  std::vector<Breakdown> breakdowns;
};

// Why a metric moved. With no `before`, what it is made of: the change from nothing.
Explanation explain(const std::string& metric, const Observation* before, const Observation& after);

}  // namespace headroom
