#pragma once

#include <optional>

#include "checks/trend.hpp"
#include "harness/history/store.hpp"
#include "harness/text/table.hpp"

namespace headroom {

// A series, what it shows, and the ways to say so.
struct SeriesTrend {
  explicit SeriesTrend(MetricSeries from);

  MetricSeries series;
  Trend trend;
  bool is_drifting = false;

  // "+4.0 MiB (+6.1%), 65.1 MiB -> 69.1 MiB, in 1a2b3c4..5d6e7f8"
  std::string describe(const StepChange& step) const;
  Json json() const;
};

std::string trends_text(const std::vector<SeriesTrend>& trends);
// One row for each value.
Table trends_table(const std::vector<SeriesTrend>& trends);
std::string trends_page(const std::vector<SeriesTrend>& trends, const std::string& subtitle);

}  // namespace headroom
