#include "harness/suite/suite.hpp"

#include <set>

namespace headroom {

Direction Suite::better(std::string_view metric) const {
  for (const LogMeasure& measure : measures) {
    if (measure.metric == metric) return measure.better;
  }
  const MetricInfo* info = find_metric(metric);
  return info == nullptr ? Direction::lower : info->better;
}

std::vector<std::string> Case::needs() const {
  if (!comparison) return {};
  std::set<std::string> names;
  for (const auto& [smaller, larger] : comparison->pairs) names.insert({smaller, larger});
  return {names.begin(), names.end()};
}

}  // namespace headroom
