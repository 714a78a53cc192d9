#include "harness/authoring/starter.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include <array>
#include "harness/authoring/ctest_script.hpp"
#include "harness/files/yaml_writer.hpp"
#include "harness/suite/placeholders.hpp"
#include "harness/text/shell_words.hpp"
#include "reports/registry/compilers.hpp"
#include "reports/support/mapped_file.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

struct Guard {
  std::string_view metric;
  std::string_view tolerance;
  std::string_view why{};
  // A script's count may move by this much, which is what one more line of logging takes.
  double slack = 0;
};

// A rebuild gives the same figures. The tolerances leave room for an edit that adds a few scalars.
constexpr std::array guards = std::to_array<Guard>({
    {"memory.peak_live", "1%"},
    {"memory.growth", "4 KiB", "it rises if each step leaves something behind"},
    {"memory.aliased", "1%", "it falls if a donation is lost"},
    {"memory.category.constant", "64 KiB", "it rises if an array is captured"},
    {"memory.space.host", "1%"},
    {"memory.space.flash", "1%"},
    {"memory.space.dram", "1%"},
    {"graph.breaks", "0", "memory falls if it rises, and that is no gain"},
    {"graph.fallbacks", "0", "it rises if an operator leaves the NPU"},
    {"collectives.calls", "1%"},
    {"collectives.bytes", "1%"},
    {"work.flops", "1%"},
    {"work.flops.f32", "1%"},
    {"work.upcasts", "1%", "it rises if a narrow type is widened"},
    {"work.syncs", "10%", "it rises if the host waits for the device more often", 8},
    {"graph.kernels", "10%", "", 30},
    {"build.doubts", "0", "it rises if there is more that Headroom cannot know"},
    {"build.compiles", "0", "it rises if a function is compiled again"},
});

// Commands run in the expectation file's folder, but people type them for the one they are in.
std::string directory_for(const StarterRequest& request) {
  const fs::path home = fs::absolute(folder_of(request.file)).lexically_normal();
  const bool is_for_here =
      std::any_of(request.command.begin(), request.command.end(), [&](const fs::path& word) {
        std::error_code ignored;
        return word.is_relative() && fs::exists(word, ignored) && !fs::exists(home / word, ignored);
      });
  const std::string relative = fs::relative(fs::current_path(), home).string();
  return is_for_here && relative != "." ? relative : "";
}

// A quarter above today's size, rounded up to two digits of its unit.
std::string budget_above(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  double amount = std::max(bytes * 1.25, 1.0);
  std::size_t unit = 0;
  for (; amount >= 10 * 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  const double step = std::max(1.0, std::pow(10, std::floor(std::log10(amount)) - 1));
  return fmt::format("{:.0f} {}", std::ceil(amount / step) * step, units[unit]);
}

}  // namespace

std::string command_yaml(const std::vector<std::string>& words) {
  const auto needs_quotes = [](const std::string& word) {
    return word.empty() || word.find_first_of(" \t\r\n'\"\\|&>") != std::string::npos;
  };
  if (std::none_of(words.begin(), words.end(), needs_quotes)) {
    return yaml_scalar(fmt::format("{}", fmt::join(words, " ")));
  }
  std::vector<std::string> items;
  std::transform(words.begin(), words.end(), std::back_inserter(items), yaml_scalar);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string starter_build(const StarterRequest& request) {
  std::vector<std::string> words;
  std::transform(request.command.begin(), request.command.end(), std::back_inserter(words),
                 escape_variables);
  std::string text = fmt::format(
      "# `headroom run` checks this file. `headroom accept` records an intended change.\n"
      "compiler: {}\n{}build:\n  command: {}\n",
      yaml_scalar(request.compiler),
      request.target.empty() ? "" : fmt::format("target: {}\n", yaml_scalar(request.target)),
      command_yaml(words));
  const bool has_modules =
      request.compiler != "none" && !find_compiler(request.compiler)->records_process;
  if (!request.target.empty() && has_modules)
    text += "  profile: memory  # stop once buffers are assigned\n";
  if (const std::string directory = directory_for(request); !directory.empty()) {
    text += fmt::format("  directory: {}  # from this file's folder\n",
                        yaml_scalar(escape_variables(directory)));
  }
  if (!request.environment.empty()) text += "  env:\n";
  for (const std::string& setting : request.environment) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) throw InputError("--env takes NAME=value, not '{}'", setting);
    text += fmt::format("    {}: {}\n", yaml_scalar(setting.substr(0, equals)),
                        yaml_scalar(setting.substr(equals + 1)));
  }
  if (!request.select.empty()) {
    text += fmt::format("select: {}\n", yaml_scalar(request.select));
  } else if (has_modules) {
    text += "modules: all  # but the trivial ones; each must meet what is expected below\n";
  }
  return text;
}

