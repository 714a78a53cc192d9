#include "harness/measure/measure_build.hpp"

#include "checks/breakdown/source_names.hpp"
#include "checks/breakdown/tallies.hpp"
#include "checks/solver/footprints.hpp"
#include "harness/build/log_metrics.hpp"
#include "harness/files/paths.hpp"
#include "harness/measure/chart_data.hpp"
#include "harness/measure/held_modules.hpp"
#include "harness/measure/performance.hpp"
#include "harness/measure/recompiles.hpp"
#include "harness/measure/stages.hpp"
#include "reports/registry/compilers.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// Totals cost next to nothing, and a history or a later expectation can use them, so they are
// always taken. The accuracy checks run the solver, and the counts of work read every instruction
// and a second dump, so those wait to be asked for.
Measurements measure_needed(const LayeredReport& layered, const Case& source) {
  std::vector<std::string> left_out;
  for (const char* group : {"accuracy.", "collectives.", "work."}) {
    // A script's counts are made while it runs.
    if (!source.uses_metric(group) && !layered.report.process) left_out.emplace_back(group);
  }
  if (!source.uses_metric("code.") && layered.report.code.if_readable() == nullptr)
    left_out.emplace_back("code.");
  Measurements measurements = measure(layered, [&](const std::string& name) {
    return std::ranges::none_of(left_out,
                                [&](const std::string& group) { return name.starts_with(group); });
  });
  for (const std::string& group : left_out)
    measurements.absent[group] = "the case did not ask for it when it was built; run it again";
  add_empty_members(measurements.metrics, source.metrics_used());
  return measurements;
}

std::set<fs::path> source_files_of(const Report& report, const Artifacts& artifacts) {
  const Operations* operations = report.operations.if_present();
  if (operations == nullptr) return {};
  std::set<std::string> names(operations->source_files.begin(), operations->source_files.end());
  for (const Operation& operation : operations->operations) names.insert(operation.source.file);
  for (const VariableOrigin& origin : operations->origins) names.insert(origin.source.file);
  names.erase("");
  std::set<fs::path> files;
  for (const std::string& name : names) files.insert(file_identity(artifacts.directory / name));
  return files;
}

// A stored report is all that its result rests on.
FileDigests digest_stored_report(const ReportRequest& request, const OpenedReport& opened) {
  std::vector<fs::path> paths = opened.files;
  for (const FoundReport& found : opened.found) paths.push_back(found.file);
  paths.push_back(request.path);
  if (request.debug) paths.push_back(*request.debug);
  FileDigests files;
  for (const fs::path& path : paths) files[file_identity(path)] = digest_of(path);
  return files;
}

void explain_module(const LayeredReport& layered, const Artifacts& artifacts, const Case& source,
                    MeasuredBuild& result) {
  MeasuredModule& module = result.measured.modules.back();
  std::vector<std::string>& notes = result.measured.notes;
  const SourceNamer namer = source_namer(artifacts.directory);
  module.snapshot = take_snapshot(layered, namer);
  module.snapshot.kernel_code = kernel_code_by_layer(layered);
  module.snapshot.tallies = take_tallies(
      layered, {namer, [&](std::string_view name) { return readable_name(module.compiler, name); },
                [&](std::string_view start) { return source.uses_metric(start); }});
  if (result.measured.modules.size() > 1)
    return result.charts["other_modules"].push_back(chart_data(layered, namer));
  result.charts = chart_data(layered, namer);
  if (source.stages) return forecast_stages(layered, source, module, notes);
  if (!source.uses_metric("accuracy.layers.") || !layered.has_solver_inputs()) return;
  for (const std::string& warning : layered.layers->warnings)
    notes.push_back("warning: " + warning);
}

void measure_module(const HeldModule& held, const LayeredReport& layered, const Case& source,
                    Measured& measured) {
  const Report& report = held.report;
  if (!source.target.empty() && report.target.name != source.target) {
    throw BuildFailure("the build compiled {} for {} by itself, and not for the `target` {}",
                       report.name, report.target.name, source.target);
  }
  measured.modules.push_back({report.compiler,
                              report.target.name,
                              held.label,
                              measure_needed(layered, source),
                              {},
                              {},
                              report.target.former_name});
  std::vector<std::string> notes = report.notes;
  for (const std::string& warning : report.warnings) notes.push_back("warning: " + warning);
  for (const std::string& warning : measured.modules.back().measurements.warnings)
    notes.push_back("warning: " + warning);
  for (std::string& note : notes) {
    if (std::ranges::count(measured.notes, note) == 0) measured.notes.push_back(std::move(note));
  }
}

