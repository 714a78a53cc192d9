#include "harness/measure/measured.hpp"

namespace headroom {

std::string NamedDoubt::text() const {
  return fmt::format("doubt: {}{}{}", message, source.empty() ? "" : "   " + source,
                     library.empty() ? "" : " (in " + library + ")");
}

const MeasuredModule& Measured::main() const {
  static const MeasuredModule none{"none", "none", {}, {}, {}, {}};
  return modules.empty() ? none : modules.front();
}

Metrics Measured::all_metrics(std::optional<Bytes> capacity) const {
  Metrics all = main().measurements.metrics_at(capacity);
  all.insert(metrics.begin(), metrics.end());
  return all;
}

}  // namespace headroom