std::string trial_expectations(const StarterRequest& request) {
  if (request.compiler == "none") return "";
  std::string text = "expect:\n";
  for (const Guard& guard : guards) text += fmt::format("  {}: {{min: 0}}\n", guard.metric);
  for (const std::string_view metric : find_compiler(request.compiler)->steady_metrics)
    text += fmt::format("  {}: {{min: 0}}\n", metric);
  return text;
}

std::string starter_expectations(const Measured& measured) {
  // A metric is held only if every module has it. The figures shown are the largest of any.
  Metrics metrics = measured.all_metrics(std::nullopt);
  for (const MeasuredModule& other : measured.other_modules()) {
    const Metrics& own = other.measurements.metrics;
    std::erase_if(metrics, [&](const auto& entry) {
      return !own.contains(entry.first) && !is_build_metric(entry.first) &&
             !entry.first.starts_with("work.flops.");
    });
    for (const auto& [name, value] : own) {
      if (metrics.contains(name) || name.starts_with("work.flops."))
        metrics[name] = std::max(metrics[name], value);
    }
  }
  std::string text =
      "expect:  # `within` is against the baseline; `max` is a budget that accepting cannot move\n";
  const auto expect = [&](std::string_view metric, std::string_view rule,
                          std::string_view why = "") {
    const auto found = metrics.find(std::string(metric));
    if (found == metrics.end()) return;
    text += fmt::format("  {}: {{{}}}  # {} now{}{}\n", metric, rule,
                        format_value(found->second, unit_of(metric)), why.empty() ? "" : "; ", why);
  };
  if (!metrics.contains("memory.allocated")) {
    expect("build.max_rss", "max: " + budget_above(2 * metrics.at("build.max_rss")));
    return text;
  }
  expect("memory.allocated", "within: 1%, max: " + budget_above(metrics.at("memory.allocated")));
  if (metrics.at("memory.max_tile") != metrics.at("memory.allocated"))
    expect("memory.max_tile", "within: 1%");
  for (const std::string_view metric : find_compiler(measured.main().compiler)->steady_metrics)
    expect(metric, "within: 2%");
  const bool is_process = metrics.contains("memory.process");
  // That is memory.allocated again.
  if (is_process) metrics.erase("memory.peak_live");
  // Any copy for a log would raise it from nothing.
  if (is_process && metrics["memory.space.host"] == 0) metrics.erase("memory.space.host");
  for (const Guard& guard : guards) {
    const auto found = metrics.find(std::string(guard.metric));
    const bool is_few = is_process && found != metrics.end() && found->second < 10 * guard.slack;
    expect(guard.metric,
           is_few ? fmt::format("within: {}", guard.slack)
                  : fmt::format("within: {}", guard.tolerance),
           guard.why);
    for (const auto& [name, value] : metrics) {
      if (guard.metric == "work.flops" && name.starts_with("work.flops.") &&
          name != "work.flops.f32")
        expect(name, "within: 1%");
    }
  }
  return text;
}

std::string starter_cmake(const fs::path& path) {
  return fmt::format(
      "cmake_minimum_required(VERSION 3.22)\nproject(Models NONE)\n"
      "find_package(Headroom REQUIRED)\nheadroom_add_tests({})\n",
      shell_quoted(path.string()) == path.string() ? path.string() : cmake_argument(path.string()));
}

}  // namespace headroom
