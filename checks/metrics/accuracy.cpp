#include "checks/metrics/accuracy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "checks/breakdown/liveness.hpp"
#include "checks/metrics/recorded_liveness.hpp"
#include "checks/solver/placement.hpp"
#include "checks/solver/stage.hpp"
#include "reports/support/parallel.hpp"

namespace headroom {
namespace {

constexpr std::size_t names_shown = 5;

constexpr std::array<std::string_view, code_kinds> code_error_metrics{
    "kernel_code_error", "kernel_state_error", "exchange_code_error", "control_code_error"};

std::string largest_of(const std::map<std::string, Bytes>& sizes) {
  std::vector<std::pair<Bytes, std::string>> sorted;
  sorted.reserve(sizes.size());
  for (const auto& [name, bytes] : sizes) sorted.emplace_back(-bytes, name);
  std::sort(sorted.begin(), sorted.end());
  std::vector<std::string> shown;
  for (const auto& [negated, name] :
       std::span(sorted).first(std::min(names_shown, sorted.size()))) {
    shown.push_back(fmt::format("{} ({} B)", name, -negated));
  }
  if (sorted.size() > names_shown)
    shown.push_back(fmt::format("{} more", sorted.size() - names_shown));
  return shown.empty() ? "none" : fmt::format("{}", fmt::join(shown, ", "));
}

// One stage, held against the report.
class StageCheck {
 public:
  StageCheck(const Report& report, std::string prefix, std::span<const Id> steps, Accuracy& result)
      : report_(report), prefix_(std::move(prefix)), steps_(steps), result_(result) {}

  void run(const std::vector<Peak>& actual) {
    const auto worst = std::max_element(actual.begin(), actual.end(),
                                        [](Peak a, Peak b) { return a.bytes < b.bytes; });
    const auto tile = static_cast<Id>(worst - actual.begin());
    GroupScanner scanner(report_, tile);
    const GroupMemory group = scanner.scan(steps_);
    const Stage stage{{&group, 1}, 0};
    Estimator estimator(report_);

    if (report_.process) {
      check_allocations(*report_.process->run->allocations);
    } else {
      check_coverage(Work::compute, "missed_compute");
      check_coverage(Work::exchange, "missed_exchanges");
    }
    check_fallbacks(worst->step);
    if (report_.liveness()->recorded.if_present() != nullptr) {
      const LivenessError error = liveness_error(report_, steps_);
      set("liveness_error", percent_error(worst->bytes + error.bytes, worst->bytes));
      if (error.bytes > 0) note("liveness_error", error.where);
    }
    const Id all_steps = step_count(report_);
    set("missed_steps", percent_error(group.steps.size(), all_steps));
    note("missed_steps", fmt::format("the stage spans {} of {} steps, from step {}",
                                     group.steps.size(), all_steps, group.steps.first));
    check_code(stage);
    check_bottleneck(scanner, tile, *worst, estimator.estimate(stage, tile));
  }

 private:
  void set(std::string_view metric, double value) {
    result_.metrics[prefix_ + std::string(metric)] = value;
  }
  void note(std::string_view metric, std::string line) {
    result_.diagnostics[prefix_ + std::string(metric)].push_back(std::move(line));
  }

  // Each step of a trace is one allocation, and `counted` is the allocator's own count of those.
  void check_allocations(std::int64_t counted) {
    const std::int64_t found = std::ssize(steps_);
    set("missed_compute", percent_error(found, counted));
    if (found < counted) {
      missed_.push_back(fmt::format("missed {} of the {} allocations that the allocator counted",
                                    counted - found, counted));
      note("missed_compute", missed_.back());
    } else if (found > counted) {
      result_.violations.push_back(fmt::format(
          "the solver covers {} allocations, but the allocator counted only {}", found, counted));
    }
  }

