#pragma once

#include <optional>
#include <string>

#include "checks/breakdown/diff.hpp"
#include "checks/breakdown/snapshot.hpp"
#include "harness/text/table.hpp"

namespace headroom {

// Which part of a report a breakdown is about.
struct Focus {
  std::optional<Id> tile;
  std::optional<Id> step;   // Without it, the peak.
  bool lists_live = false;  // Variables that are live at the step, and not all of them.
};

// `by` is category, layer, operation, variable, step, tile, device or role. Roles add up to what
// the process holds. The others, except step, and variable without `lists_live`, add up to the
// allocated bytes.
Table breakdown_table(const LayeredReport& layered, const std::string& by, const Focus& focus,
                      const SourceNamer& source);

// The same for two reports, as a change. By step, the rows are live bytes and do not add up.
Breakdown diff_reports(const LayeredReport& before, const LayeredReport& after,
                       const std::string& by, std::optional<Id> tile, const SourceNamer& source);

// Throws InputError if the report has no such tile.
void check_tile(const Report& report, std::optional<Id> tile);

// Keeps the `most` rows with the most bytes, in that order.
void keep_largest(Table& table, std::size_t most);

// For people, in a table of variables. Programs get the compiler's own names.
void make_names_readable(Table& table, const std::string& compiler);
Table change_table(const Breakdown& breakdown);
// A change from nothing, as sizes and their shares of the total.
Table size_table(const Breakdown& breakdown);

// With `baseline`, only the metrics that differ from it, unless `all`.
Table metrics_table(const Metrics& metrics, const Metrics* baseline = nullptr, bool all = true);

}  // namespace headroom
