#include "harness/run/fit.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "checks/metrics/largest_value.hpp"
#include "harness/judge/judge.hpp"
#include "harness/measure/held_modules.hpp"
#include "harness/run/phases.hpp"
#include "harness/suite/matrix.hpp"
#include "harness/suite/suite_file.hpp"

namespace headroom {
namespace {

// A baseline is of one size, and a floor or an exact figure says nothing of what is too large.
void keep_ceilings(Case& source) {
  source.xfail.reset();
  source.for_each_expectation([](Expectation& each) {
    each.within.reset();
    each.equals.reset();
    if (each.metric != "memory.headroom") each.min.reset();
  });
}

Case case_at(const Case& lowest, const ParameterRange& range, std::int64_t value) {
  const std::string name = name_without(lowest, range.parameter);
  for (Case& each : load_suite(lowest.suite->file, {{range.parameter, std::to_string(value)}})) {
    if (name_without(each, range.parameter) != name) continue;
    keep_ceilings(each);
    return std::move(each);
  }
  throw InputError("{}: it no longer has the case {}", lowest.suite->file.string(), name);
}

// As a share of each limit, so that limits in different units can be compared.
std::map<std::string, double> excess_of(const Measured& measured, const Case& source) {
  std::map<std::string, double> excess;
  const auto add = [&](const std::string& limit, double over, double scale) {
    const double share = 1e9 * over / std::max(std::abs(scale), 1.0);
    double& worst = excess.try_emplace(limit, share).first->second;
    worst = std::max(worst, share);
  };
  const auto add_module = [&](const MeasuredModule& module, const Metrics& metrics) {
    const bool is_staged = module.stages.has_value();
    const auto capacity = source.capacity ? source.capacity : module.measurements.load.capacity;
    if (capacity) {
      const double needed =
          metrics.at(is_staged ? "stages.max_tile" : module.measurements.fitting_metric());
      add("capacity", needed - static_cast<double>(*capacity), static_cast<double>(*capacity));
    }
    for (const auto& [metric, limit] : source.other_capacities) {
      if (metrics.contains(metric)) add(metric, metrics.at(metric) - limit.value, limit.value);
    }
    for (const Expectation& each : expectations_for(source, module.label)) {
      if (!metrics.contains(each.metric)) continue;
      const double value = metrics.at(each.metric);
      if (each.max) add(each.metric, value - each.max->value, each.max->value);
      if (each.min && capacity)
        add(each.metric, each.min->value - value, static_cast<double>(*capacity));
    }
  };
  add_module(measured.main(), measured.all_metrics(source.capacity));
  for (const MeasuredModule& other : measured.other_modules())
    add_module(other, other.measurements.metrics_at(source.capacity));
  return excess;
}

std::string where_memory_fell(const LargestFit& fit, const std::string& parameter) {
  const std::string metric = "memory.allocated";
  const auto falls = [&](const auto& smaller, const auto& larger) {
    const Metrics& before = smaller.second.metrics;
    const Metrics& after = larger.second.metrics;
    return before.contains(metric) && after.contains(metric) &&
           after.at(metric) < before.at(metric);
  };
  const auto first = std::ranges::adjacent_find(fit.builds, falls);
  if (first == fit.builds.end()) return "";
  const auto second = std::next(first);
  const auto [from, to] =
      format_pair(first->second.metrics.at(metric), second->second.metrics.at(metric), Unit::bytes);
  return fmt::format(
      "memory did not rise steadily: {0} at {1}={2}, and {3} at {1}={4}. A larger value may fit "
      "too, and a smaller one may not",
      from, parameter, first->first, to, second->first);
}

}  // namespace

ParameterRange ParameterRange::parse(const std::string& text) {
  ParameterRange range;
  std::string step;
  const bool is_read = RE2::FullMatch(
      text, R"(\s*([^=\s]+)\s*=\s*(\d{1,15})\s*\.\.\s*(\d{1,15})\s*(?::\s*(\d{1,15}))?\s*)",
      &range.parameter, &range.low, &range.high, &step);
  if (!step.empty()) range.step = std::stoll(step);
  if (is_read && range.low <= range.high && range.step > 0) return range;
  throw InputError(
      "--vary takes NAME=LOW..HIGH or NAME=LOW..HIGH:STEP, in whole numbers with LOW at most HIGH, "
      "not '{}'",
      text);
}

std::vector<Case> cases_to_fit(const std::filesystem::path& file, const ParameterRange& range) {
  return load_suite(file, {{range.parameter, std::to_string(range.low)}});
}

std::string name_without(const Case& source, const std::string& parameter) {
  Settings others = source.parameters;
  others.erase(parameter);
  return case_name(source.suite->name, others);
}

LargestFit find_largest_fit(const Case& lowest, const ParameterRange& range,
                            const std::filesystem::path& folder, Launcher& launcher,
                            const std::function<void(const std::string&)>& show_progress) {
  LargestFit fit{name_without(lowest, range.parameter)};
  LargestValueSearch search(range.count());
  while (const auto position = search.next()) {
    const std::int64_t value = range.value_at(*position);
    const Case source = case_at(lowest, range, value);
    show_progress(fmt::format("[{}] building {}", fit.builds.size() + 1, source.name));
    CaseResult result = build_aside(source, folder, launcher);
    if (result.measured) result.verdict = judge(*result.measured, source, nullptr);
    if (!result.is_measured()) {
      fit.unbuilt = std::move(result);
      return fit;
    }
    const bool fits = std::ranges::none_of(result.verdict.findings, [](const Finding& finding) {
      return finding.kind == Finding::out_of_memory ||
             (finding.kind == Finding::budget && !finding.metric.empty());
    });
    auto excess = excess_of(*result.measured, source);
    if (excess.empty() && fits) {
      throw InputError("{}: nothing limits {}; give it a `target`, a `capacity` or a `max`",
                       source.suite->file.string(), fit.name);
    }
    search.add(*position, {fits, std::move(excess)});
    fit.builds[value] = std::move(result.verdict);
  }
  if (const auto position = search.largest()) fit.largest = range.value_at(*position);
  fit.unsteady = where_memory_fell(fit, range.parameter);
  return fit;
}

}  // namespace headroom
