#pragma once

#include <functional>
#include <string>
#include <vector>

#include "checks/breakdown/snapshot.hpp"

namespace headroom {

struct Change {
  std::string name;
  std::string shape{};
  std::string source{};
  Bytes before = 0;
  Bytes after = 0;
  // A row that stands for what the others leave over, such as "gaps" or "12 others".
  bool is_remainder = false;
  Bytes padding = 0;  // Of a variable's `after`.
  Id count = 1;       // Of equal buffers in a variable's `after`, or in its `before` if it is gone.
  std::string library{};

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

using Sizes = std::map<std::string, Bytes>;

// Which of the bytes that are live at the peak a breakdown counts.
using Counts = std::function<bool(const LiveAtPeak&)>;
inline bool counts_all(const LiveAtPeak& /*entry*/) { return true; }

// Adds up those that count, by their name or their category.
Sizes sizes_by(std::string LiveAtPeak::*key, const std::vector<LiveAtPeak>& entries,
               const Counts& counts);

// From sizes by name. What they leave of each total becomes a row named `rest`.
Breakdown compare_sizes(std::string by, const Sizes& before, const Sizes& after, Bytes total_before,
                        Bytes total_after, const std::string& rest = "gaps");

Breakdown compare_categories(const MemoryContents& before, const MemoryContents& after);
Breakdown compare_layers(const MemoryContents& before, const MemoryContents& after);
Breakdown compare_variables(const MemoryContents& before, const MemoryContents& after);
// The same for part of the memory, whose totals are given.
Breakdown compare_variables(const MemoryContents& before, const MemoryContents& after,
                            const Counts& counts, Bytes total_before, Bytes total_after);

// Makes one row, "blocks.{0-5, 7}", of the blocks of one list that have the same sizes.
Breakdown with_equal_layers_joined(Breakdown breakdown);

// Keeps the first `most` rows, folds the rest into "N others", and moves remainders to the end.
Breakdown shortened(Breakdown breakdown, std::size_t most);

}  // namespace headroom