  // The report's own count is the independent one, where it has it.
  void check_coverage(Work::Kind kind, std::string_view metric) {
    const Programs& programs = *report_.programs;
    std::vector<bool> covered(programs.works.size());
    for (const Id step : steps_) {
      const Id work = programs.programs[programs.steps[step].program].work;
      if (work != no_id) covered[work] = true;
    }
    std::set<Id> existing;
    std::int64_t missed = 0;
    std::vector<std::string> names;
    std::map<std::string, std::int64_t> found_by_key;  // Of Report::graph.
    const auto usual_key = programs.counted_as.find(kind);
    for (const Program& program : programs.programs) {
      if (program.work == no_id || programs.works[program.work].kind != kind) continue;
      if (!existing.insert(program.work).second) continue;
      if (covered[program.work]) {
        ++found_by_key[usual_key == programs.counted_as.end() ? std::string(program.counted_as)
                                                              : usual_key->second];
        continue;
      }
      if (++missed <= std::int64_t{names_shown}) {
        names.push_back(program.name.empty() ? program.type : program.name);
      }
    }
    const std::int64_t found = std::ssize(existing) - missed;
    set(metric, percent_error(found, std::ssize(existing)));
    if (missed > 0) {
      missed_.push_back(fmt::format("missed {} of {} {}: {}{}", missed, existing.size(),
                                    kind == Work::compute ? "compute programs" : "exchanges",
                                    fmt::join(names, ", "),
                                    missed > std::ssize(names) ? ", ..." : ""));
      note(metric, missed_.back());
    }
    for (const auto& [key, count] : found_by_key) {
      const auto counted = report_.graph.find(key);
      if (counted == report_.graph.end() || count <= counted->second) continue;
      result_.violations.push_back(
          fmt::format("the solver covers {} programs, but only {} exist (graph.{})", count,
                      counted->second, key));
    }
  }

  // A program that has only a neighbour's operation is covered, but perhaps by the wrong layer.
  void check_fallbacks(Id peak_step) {
    const std::vector<bool>& is_by_fallback = report_.operations->is_by_fallback;
    if (is_by_fallback.empty()) return;
    const Programs& programs = *report_.programs;
    const Variables& variables = *report_.variables();
    std::int64_t computing = 0;
    std::int64_t guessed = 0;
    // By variable: whether the stage uses it, and whether a program that names its operation does.
    std::vector<bool> is_used(variables.size());
    std::vector<bool> is_named(variables.size());
    for (const Id step : steps_) {
      const Id program = programs.steps[step].program;
      const Id work = programs.programs[program].work;
      if (work != no_id && programs.works[work].kind == Work::compute) {
        ++computing;
        guessed += is_by_fallback[program] ? 1 : 0;
      }
      LayeredReport::for_each_use(programs, step, [&](Id variable) {
        is_used[variable] = true;
        if (!is_by_fallback[program]) is_named[variable] = true;
      });
    }
    Bytes live = 0;
    Bytes named = 0;
    std::map<std::string, Bytes> others;
    for (Id id = 0; id < variables.size(); ++id) {
      if (!is_used[id] || !is_live(variables.lifetimes[variables.lifetime[id]], peak_step))
        continue;
      live += variables.bytes[id];
      (is_named[id] ? named : others[variables.names[variables.name[id]]]) += variables.bytes[id];
    }
    set("fallback_compute", percent_error(computing - guessed, computing));
    note("fallback_compute",
         fmt::format("{} of {} compute programs name no operation themselves", guessed, computing));
    set("fallback_peak", percent_error(named, live));
    note("fallback_peak", "largest variables that no named program uses: " + largest_of(others));
  }

  void check_code(const Stage& stage) {
    const Code* code = report_.code.if_present();
    if (code == nullptr) return;
    std::vector estimates(code_kinds, ByTile(report_.target.tiles));
    for (Id tile = 0; tile < report_.target.tiles; ++tile) {
      stage.for_each_item(tile, [&](const GroupMemory::Item& item) {
        if (item.category < code_kinds) estimates[item.category][tile] += item.bytes;
      });
    }
    for (std::size_t kind = 0; kind < code_kinds; ++kind) {
      const auto& reported = code->by_tile[kind];
      if (!reported) continue;
      const ByTile& estimate = estimates[kind];
      const ByTile& actual = *reported;
      set(code_error_metrics[kind], percent_error(total(estimate), total(actual)));
      note(code_error_metrics[kind], fmt::format("the solver finds {} B of the report's {} B",
                                                 total(estimate), total(actual)));
      std::vector<Id> over;
      for (Id tile = 0; tile < actual.size(); ++tile) {
        if (estimate[tile] > actual[tile]) over.push_back(tile);
      }
      if (over.empty()) continue;
      result_.violations.push_back(fmt::format(
          "the solver overestimates {} ({}) on tile {}: {} B, and the report has {} B{}",
          code_kind_names[kind], code->names[kind], over[0], estimate[over[0]], actual[over[0]],
          over.size() > 1 ? fmt::format("; also on {} more tiles", over.size() - 1) : ""));
    }
  }

