#include "harness/store/measured_json.hpp"

#include <algorithm>

#include "harness/judge/stage_summary.hpp"
#include "harness/store/json_fields.hpp"
#include "harness/store/record_json.hpp"
#include "harness/text/strings.hpp"
#include "reports/limits.hpp"

namespace headroom {
namespace {

void for_each_measurement_field(auto& measurements, auto visit) {
  visit("absent", measurements.absent);
  visit("violations", measurements.accuracy.violations);
  visit("diagnostics", measurements.accuracy.diagnostics);
  visit("tiles", measurements.load.allocated);
  visit("overflowed_tiles", measurements.load.overflowed);
  visit("in_use", measurements.load.in_use);
  visit("tiles_per_device", measurements.load.tiles_per_device);
}

void for_each_forecast_field(auto& forecast, auto visit) {
  visit("tile", forecast.tile);
  visit("runtime", forecast.runtime);
  visit("in_and_out", forecast.boundary);
  visit("packing", forecast.packing);
  visit("passed_on", forecast.passed_on);
  visit("categories", forecast.categories);
}

void for_each_doubt_field(auto& doubt, auto visit) {
  visit("kind", doubt.kind);
  visit("message", doubt.message);
  visit("source", doubt.source);
  visit("library", doubt.library);
}

void add_stages(Json& result, const MeasuredStages& stages) {
  const Split& split = stages.split;
  Json& rows = result["stages"] = table_json(stage_summary(split, stages.actual));
  for (std::size_t stage = 0; stage < rows.size(); ++stage)
    for_each_forecast_field(split.stages[stage], FieldWriter{rows[stage]});
  if (split.capacity) result["measured"]["stage_capacity"] = *split.capacity;
  if (split.blame) {
    result["measured"]["blame"] = {{"layer", split.layers[split.blame->layers.first]},
                                   {"alone", split.blame->total()}};
  }
}

// The split gets only the layers that are named: those at the ends of stages, and the one to blame.
MeasuredStages stages_from(const Json& rows, const Json& details) {
  MeasuredStages stages;
  Split& split = stages.split;
  const auto add_layer = [&](const Json& name) {
    split.layers.push_back(name);
    return static_cast<Id>(split.layers.size() - 1);
  };
  for (const Json& row : rows) {
    Forecast& stage = split.stages.emplace_back();
    stage.layers = {add_layer(row.at("first_layer")), add_layer(row.at("last_layer"))};
    for_each_forecast_field(stage, FieldReader{row});
    for (Bytes* part : {&stage.runtime, &stage.boundary, &stage.packing})
      *part = std::clamp(*part, -limits::bytes, limits::bytes);
    stage.estimate = size_in(row.at("forecast")) - stage.total();
    if (rows.front().contains("actual")) stages.actual.push_back(size_in(row.at("actual")));
  }
  if (details.contains("stage_capacity")) split.capacity = size_in(details["stage_capacity"]);
  if (details.contains("blame")) {
    Forecast& blame = split.blame.emplace();
    blame.layers.first = blame.layers.last = add_layer(details["blame"].at("layer"));
    blame.estimate = size_in(details["blame"].at("alone"));
  }
  return stages;
}

// Such a result has no capacity, tiles or invariants of its own, but its metrics and findings show
// what judging needs of them.
void work_out_from_verdict(const Verdict& verdict, MeasuredModule& module) {
  Measurements& measurements = module.measurements;
  TileLoad& load = measurements.load;
  const auto metric = [&](const char* name) {
    return static_cast<Bytes>(verdict.metrics.at(name));
  };
  if (verdict.metrics.contains("memory.max_tile")) load.allocated = {metric("memory.max_tile")};
  if (verdict.metrics.contains("memory.headroom"))
    load.capacity = load.fullest() + metric("memory.headroom");
  if (module.stages) module.stages->split.capacity = load.capacity;
  for (const Finding& finding : verdict.findings) {
    if (finding.kind == Finding::invariant) {
      measurements.accuracy.violations.push_back(
          replaced(finding.message, "breaks an invariant: ", ""));
    } else if (finding.kind != Finding::out_of_memory) {
      if (finding.metric.starts_with("accuracy."))
        measurements.accuracy.diagnostics[finding.metric] = finding.details;
    } else if (module.stages && !module.stages->split.stages.empty()) {
      Split& split = module.stages->split;
      split.blame = std::ranges::max(split.stages, {}, &Forecast::total);
    } else if (load.fullest() <= load.capacity.value_or(limits::bytes)) {
      load.overflowed = {0};
    }
  }
}

void add_module_details(Json& details, const MeasuredModule& module) {
  for_each_measurement_field(module.measurements, FieldWriter{details});
  FieldWriter{details}("former_target", module.former_target);
  if (const auto& reported = module.measurements.load.capacity) details["capacity"] = *reported;
}

MeasuredModule module_from(const Json& result, Record& record, const Json& details) {
  MeasuredModule module{result.value("compiler", "none"),
                        result.value("target", "none"),
                        record.module,
                        {},
                        std::move(record.snapshot),
                        {}};
  for (const auto& [name, value] : record.metrics) {
    if (!is_build_metric(name) && name != "memory.headroom")
      module.measurements.metrics[name] = value;
  }
  TileLoad& load = module.measurements.load;
  for_each_measurement_field(module.measurements, FieldReader{details});
  FieldReader{details}("former_target", module.former_target);
  for (const Bytes bytes : load.allocated) at_most(bytes, limits::bytes, "a tile's size");
  if (details.contains("capacity")) load.capacity = size_in(details["capacity"]);
  return module;
}

}  // namespace

void add_measured(Json& result, const Measured& measured, std::optional<Bytes> capacity) {
  add_record(result, record_of(measured, capacity));
  if (!measured.spread.empty()) result["spread"] = metrics_json(measured.spread);
  if (measured.metrics.contains("build.doubts")) result["doubts"] = Json::array();
  for (const NamedDoubt& doubt : measured.doubts)
    for_each_doubt_field(doubt, FieldWriter{result["doubts"].emplace_back(Json::object())});
  Json details = Json::object();
  FieldWriter{details}("notes", measured.notes);
  if (!measured.modules.empty()) add_module_details(details, measured.main());
  for (const MeasuredModule& other : measured.other_modules())
    add_module_details(details["other_modules"].emplace_back(Json::object()), other);
  result["measured"] = std::move(details);
  if (measured.main().stages) add_stages(result, *measured.main().stages);
}

std::optional<Measured> measured_from(const Json& result, Record record, const Verdict& verdict) {
  const bool is_whole = result.contains("measured");
  if (!is_whole && (verdict.is_broken() || verdict.status == Status::skip)) return std::nullopt;
  const Json details = result.value("measured", Json::object());
  Measured measured;
  measured.spread = result.value("spread", Metrics());
  measured.options = std::move(record.options);
  FieldReader{details}("notes", measured.notes);
  for (const Json& doubt : result.value("doubts", Json::array()))
    for_each_doubt_field(measured.doubts.emplace_back(), FieldReader{doubt});
  for (const auto& [name, value] : record.metrics) {
    if (is_build_metric(name)) measured.metrics[name] = value;
  }
  MeasuredModule module = module_from(result, record, details);
  if (module.compiler == "none") return measured;
  if (result.contains("stages")) module.stages = stages_from(result["stages"], details);
  if (!is_whole) work_out_from_verdict(verdict, module);
  measured.modules.push_back(std::move(module));
  for (std::size_t at = 0; at < record.other_modules.size(); ++at)
    measured.modules.push_back(
        module_from(result, record.other_modules[at], details.at("other_modules").at(at)));
  return measured;
}

}  // namespace headroom
