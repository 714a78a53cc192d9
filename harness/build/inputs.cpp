#include "harness/build/inputs.hpp"

#include <re2/re2.h>

#include "harness/files/paths.hpp"
#include "harness/text/digest.hpp"
#include "harness/text/json.hpp"
#include "harness/text/wording.hpp"
#include "reports/registry/open_report.hpp"
#include "reports/support/mapped_file.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// Reading a larger file, such as a data set, could take longer than the build.
constexpr std::uintmax_t most_bytes_digested = 16 << 20;
constexpr std::string_view dated_digest = "size and date ";

bool has_script_name(const fs::path& file) {
  const fs::path extension = file.extension();
  return extension == ".py" || extension == ".sh" || extension == ".bash";
}

// A word may be a whole shell script, or --config=FILE.
std::set<std::string> possible_paths(const std::string& word) {
  static const RE2 piece(R"re(([^\s=:,;|&<>()'"]+))re", RE2::Latin1);
  std::set<std::string> paths{word, word.substr(word.find('=') + 1)};
  re2::StringPiece rest(word);
  for (std::string path; RE2::FindAndConsume(&rest, piece, &path);) paths.insert(path);
  return paths;
}

// A file of the project goes by its place in it, so that another checkout can find its own.
std::string stored_path(const fs::path& file, const fs::path& suite_folder) {
  const bool is_installed = file.native().find("-packages/") != std::string::npos;
  const fs::path top =
      suite_folder == "/" ? suite_folder : "/" / *suite_folder.relative_path().begin();
  return is_installed || !is_within(file, top) ? file : file.lexically_relative(suite_folder);
}

Json number_or_null(const auto& number) { return number ? Json(*number) : Json(); }

}  // namespace

// A key that is left out adds nothing, so a new key does not put stored results out of date.
std::string recipe_digest(const Case& source) {
  const Suite& suite = *source.suite;
  Json recipe{
      {"report", {suite.report, suite.debug, suite.select}},
      {"layers", {suite.layers.pattern, suite.layers.first_layer_inputs, suite.layers.order}},
      {"requires", {suite.required_variables, suite.required_programs, source.skip.has_value()}}};
  if (suite.compiler != nullptr) recipe["compiler"] = suite.compiler->name;
  if (!source.target.empty()) recipe["target"] = source.target;
  if (suite.build && suite.build->steps) recipe["steps"] = *suite.build->steps;
  // The allocator acts on its capacity.
  if (!source.target.empty() && suite.compiler->records_process && source.capacity)
    recipe["capacity"] = *source.capacity;
  if (source.modules) {
    recipe["modules"] = Json::array();
    for (const ModuleRule& rule : *source.modules)
      recipe["modules"].push_back({rule.pattern, rule.is_ignored});
  }
  if (const auto& build = suite.build) {
    recipe["build"] = {build->command, build->directory, build->env,
                       build->options, build->profile,   number_or_null(build->timeout),
                       build->runs};
    if (!build->before.empty()) recipe["before"] = build->before;
    if (!build->writes.empty()) recipe["writes"] = build->writes;
  }
  for (const LogMeasure& measure : suite.measures) {
    recipe["measure"].push_back({measure.metric, measure.pattern, measure.skip, measure.reduce});
  }
  if (const auto& given = source.performance) {
    recipe["performance"] = {given->cycles,  given->seconds,
                             given->clock,   number_or_null(given->clock_mhz),
                             given->repeats, number_or_null(given->output_bytes)};
  }
  // The best split depends on the capacity.
  if (const auto& stages = source.stages) {
    recipe["stages"] = {number_or_null(stages->devices), stages->command,
                        stages->layer_operations_only, number_or_null(source.capacity)};
  }
  return content_digest(to_text(recipe));
}

std::string digest_of(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) {
    std::string names;
    for (const fs::path& file : report_files_in(path))
      names += file.lexically_relative(path).string() + '\n';
    return content_digest(names);
  }
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) return "";
  if (size <= most_bytes_digested) return content_digest(first_bytes(path, size));
  return fmt::format("{}{} {}", dated_digest, size,
                     fs::last_write_time(path, error).time_since_epoch().count());
}

FilesBeforeBuild look_at_named_files(const std::vector<std::string>& words,
                                     const fs::path& directory) {
  FilesBeforeBuild before{{}, fs::file_time_type::clock::now()};
  for (const std::string& word : words) {
    for (const std::string& path : possible_paths(word)) {
      std::error_code ignored;
      const fs::path file = directory / path;
      if (fs::is_regular_file(file, ignored)) {
        before.named[file_identity(file)] = {file_stamp(file), digest_of(file)};
      } else if (has_script_name(file)) {
        before.named[file_identity(file)];
      }
    }
  }
  return before;
}

FileDigests files_read_by_build(const FilesBeforeBuild& before, const std::set<fs::path>& sources) {
  FileDigests files;
  for (const auto& [file, state] : before.named) {
    if (state.stamp.empty()) continue;
    const bool is_read = state.stamp == file_stamp(file) || sources.contains(file) ||
                         has_script_name(file) || first_bytes(file, 2) == "#!";
    if (is_read) files[file] = state.digest;
  }
  for (const fs::path& file : sources) {
    std::error_code error;
    if (before.named.contains(file) || !fs::is_regular_file(file, error)) continue;
    const auto written = fs::last_write_time(file, error);
    const bool changed_meanwhile =
        written > before.time && written <= fs::file_time_type::clock::now();
    files[file] = changed_meanwhile ? "changed during the build" : digest_of(file);
  }
  return files;
}

Inputs inputs_of(const Case& source, const FileDigests& files) {
  Inputs inputs{recipe_digest(source), {}};
  const fs::path folder = source.suite->identity.parent_path();
  for (const auto& [file, digest] : files) inputs.files[stored_path(file, folder)] = digest;
  return inputs;
}

std::string InputChecker::why_out_of_date(const Inputs& inputs, const Case& today,
                                          bool from_elsewhere) {
  if (inputs.recipe.empty()) return "";
  const fs::path& suite_file = today.suite->file;
  if (inputs.recipe != recipe_digest(today)) {
    return fmt::format("{} now builds or measures it in another way", shown_path(suite_file));
  }
  const fs::path folder = today.suite->identity.parent_path();
  std::vector<std::string> changed;
  for (const auto& [name, digest] : inputs.files) {
    if (from_elsewhere && (name.starts_with('/') || digest.starts_with(dated_digest))) continue;
    const fs::path file = (folder / name).lexically_normal();
    const auto [now, is_new] = digests_.try_emplace(file);
    if (is_new) now->second = digest_of(file);
    const bool was_made_there = from_elsewhere && now->second.empty() && !has_script_name(file);
    if (now->second != digest && !was_made_there) changed.push_back(shown_path(file));
  }
  if (changed.empty()) return "";
  return fmt::format(
      "{}{} changed since it was built", changed.front(),
      changed.size() == 1 ? " has" : " and " + counted(changed.size() - 1, "other file") + " have");
}

}  // namespace headroom
