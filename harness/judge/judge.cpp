#include "harness/judge/judge.hpp"

#include <algorithm>

#include "harness/judge/causes.hpp"
#include "harness/judge/fit.hpp"
#include "harness/judge/limits.hpp"
#include "harness/judge/pairing.hpp"
#include "harness/judge/stage_summary.hpp"
#include "harness/judge/status.hpp"
#include "harness/measure/held_modules.hpp"
#include "harness/text/strings.hpp"
#include "harness/text/wording.hpp"

namespace headroom {
namespace {

// A module beside its baseline. The first also has the build's own metrics, on both sides.
struct JudgedModule {
  const MeasuredModule& module;
  const Record* record = nullptr;
  std::string key;  // Empty where the case holds only this one.
  Metrics metrics;
  Metrics baseline{};
};

class Judge {
 public:
  Judge(const Measured& measured, const Case& source, const Record* reference)
      : measured_(measured),
        source_(source),
        reference_(reference),
        pairing_(pair_modules(measured, source, reference)) {
    add_module(measured.main(), measured.all_metrics(source.capacity));
    for (const MeasuredModule& other : measured.other_modules())
      add_module(other, other.measurements.metrics_at(source.capacity));
  }

  Verdict run() {
    verdict_.capacity = source_.capacity;
    verdict_.notes = measured_.notes;
    for (const JudgedModule& each : modules_) check_fit(each);
    std::ranges::move(pairing_.findings, std::back_inserter(verdict_.findings));
    std::ranges::move(pairing_.notes, std::back_inserter(verdict_.notes));
    check_named_modules();
    for (const JudgedModule& each : modules_) {
      const std::vector<Expectation> expectations = expectations_of(each);
      for (const Expectation& expectation : expectations) check(expectation, each);
      check_invariants(expectations, each);
    }
    for (const JudgedModule& each : modules_) check_work_left_out(each);
    if (const auto& stages = measured_.main().stages) show_stages(*stages);
    if (reference_ != nullptr) note_what_else_differs();
    if (source_.all_expectations().empty())
      verdict_.notes.emplace_back("this case expects nothing");
    settle_status(source_.xfail, verdict_);
    explain_findings(verdict_.findings,
                     [&](const Finding& finding) { return evidence_of(finding); });
    keep_figures();
    return std::move(verdict_);
  }

 private:
  void add_module(const MeasuredModule& module, Metrics metrics) {
    const bool is_first = modules_.empty();
    JudgedModule& added = modules_.emplace_back(
        JudgedModule{module, pairing_.records[modules_.size()],
                     measured_.modules.size() > 1 ? module.label.key() : "", std::move(metrics)});
    if (added.record != nullptr) added.baseline = added.record->metrics;
    std::erase_if(added.baseline, [](const auto& entry) { return is_build_metric(entry.first); });
    if (is_first && reference_ != nullptr) {
      for (const auto& [name, value] : reference_->metrics) {
        if (is_build_metric(name)) added.baseline[name] = value;
      }
    }
    const std::vector<std::string> used = source_.metrics_used();
    add_empty_members(added.metrics, used);
    if (reference_ != nullptr && !reference_->is_partial) add_empty_members(added.baseline, used);
  }

  bool is_first(const JudgedModule& each) const { return &each == modules_.data(); }

  std::vector<Expectation> expectations_of(const JudgedModule& each) const {
    std::vector<Expectation> expectations = expectations_for(source_, each.module.label);
    std::erase_if(expectations, [&](const Expectation& expectation) {
      return !is_first(each) &&
             (is_build_metric(expectation.metric) || expectation.metric.starts_with("stages."));
    });
    return expectations;
  }

  void add(Finding finding, const JudgedModule& about) {
    if (!is_build_metric(finding.metric)) finding.module_key = about.key;
    const auto& diagnostics = about.module.measurements.accuracy.diagnostics;
    if (finding.details.empty() && finding.expected && diagnostics.contains(finding.metric))
      finding.details = diagnostics.at(finding.metric);
    verdict_.findings.push_back(std::move(finding));
  }