  void check_bottleneck(const GroupScanner& scanner, Id tile, Peak actual,
                        const TileEstimate& estimate) {
    set("peak_error", percent_error(estimate.bytes, actual.bytes));
    set("worst_tile", tile);
    set("worst_step", actual.step);

    const Variables& variables = *report_.variables();
    std::map<std::string, Bytes> only_report;
    std::map<std::string, Bytes> only_solver;
    for (Id id = 0; id < variables.size(); ++id) {
      if (variables.tile[id] != tile || variables.bytes[id] == 0) continue;
      const Lifetime& lifetime = variables.lifetimes[variables.lifetime[id]];
      const bool in_report = is_live(lifetime, actual.step);
      const bool in_solver = scanner.was_used(id) && is_live(lifetime, estimate.step);
      if (in_report == in_solver) continue;
      (in_report ? only_report : only_solver)[variables.names[variables.name[id]]] +=
          variables.bytes[id];
    }
    std::vector<std::string> lines{
        fmt::format(
            "on tile {} the report has {} B live at step {}, and the solver {} B at step {}", tile,
            actual.bytes, actual.step, estimate.bytes, estimate.step),
        "largest variables that only the report has: " + largest_of(only_report),
        "largest variables that only the solver has: " + largest_of(only_solver)};
    lines.insert(lines.end(), missed_.begin(), missed_.end());
    for (const char* metric : {"peak_error", "worst_tile", "worst_step"}) {
      result_.diagnostics[prefix_ + metric] = lines;
    }
    if (estimate.bytes > actual.bytes) {
      result_.violations.push_back(
          fmt::format("the solver overestimates the bottleneck: {}", fmt::join(lines, "\n")));
    }
  }

  const Report& report_;
  std::string prefix_;
  std::span<const Id> steps_;
  Accuracy& result_;
  std::vector<std::string> missed_;
};

}  // namespace

double percent_error(Bytes estimate, Bytes actual) {
  if (actual == 0) return estimate == 0 ? 0 : 100;
  const auto error = static_cast<double>(std::abs(estimate - actual));
  return std::round(error * 10'000 / static_cast<double>(actual)) / 100;
}

Accuracy check_accuracy(const LayeredReport& layered) {
  layered.require_solver_inputs();
  const Report& report = layered.report;
  if (report.process && (!report.process->run || !report.process->run->allocations)) {
    throw MissingPart(
        "{}: the snapshot lacks the allocator's own counters; record the script with `headroom "
        "run`",
        report.path);
  }
  const auto& works = report.programs->works;
  if (std::none_of(works.begin(), works.end(),
                   [](const Work& work) { return work.kind == Work::compute; })) {
    throw MissingPart("{}: the report has no compute program to measure accuracy on", report.path);
  }
  std::vector<std::vector<Id>> stages{steps_with_a_group(layered.layers->operation_of_step)};
  if (layered.layers->size() > 0) stages.push_back(steps_with_a_group(layered.layers->of_step));
  // An allocation that has neither a line nor a module is known only to have happened.
  if (report.process) {
    std::erase_if(stages.front(), [&](Id step) {
      const Operation& operation =
          report.operations->operations[report.operations->of_program[step]];
      return operation.source.file.empty() && operation.layer.empty();
    });
  }
  // A stage with no step is held against the whole program, all of which it misses.
  std::vector<StepRange> spans;
  spans.reserve(stages.size());
  for (const auto& steps : stages) {
    spans.push_back(steps.empty() ? StepRange{0, step_count(report)}
                                  : StepRange{steps.front(), steps.back() + 1});
  }
  std::vector<std::vector<Peak>> actual;
  if (report.process) {
    // The allocator counts one peak for the whole run, and only the trace can say when that was.
    const Id step = find_tile_peaks(report, {{0, step_count(report)}}).front().front().step;
    actual.assign(spans.size(), {{report.memory().allocated.front(), step}});
  } else if (report.liveness()->recorded.if_present() == nullptr) {
    actual = find_tile_peaks(report, spans);
  } else {
    for (const StepRange span : spans) actual.push_back({recorded_peak(report, span)});
  }

  std::vector<Accuracy> results(stages.size());
  const std::size_t grain = report.variables()->size() > 200'000 ? 1 : stages.size();
  in_parallel(stages.size(), grain, [&](std::size_t first, std::size_t end) {
    for (std::size_t at = first; at < end; ++at) {
      StageCheck(report, at == 0 ? "accuracy." : "accuracy.layers.", stages[at], results[at])
          .run(actual[at]);
    }
  });
  Accuracy& all = results.front();
  if (results.size() > 1) {
    all.metrics.merge(results[1].metrics);
    all.diagnostics.merge(results[1].diagnostics);
    // The layers are part of the whole, so their faults mostly repeat its own.
    if (all.violations.empty()) all.violations = results[1].violations;
  }
  return std::move(all);
}

}  // namespace headroom