void add_script_run(const ScriptRun& run, const SourceNamer& namer, Measured& measured) {
  const std::string line = namer(run.ending_source);
  measured.notes.push_back(run.ending + (line.empty() ? "" : "   " + line));
  for (const Doubt& doubt : run.doubts) measured.doubts.push_back(NamedDoubt::of(doubt, namer));
  measured.metrics["build.doubts"] = static_cast<double>(measured.doubts.size());
}

// Returns the report's clock.
std::optional<double> measure_report(const Artifacts& artifacts, const Case& source,
                                     bool is_explained, MeasuredBuild& result) {
  const OpenedReport opened = open_built_report(artifacts, "the build");
  HeldModules held = hold_modules(opened, source, source_namer(artifacts.directory));
  Measured& measured = result.measured;
  measured.notes = std::move(held.notes);
  for (const FoundReport& found : opened.found) result.modules_found.push_back(found.name);
  std::set<fs::path> source_files;
  for (const HeldModule& each : held.modules) {
    const LayeredReport layered(each.report, source.suite->layers);
    measure_module(each, layered, source, measured);
    if (const auto& process = each.report.process; process && process->run) {
      add_script_run(*process->run, source_namer(artifacts.directory), measured);
      held.compiles = tally_compiles(process->run->compiles, source_namer(artifacts.directory));
    }
    if (!is_explained) continue;
    explain_module(layered, artifacts, source, result);
    if (artifacts.outcome) source_files.merge(source_files_of(each.report, artifacts));
  }
  if (artifacts.outcome) {
    measured.metrics["build.compiles"] = 0;
    for (const Tally& row : held.compiles) measured.metrics["build.compiles"] += row.count;
    if (source.uses_metric("build.compiles"))
      measured.modules.front().snapshot.tallies["compiles"] = std::move(held.compiles);
  }
  if (is_explained) {
    result.files = artifacts.outcome ? files_read_by_build(artifacts.files, source_files)
                                     : digest_stored_report(*artifacts.report, opened);
  }
  return held.modules.front().report.target.clock_mhz;
}

}  // namespace

void require_success(const Artifacts& artifacts, const std::string& what) {
  const std::optional<Outcome>& outcome = artifacts.outcome;
  if (!outcome || outcome->succeeded()) return;
  if (outcome->ending == Outcome::timed_out) throw BuildTimeout("{} {}", what, describe(*outcome));
  throw BuildFailure("{} {}", what, describe(*outcome));
}

OpenedReport open_built_report(const Artifacts& artifacts, const std::string& what) {
  const ReportRequest& request = *artifacts.report;
  if (const auto& outcome = artifacts.outcome; outcome && !outcome->succeeded()) {
    try {
      const bool has_ended = outcome->ending == Outcome::exited && outcome->why_log_is_cut.empty();
      OpenedReport opened = has_ended ? open_report(request) : OpenedReport();
      if (opened.report.is_refused) return opened;
    } catch (const InputError&) {
      // The build's own failure says more.
    }
    require_success(artifacts, what);
  }
  try {
    return open_report(request);
  } catch (const NoReport&) {
    if (!artifacts.outcome) throw;
    const std::string where =
        request.is_wanted
            ? fmt::format(" at {}; one that was there before does not count", request.path.string())
            : "";
    BuildFailure failure("{} exited with status 0 but wrote no report{}", what, where);
    if (request.compiler != nullptr) failure.advice = request.compiler->why_no_report;
    throw BuildFailure(failure);
  }
}

MeasuredBuild measure_build(const Artifacts& artifacts, const Case& source,
                            const Settings& inherited, bool is_explained) {
  MeasuredBuild result;
  Measured& measured = result.measured;
  measured.options = artifacts.shown_options;
  std::optional<double> clock_mhz;
  if (artifacts.report) {
    clock_mhz = measure_report(artifacts, source, is_explained, result);
  } else {
    require_success(artifacts, "the build");
    result.files = files_read_by_build(artifacts.files, {});
  }
  measured.notes.insert(measured.notes.end(), artifacts.notes.begin(), artifacts.notes.end());
  if (artifacts.outcome) {
    try {
      measured.metrics.merge(measure_log(artifacts.log, source.suite->measures,
                                         [&] { return Secrets::in_output_of(source, inherited); }));
    } catch (const InputError& error) {
      throw BuildFailure("{}", error.what());
    }
    measured.metrics["build.seconds"] = artifacts.outcome->seconds;
    measured.metrics["build.max_rss"] = static_cast<double>(artifacts.outcome->max_rss);
  }
  if (source.performance) add_performance(*source.performance, clock_mhz, measured);
  return result;
}

}  // namespace headroom
