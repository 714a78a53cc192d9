// How a build with torch.compile is made to leave a trace, and how its reports are found there.

#include "reports/inductor/inductor.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "reports/inductor/attribution.hpp"
#include "reports/inductor/replay.hpp"
#include "reports/limits.hpp"
#include "reports/recorder.hpp"
#include "reports/support/mapped_file.hpp"

namespace headroom::inductor {
namespace fs = std::filesystem;
namespace {

void ask_for_trace(const ProfileRequest& request, Invocation& invocation) {
  Settings& environment = invocation.environment;
  environment["TORCH_TRACE"] = request.folder.string();
  environment["INDUCTOR_PROVENANCE"] = "1";
  // A graph from these caches comes without its types. The cache of built kernels stays on.
  for (const char* cache :
       {"FX_GRAPH_CACHE", "FX_GRAPH_REMOTE_CACHE", "AUTOGRAD_CACHE", "AUTOGRAD_REMOTE_CACHE"})
    environment[std::string("TORCHINDUCTOR_") + cache] = "0";
  start_recorder("inductor", {{"options", options_by_name(invocation)}}, request, invocation);
}

bool is_trace(std::string_view name) {
  return name.starts_with("dedicated_log_torch_trace_") && name.ends_with(".log");
}

bool claims_trace(const fs::path& file) {
  static const RE2 record(R"(^V\d{4} [\d:.]+ \d+ \S*torch/\S+\] \{")", RE2::Latin1);
  return is_trace(file.filename().native()) || RE2::PartialMatch(first_bytes(file, 1024), record);
}

// Dynamo names what follows a graph break after the break's line.
std::string without_line_numbers(std::string_view function) {
  static const RE2 line(R"(_at_\d+)", RE2::Latin1);
  std::string name(function);
  if (name.starts_with("torch_dynamo_resume_in_")) RE2::GlobalReplace(&name, line, "");
  return name;
}

Report make_report(const fs::path& file, const Trace& trace, const Compilation& compilation,
                   const Activities& breaks) {
  Report report;
  report.compiler = "inductor";
  report.path = file.string();
  report.name = without_line_numbers(compilation.function);
  report.recompile = compilation.recompile;
  // Our Python module writes this, since older traces name no version.
  report.compiler_version = trace.version.empty()
                                ? first_bytes(folder_of(file) / "compiler-version", 200)
                                : trace.version;
  try {
    decoding(file, [&] { add_execution(compilation, replay(compilation), report); });
  } catch (const UnknownMemory& error) {
    throw InputError("{}: the memory of {} is unknown: {}", file.string(), report.name,
                     error.what());
  }
  report.warnings.emplace_back(
      "the figures are for one call of one compiled graph, so they leave out the optimiser and "
      "repeated calls of a block; `compiler: torch` measures a whole step");
  report.graph["breaks"] = std::ssize(breaks.list);
  report.left_out = Lazy(breaks);
  if (!breaks.list.empty()) {
    const SourceLine& first = breaks.list.front().source;
    report.warnings.push_back(
        fmt::format("the figures are one graph's, and leave out what runs around {} graph "
                    "break(s); the first is at {}:{}",
                    breaks.list.size(), fs::path(first.file).filename().string(), first.line));
  }
  if (compilation.is_for_training && !compilation.backward)
    report.notes.push_back(
        fmt::format("{} saves tensors for a backward pass that the build never ran", report.name));
  return report;
}

std::vector<Candidate> discover_compilations(const fs::path& path) {
  const bool is_folder = is_directory(path);
  if (!is_folder && !claims_trace(path)) return {};
  std::vector<std::pair<fs::path, std::shared_ptr<const Trace>>> traces;
  // Each process has a trace, and a break in any of them is one of the build's.
  const auto breaks = std::make_shared<Activities>();
  for (const fs::path& file : is_folder ? find_files(path, is_trace) : std::vector{path}) {
    const MappedFile mapped(file, limits::trace_file_bytes);
    traces.emplace_back(
        file, std::make_shared<Trace>(decoding(file, [&] { return parse_trace(mapped.bytes()); })));
    std::ranges::copy(traces.back().second->breaks, std::back_inserter(breaks->list));
  }
  std::vector<Candidate> candidates;
  for (const auto& [log, parsed] : traces) {
    for (const Compilation& each : parsed->compilations) {
      const Lazy<Report> report([file = log, trace = parsed, &each, breaks] {
        return make_report(file, *trace, each, *breaks);
      });
      candidates.push_back({.name = without_line_numbers(each.function),
                            .file = log,
                            .read = [report](const DebugFile& /*debug*/) { return *report; },
                            .alias = each.function});
    }
  }
  if (candidates.empty() && !breaks->list.empty()) {
    const Activity& first = breaks->list.front();
    throw InputError("{}: no graph was compiled, because of a graph break at {}:{}: {}",
                     path.string(), first.source.file, first.source.line, first.reason);
  }
  if (candidates.empty() && !is_folder)
    throw NoReport("{}: nothing was compiled. {}", path.string(), compiler.why_no_report);
  return candidates;
}

constexpr std::array<std::string_view, 1> trace_levels{"full"};

}  // namespace

const Compiler compiler{
    .name = "inductor",
    .report_files = "dedicated_log_torch_trace_*.log",
    .profile_levels = trace_levels,
    .why_no_report =
        "Likely causes: the script never calls what torch.compile returned; it uses another "
        "backend than "
        "Inductor, or torch.export; or TORCHDYNAMO_DISABLE is set",
    .turn_on_profiling = ask_for_trace,
    .without_counters = without_line_numbers,
    .discover = discover_compilations,
};

}  // namespace headroom::inductor
