// The libFuzzer targets. HEADROOM_FUZZ_TARGET chooses one. Bad input must end in an
// Error; any other exception, and anything that a sanitizer sees, is a fault.

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "checks/breakdown/source_names.hpp"
#include "checks/metrics/measure.hpp"
#include "checks/solver/split.hpp"
#include "harness/authoring/import.hpp"
#include "harness/output/page/figures.hpp"
#include "harness/store/baseline.hpp"
#include "harness/suite/suite_file.hpp"
#include "reports/poplar/debug_contexts.hpp"
#include "reports/registry/open_report.hpp"
#include "reports/xla/object_code.hpp"
#include "reports/xla/process.hpp"

namespace headroom {
namespace {

std::filesystem::path as_file(std::string_view bytes, const char* name) {
  static const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("headroom-fuzz-{}", getpid());
  create_directories(folder);
  std::ofstream(folder / name, std::ios::binary) << bytes;
  return folder / name;
}

// Everything that a run or a split does with a report.
void analyse(const std::filesystem::path& file, const char* debug) {
  ReportRequest request{file, nullptr, "", std::nullopt};
  if (debug != nullptr) request.debug = debug;
  const Report report = open_report(request).report;
  const LayeredReport layered(report);
  const Measurements measured = measure(layered);
  const SourceNamer source = source_namer("/");
  report_figures(chart_data(layered, source), measured.load, take_snapshot(layered, source),
                 std::nullopt, {});
  SplitRequest split;
  split.devices = 2;
  split_model(layered, split);
}

void fuzz(std::string_view target, std::string_view bytes) {
  if (target == "suite") {
    const auto file = as_file(bytes, "a.yaml");
    // How it starts chooses among the three readers of YAML.
    if (bytes.starts_with("# Written")) {
      baseline_text(load_baseline(file));
    } else if (bytes.starts_with("---")) {
      import_benchmarks(file, "out", true);
    } else {
      load_suite(file);
    }
  } else if (target == "xla") {
    analyse(as_file(bytes, "a.pb"), nullptr);
  } else if (target == "inductor") {
    analyse(as_file(bytes, "dedicated_log_torch_trace_a.log"), nullptr);
  } else if (target == "snapshot") {
    analyse(as_file(bytes, "a.pickle"), nullptr);
  } else if (target == "record") {
    const std::filesystem::path file = as_file(bytes, "process-1.record");
    if (bytes.starts_with("Process\tjax\t")) return void(xla::read_process(file.parent_path()));
    analyse(file, nullptr);
  } else if (target == "vela") {
    // An input is the three files, one after another.
    std::filesystem::path file;
    for (const char* name : {"m_vela.tflite", "m_debug.xml", "m_summary_a.csv"}) {
      constexpr std::string_view between = "NEXT FILE";
      const std::string_view part = bytes.substr(0, bytes.find(between));
      file = as_file(part, name);
      bytes.remove_prefix(std::min(bytes.size(), part.size() + between.size()));
    }
    analyse(file, nullptr);
  } else if (target == "elf") {
    xla::ObjectCode code;
    xla::add_object_file(std::string(bytes), code);
  } else if (target == "profile") {
    analyse(as_file(bytes, "profile.pop"), std::getenv("HEADROOM_FUZZ_DEBUG_FILE"));
  } else {
    const poplar::DebugContexts contexts(as_file(bytes, "debug.cbor"));
    for (Id context = 0; context < contexts.size(); ++context) contexts.read(context);
  }
}

}  // namespace
}  // namespace headroom

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const target = std::getenv("HEADROOM_FUZZ_TARGET");
  try {
    headroom::fuzz(target == nullptr ? "suite" : target, {data, size});
  } catch (const headroom::Error&) {
    return 0;
  }
  return 0;
}
