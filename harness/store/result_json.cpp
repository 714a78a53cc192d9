#include "harness/store/result_json.hpp"

#include <algorithm>

#include "harness/store/json_fields.hpp"
#include "harness/store/measured_json.hpp"
#include "harness/store/record_json.hpp"

namespace headroom {
namespace {

void for_each_result_field(auto& result, auto visit) {
  visit("reason", result.verdict.reason);
  visit("notes", result.verdict.notes);
  auto& label = result.label;
  visit("file", label.file.shown);
  visit("absolute_file", label.file.absolute);
  visit("line", label.line);
  visit("description", label.description);
  visit("tags", label.tags);
  visit("parameters", label.parameters);
  visit("is_comparison", label.is_comparison);
  visit("tracked", label.tracked);
  visit("better", label.better);
  auto& attempt = result.attempt;
  visit("session", attempt.session);
  visit("started", attempt.started);
  visit("seconds", attempt.seconds);
  visit("machine", attempt.machine);
  visit("out", attempt.origin.folder);
  visit("out_stamp", attempt.origin.stamp);
  visit("recipe", attempt.inputs.recipe);
  visit("inputs", attempt.inputs.files);
  visit("missing_inputs", attempt.inputs.missing);
  visit("choices", attempt.inputs.choices);
  visit("variables", attempt.inputs.variables);
  visit("installed", attempt.inputs.installed);
  visit("packages", attempt.inputs.packages);
  visit("inputs_are_complete", attempt.inputs.is_complete);
  auto& dependencies = attempt.inputs.dependencies;
  visit("environment", dependencies.environment);
  visit("session_variables", dependencies.session_variables);
  visit("path_states", dependencies.states);
  visit("listings", dependencies.listings);
  visit("output_states", dependencies.outputs);
  visit("command", attempt.command);
  visit("log", attempt.log);
  visit("log_tail", attempt.log_tail);
  visit("report", attempt.report);
  visit("accept_command", result.accept_command);
}

void for_each_other_build_field(auto& other, auto visit) {
  visit("revision", other.revision);
  visit("commit", other.commit);
  visit("problem", other.problem);
  visit("is_new_case", other.is_new_case);
  visit("notes", other.notes);
  visit("loosened", other.loosened);
}

template <typename Enum>
Enum value_named(const Json& value, std::span<const std::string_view> names, const char* what) {
  const auto found = std::ranges::find(names, value.get_ref<const std::string&>());
  if (found == names.end()) throw DecodeError("{} is not {}", to_text(value), what);
  return static_cast<Enum>(found - names.begin());
}

Json finding_json(const Finding& finding) {
  Json object{{"metric", finding.metric},
              {"message", finding.headline()},
              {"kind", Finding::kind_names.at(finding.kind)}};
  FieldWriter{object}("module", finding.module_key);
  if (finding.line > 0) object["line"] = finding.line;
  if (finding.value) object["value"] = json_number(*finding.value);
  if (finding.expected) object["expected"] = json_number(*finding.expected);
  if (!finding.details.empty()) object["details"] = finding.details;
  FieldWriter{object}("side_effect", finding.is_side_effect);
  if (finding.is_excused) object["excused"] = true;
  return object;
}

Finding finding_from(const Json& object) {
  Finding finding{
      value_named<Finding::Kind>(object.at("kind"), Finding::kind_names, "a kind of finding"),
      object.value("metric", ""), object.at("message"), object.value("line", 0),
      object.value("details", std::vector<std::string>())};
  finding.module_key = object.value("module", "");
  if (const std::string start = finding.subject() + " "; finding.message.starts_with(start)) {
    finding.message.erase(0, start.size());
  }
  if (object.contains("value")) finding.value = object["value"].get<double>();
  if (object.contains("expected")) finding.expected = object["expected"].get<double>();
  finding.is_side_effect = object.value("side_effect", false);
  finding.is_excused = object.value("excused", false);
  return finding;
}

}  // namespace

Json result_json(const CaseResult& result) {
  const Verdict& verdict = result.verdict;
  Json object{{"name", result.label.name},
              {"status", status_name(verdict.status)},
              {"metrics", metrics_json(verdict.metrics)},
              {"findings", Json::array()}};
  for (const Finding& finding : verdict.findings)
    object["findings"].push_back(finding_json(finding));
  for_each_result_field(result, FieldWriter{object});
  if (const std::string target = result.target(); !target.empty()) {
    object["compiler"] = result.measured ? result.measured->build.compiler : "none";
    object["target"] = target;
  }
  if (verdict.capacity) object["capacity"] = *verdict.capacity;
  if (!verdict.baseline.empty()) object["baseline"] = metrics_json(verdict.baseline);
  if (result.measured) {
    const std::vector<const MeasuredModule*> by_size = result.measured->by_size();
    for (std::size_t at = 1; at < by_size.size(); ++at) {
      const auto found = verdict.module_baselines.find(by_size[at]->label.key());
      object["other_baselines"][by_size[at]->label.key()] =
          metrics_json(found == verdict.module_baselines.end() ? Metrics() : found->second.metrics);
    }
  }
  if (const auto& other = result.against) {
    for_each_other_build_field(*other, FieldWriter{object["against"]});
    if (other->record) add_record(object["against"], *other->record);
  }
  if (result.measured) add_measured(object, *result.measured, verdict.capacity);
  return object;
}

CaseResult result_from(const Json& object, const std::filesystem::path& file) {
  return reading_results(file, [&] {
    CaseResult result;
    Verdict& verdict = result.verdict;
    result.label.name = object.at("name");
    verdict.status = value_named<Status>(object.at("status"), status_names, "a status");
    for (const Json& finding : object.at("findings"))
      verdict.findings.push_back(finding_from(finding));
    for_each_result_field(result, FieldReader{object});
    if (object.contains("capacity")) verdict.capacity = size_in(object["capacity"]);
    verdict.baseline = object.value("baseline", Metrics());
    for (const auto& [key, metrics] :
         object.value("other_baselines", std::map<std::string, Metrics>()))
      verdict.module_baselines[key].metrics = metrics;
    if (const auto other = object.find("against"); other != object.end()) {
      for_each_other_build_field(result.against.emplace(), FieldReader{*other});
      if (other->contains("metrics")) result.against->record = record_from(*other);
      verdict.allows_gains = true;
    }
    Record record = record_from(object);
    verdict.metrics = record.figures();
    if (!result.label.is_comparison)
      result.measured = measured_from(object, std::move(record), verdict);
    return result;
  });
}

}  // namespace headroom