  // A model is split because it does not fit as a whole. What must fit then is each stage.
  void check_fit(const JudgedModule& each) {
    const auto& stages = each.module.stages;
    const std::string misfit =
        stages ? describe_misfit(stages->split, stages->actual)
               : describe_overflow(each.module.measurements.load, source_.capacity);
    if (!misfit.empty())
      add({Finding::out_of_memory, each.module.measurements.fitting_metric(), misfit, source_.line},
          each);
    for (const auto& [metric, capacity] : source_.other_capacities) {
      if (!each.metrics.contains(metric)) {
        add({Finding::error, metric,
             "has a capacity, and is not available: " + why_absent(metric, each), capacity.line},
            each);
      } else if (const double needed = each.metrics.at(metric); needed > capacity.value) {
        const TileLoad load{{static_cast<Bytes>(needed)}, {}, static_cast<Bytes>(capacity.value)};
        add({Finding::out_of_memory, metric, describe_overflow(load, std::nullopt), capacity.line},
            each);
      }
    }
  }

  void check_named_modules() {
    if (!source_.modules) return;
    std::vector<std::string> keys;
    keys.reserve(modules_.size());
    for (const JudgedModule& each : modules_) keys.push_back(each.module.label.key());
    for (const ModuleRule& rule : *source_.modules) {
      const auto is_named = [&](const JudgedModule& each) {
        return applies_to(rule, each.module.label);
      };
      if (is_ignored(source_, {rule.pattern, "", ""}) || std::ranges::any_of(modules_, is_named))
        continue;
      verdict_.findings.push_back(
          {Finding::budget, "",
           fmt::format("`modules` names {}, and the build has no such module{}", rule.pattern,
                       suggestion(rule.pattern, keys)),
           rule.line});
    }
  }

  void show_stages(const MeasuredStages& stages) {
    const std::vector<std::string> lines = table_lines(stage_summary(stages.split, stages.actual));
    verdict_.notes.insert(verdict_.notes.end(), lines.begin(), lines.end());
    for (Finding& finding : verdict_.findings) {
      if (finding.metric.starts_with("stages.")) finding.details = lines;
    }
  }

  std::string why_absent(const std::string& metric, const JudgedModule& each) const {
    const bool is_timed = source_.performance && !source_.performance->seconds.empty();
    if (is_timed && metric.starts_with("perf."))
      return "the run is timed in seconds, not in cycles";
    std::vector<std::string> names;
    for (const auto& [name, value] : each.metrics) {
      if (metric.starts_with("memory.category.")) names.push_back(name);
    }
    const std::string near = nearest(metric, names);
    return each.module.measurements.why_absent(metric) +
           (near.empty() ? "" : fmt::format("; did you mean '{}'?", near));
  }

  void check(const Expectation& expectation, const JudgedModule& each) {
    const std::string& metric = expectation.metric;
    if (!each.metrics.contains(metric))
      return add({Finding::error, metric, "is not available: " + why_absent(metric, each),
                  expectation.line},
                 each);
    const double value = each.metrics.at(metric);
    for (Finding& finding : check_budgets(expectation, value)) add(std::move(finding), each);
    // That the module is new has been said.
    const bool is_new = reference_ != nullptr && each.record == nullptr && !is_build_metric(metric);
    if (!expectation.within || is_new) return;
    if (!each.baseline.contains(metric)) {
      return add(
          {Finding::no_baseline,
           metric,
           fmt::format("{}, and there is no baseline for {}; accept this result to record one",
                       format_value(value, unit_of(metric)), each.module.target),
           expectation.within->line,
           {},
           value},
          each);
    }
    const double old =
        each.baseline.at(metric) + (metric == "build.compiles" ? pairing_.compiles_of_small : 0);
    if (auto finding = check_within(expectation, value, old, source_.suite->better(metric),
                                    reference_->origin))
      add(std::move(*finding), each);
  }

