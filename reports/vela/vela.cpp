// How a Vela build is made to leave its reports, and how they are found.

#include "reports/vela/vela.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "reports/recorder.hpp"
#include "reports/vela/reader.hpp"

namespace headroom::vela {
namespace fs = std::filesystem;
namespace {

// Vela reads no environment variable, and the build may start it from a script. So a module in its
// own Python adds the flags.
void ask_for_database(const ProfileRequest& request, Invocation& invocation) {
  std::vector<std::string> flags;
  for (const Option& option : invocation.options) {
    const std::string flag = (option.name.starts_with('-') ? "" : "--") + option.name;
    if (option.value != "false")
      flags.push_back(option.value == "true" ? flag : flag + "=" + option.value);
  }
  start_recorder("vela", {{"flags", flags}}, request, invocation);
}

bool is_summary(std::string_view name) { return !network_of(name).empty(); }

std::string_view what_vela_file_it_is(std::string_view name) {
  if (name.ends_with("_vela.tflite") || name.ends_with("_debug.xml") ||
      name.ends_with("_per-layer.csv"))
    return "Vela's files are read together; name their folder, or the NAME_summary_SYSTEM.csv in "
           "it";
  return name.ends_with(".tflite")
             ? "it is a model; compile it with `vela --enable-debug-db`, and name the output folder"
             : "";
}

Candidate summary_at(const fs::path& file, std::string name) {
  return {std::move(name), file, [file](const DebugFile& /*debug*/) { return read_outputs(file); }};
}

std::vector<Candidate> discover_summaries(const fs::path& path) {
  std::vector<Candidate> candidates;
  if (!is_directory(path)) {
    if (is_summary(path.filename().native())) candidates.push_back(summary_at(path, ""));
    return candidates;
  }
  for (const fs::path& file : find_files(path, is_summary)) {
    // Other programs name their files like this too.
    if (starts_as_summary(file))
      candidates.push_back(summary_at(file, network_of(file.filename().native())));
  }
  return candidates;
}

constexpr std::array<std::string_view, 2> vela_signs{"vela", "ethosu"};
constexpr std::array<std::string_view, 1> only_level{"full"};
constexpr std::array<std::string_view, 2> estimates{"code.total", "cycles.total"};

}  // namespace

const Compiler compiler{
    .name = "vela",
    .report_files = "*_summary_*.csv",
    .profile_levels = only_level,
    .why_no_report =
        "Likely causes: the command does not run Vela; or Vela's Python ignores PYTHONPATH, as one "
        "from pipx or in a "
        "container does. Then give Vela --enable-debug-db yourself, and name its output folder as "
        "`report`",
    .first_space = "sram",
    .signs = vela_signs,
    .steady_metrics = estimates,
    .turn_on_profiling = ask_for_database,
    .why_not_a_report = what_vela_file_it_is,
    .discover = discover_summaries,
};

}  // namespace headroom::vela
