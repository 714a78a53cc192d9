#include "harness/judge/performance.hpp"

#include <algorithm>
#include <cmath>

namespace headroom {

void add_performance(const Performance& performance, std::optional<double> report_clock_mhz,
                     Measurements& measured, std::vector<std::string>& notes) {
  Metrics& metrics = measured.metrics;
  const auto input = [&](const std::string& metric) {
    const auto found = metrics.find(metric);
    if (found == metrics.end()) {
      throw InputError("performance needs {}: {}", metric, measured.why_absent(metric));
    }
    if (found->second <= 0) {
      throw InputError("performance needs {} to be above zero, and it is {}", metric,
                       found->second);
    }
    return found->second;
  };

  double time_us = 0;
  if (performance.seconds.empty()) {
    constexpr double usual_clock_mhz = 1850;  // A Mk2 IPU's.
    auto clock = performance.clock.empty() ? performance.clock_mhz : input(performance.clock);
    if (!clock) clock = report_clock_mhz;
    if (!clock)
      notes.push_back(fmt::format("warning: no clock is given or reported, so {} MHz is assumed",
                                  usual_clock_mhz));
    const double cycles = input(performance.cycles) / performance.repeats;
    metrics["perf.cycles"] = cycles;
    time_us = cycles / (metrics["perf.clock_mhz"] = clock.value_or(usual_clock_mhz));
  } else {
    time_us = input(performance.seconds) * 1e6 / performance.repeats;
    measured.absent["perf."] = "the run is timed in seconds, not in cycles";
  }
  metrics["perf.time_us"] = time_us;
  const double bandwidth = performance.output_bytes.value_or(0) / 0x1p30 / (time_us / 1e6);
  if (!std::isfinite(time_us) || !std::isfinite(bandwidth)) {
    throw InputError("performance works out to a time of {} us, which cannot be right", time_us);
  }
  if (performance.output_bytes) metrics["perf.bandwidth"] = bandwidth;
}

void summarise_runs(const std::vector<Metrics>& runs, Metrics& means, Metrics& spread) {
  means = runs.back();
  for (auto& [name, mean] : means) {
    std::vector<double> values;
    for (const Metrics& run : runs) {
      if (run.contains(name)) values.push_back(run.at(name));
    }
    const MetricInfo* info = find_metric(name);
    if (values.size() < 2 || info == nullptr) continue;
    if (std::equal(values.begin() + 1, values.end(), values.begin())) {
      if (info->noisy) spread[name] = 0;
      continue;
    }
    const auto count = static_cast<long double>(values.size());
    const long double average = std::accumulate(values.begin(), values.end(), 0.0L) / count;
    long double squares = 0;
    for (const double value : values) squares += (value - average) * (value - average);
    spread[name] = static_cast<double>(std::sqrt(squares / (count - 1)));
    // The mean of two tiles' numbers names no tile.
    if (info->better == Direction::identity && !info->noisy) continue;
    mean = static_cast<double>(info->unit == Unit::bytes ? std::round(average) : average);
  }
}

}  // namespace headroom