  // Memory and cycles fall when work leaves the compiler. That must not pass, or read as a gain,
  // in a file that never thought of it.
  void check_work_left_out(const JudgedModule& each) {
    const std::vector<Expectation> all = source_.all_expectations();
    if (std::ranges::none_of(all, [](const Expectation& one) { return one.within.has_value(); }))
      return;
    for (const std::string_view name : left_out_metrics) {
      const std::string metric(name);
      if (!each.metrics.contains(metric) || !each.baseline.contains(metric) ||
          each.metrics.at(metric) <= each.baseline.at(metric))
        continue;
      std::vector<Finding>& findings = verdict_.findings;
      const bool had_gains = std::erase_if(findings, [](const Finding& one) {
                               return one.kind == Finding::improved;
                             }) > 0;
      if (had_gains)
        verdict_.notes.push_back(fmt::format(
            "figures that fell are no gain, since they leave out the work that {} counts", metric));
      const bool is_allowed = std::ranges::count(all, metric, &Expectation::metric) > 0;
      if (std::ranges::count(findings, metric, &Finding::metric) > 0 || (is_allowed && !had_gains))
        continue;
      check({metric, source_.line, {}, {}, {}, {{{}, source_.line}}}, each);
    }
  }

  void check_invariants(const std::vector<Expectation>& expectations, const JudgedModule& each) {
    const auto first = std::ranges::find_if(expectations, [](const Expectation& expectation) {
      return expectation.metric.starts_with("accuracy.");
    });
    if (first == expectations.end()) return;
    for (const std::string& violation : each.module.measurements.accuracy.violations) {
      std::vector<std::string> lines = split_at(violation, '\n');
      add({Finding::invariant,
           first->metric,
           "breaks an invariant: " + lines.front(),
           first->line,
           {lines.begin() + 1, lines.end()}},
          each);
    }
  }

  Evidence evidence_of(const Finding& finding) const {
    const auto found = std::ranges::find(modules_, finding.module_key, &JudgedModule::key);
    const JudgedModule& each = found == modules_.end() ? modules_.front() : *found;
    Evidence evidence{each.module.compiler, {each.metrics, each.module.snapshot}, std::nullopt};
    if (const Record* record = is_build_metric(finding.metric) ? reference_ : each.record)
      evidence.then.emplace(Observation{each.baseline, record->snapshot});
    return evidence;
  }

  void keep_figures() {
    for (JudgedModule& each : modules_) {
      ModuleBaseline kept{std::move(each.baseline), {}};
      if (each.record != nullptr)
        kept.curve = {{}, {}, each.record->snapshot.curve, each.record->snapshot.steps};
      if (!is_first(each)) {
        verdict_.other_baselines[each.key] = std::move(kept);
        continue;
      }
      verdict_.metrics = std::move(each.metrics);
      verdict_.baseline = std::move(kept.metrics);
      verdict_.baseline_curve = std::move(kept.curve);
    }
  }

  void note_what_else_differs() {
    const auto note = [&](std::string_view what, const std::string& now, const std::string& then) {
      if (now == then) return;
      verdict_.notes.push_back(
          fmt::format("{} differs from the baseline's: {}, was {}", what, now, then));
    };
    if (!measured_.main().label.compiler_version.empty() &&
        !reference_->module.compiler_version.empty()) {
      note("the compiler version", measured_.main().label.compiler_version,
           reference_->module.compiler_version);
    }
    if (!measured_.main().label.instrumentation.empty() &&
        !reference_->module.instrumentation.empty()) {
      note("the instrumentation", measured_.main().label.instrumentation,
           reference_->module.instrumentation);
    }
    if (reference_->is_partial) {
      const auto is_change = [](const Finding& each) {
        return each.kind == Finding::baseline || each.kind == Finding::improved;
      };
      if (!measured_.modules.empty() && std::ranges::any_of(verdict_.findings, is_change))
        verdict_.notes.emplace_back(
            "the baseline's details are missing, so tables show what there is now, and not what "
            "changed");
      return;
    }
    Settings either = measured_.options;
    either.insert(reference_->options.begin(), reference_->options.end());
    for (const auto& [name, unused] : either) {
      const auto value_in = [&key = name](const Settings& options) {
        return options.contains(key) ? options.at(key) : "not set";
      };
      note("the option " + name, value_in(measured_.options), value_in(reference_->options));
    }
  }

  const Measured& measured_;
  const Case& source_;
  const Record* reference_;
  Pairing pairing_;
  std::vector<JudgedModule> modules_;
  Verdict verdict_;
};

}  // namespace

Verdict judge(const Measured& measured, const Case& source, const Record* reference) {
  return Judge(measured, source, reference).run();
}

}  // namespace headroom
