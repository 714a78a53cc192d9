#include "checks/metrics/metric_table.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "reports/process.hpp"

namespace headroom {
namespace {

using enum Unit;
using enum Direction;

constexpr std::string_view accuracy_prefix = "accuracy.";
constexpr std::string_view layers_prefix = "accuracy.layers.";

// clang-format off
constexpr auto collective_kinds = std::to_array<std::string_view>({
    "all_gather", "all_reduce", "reduce_scatter", "all_to_all", "collective_permute", "collective_broadcast", "recv",
    "broadcast", "reduce", "gather"});
constexpr auto operand_types = std::to_array<std::string_view>({
    "f32", "bf16", "f16", "f64", "f8e4m3fn", "f8e5m2", "f8e4m3", "f8e3m4", "f8e4m3fnuz", "f8e5m2fnuz", "f8e4m3b11fnuz",
    "f8e8m0fnu", "f4e2m1fn", "c64", "c128", "pred", "s1", "s2", "s4", "s8", "s16", "s32", "s64", "u1", "u2", "u4", "u8",
    "u16", "u32", "u64"});

constexpr std::array before_twins = std::to_array<MetricInfo>({
    {"memory.allocated", bytes, lower, "All memory, including gaps: every tile (Poplar), one device's buffer allocations (XLA), the peak (Inductor), the peak of torch.cuda.memory_allocated() (PyTorch), or SRAM (Vela)"},
    {"memory.requested", bytes, lower, "The peak before the allocator rounds sizes up (PyTorch)"},
    {"memory.reserved", bytes, lower, "The peak that the allocator took from the device, with its cache of free segments (PyTorch)"},
    {"memory.process", bytes, lower, "The most that the process holds on one device and cannot give back. It decides the fit (PyTorch)"},
    {"memory.role.NAME", bytes, lower, "That peak by parameter, gradient, optimizer, activation, temporary and other. They add up to it", false, "", role_names},
    {"memory.growth", bytes, lower, "Bytes that each further step leaves behind (PyTorch)"},
    {"memory.used", bytes, lower, "All tiles, excluding gaps (Poplar)"},
    {"memory.max_tile", bytes, lower, "The fullest tile, including gaps; for all but Poplar, a device is one tile"},
    {"memory.headroom", bytes, higher, "A tile's capacity minus the fullest tile, or minus memory.process"},
    {"memory.always_live", bytes, lower, "Always-live variables on all tiles; for XLA, every allocation but temp"},
    {"memory.peak_live", bytes, lower, "Always-live bytes plus the busiest step, on the fullest device"},
    {"memory.peak_step", count, identity, "The first step at which that peak is reached"},
    {"memory.category.NAME", bytes, lower, "One of the report's categories; each compiler's page lists them"},
    {"memory.region.NAME", bytes, lower, "One region on all tiles, excluding gaps: interleaved, non_interleaved, overflowed (Poplar)"},
    {"memory.space.NAME", bytes, lower, "Bytes allocated in another memory space than the one that limits the model; host, which for PyTorch is what is offloaded, a TPU's vmem, and Vela's flash and dram"},
    {"memory.padding", bytes, lower, "Bytes at the peak that layouts add to their shapes (XLA), or the allocator to its requests (PyTorch)"},
    {"memory.aliased", bytes, higher, "Output bytes that reuse a donated parameter (XLA)"},
    {"code.total", bytes, lower, "Vertex, exchange and control code (Poplar); the object files' executable sections (XLA); the command streams (Vela)"},
    {"code.kernel", bytes, lower, "Vertex code (Poplar); the object files' functions (XLA)"},
    {"code.exchange", bytes, lower, "Internal, host and global exchange code (Poplar)"},
    {"code.control", bytes, lower, "Control code (Poplar)"},
    {"graph.compute_sets", count, lower, "Compute sets (Poplar)"},
    {"graph.vertices", count, lower, "Vertices (Poplar)"},
    {"graph.edges", count, lower, "Edges (Poplar)"},
    {"graph.exchanges", count, lower, "Internal and global exchanges (Poplar)"},
    {"graph.kernels", count, lower, "Scheduled instructions that compute (XLA); calls of kernels and libraries (Inductor); launches in one steady step (PyTorch); operators on the NPU (Vela)"},
    {"graph.copies", count, lower, "Scheduled copies (XLA)"},
    {"graph.collectives", count, lower, "Scheduled collectives, sends and receives (XLA)"},
    {"graph.variables", count, lower, "Lowered variables (Poplar); buffers (the others)"},
    {"graph.steps", count, lower, "Program steps; a loop's body counts once"},
    {"graph.breaks", count, lower, "Places in the whole build where torch.compile gave up and ran eager code (PyTorch, Inductor)"},
    {"graph.fallbacks", count, lower, "Operators that are left to the CPU (Vela)"},
    {"collectives.calls", count, lower, "Collectives that one device executes in one run, with loops multiplied out (XLA); NCCL's calls in one steady step (PyTorch)"},
    {"collectives.bytes", bytes, lower, "The bytes of their results"},
    {"collectives.bytes.KIND", bytes, lower, "The same for one kind, such as all_gather, all_reduce or reduce_scatter", false, "", collective_kinds},
    {"work.flops", flops, lower, "FLOPs of the matrix products and convolutions that one device executes in one run"},
    {"work.flops.TYPE", flops, lower, "The same for one operand type as the user wrote it, such as f32 or bf16", false, "", operand_types},
    {"work.upcasts", count, lower, "Arrays that the user's program converts to a wider floating-point type in one run (XLA)"},
    {"work.syncs", count, lower, "Waits of the host for the device in one steady step (PyTorch)"},
    {"cycles.total", count, lower, "Execution cycles of all profiled runs (Poplar); the estimate for one inference (Vela)", true},
    {"cycles.runs", count, identity, "Profiled runs (Poplar)"},
    {"cycles.compute", count, lower, "Cycles spent computing, summed over tiles (Poplar); the NPU's own (Vela)", true},
    {"cycles.exchange", count, lower, "Cycles in internal and inter-IPU exchange, summed over tiles (Poplar)", true},
    {"cycles.host", count, lower, "Cycles in host copies, summed over tiles (Poplar)", true},
    {"cycles.sync", count, lower, "Cycles spent waiting in syncs, summed over tiles (Poplar)", true},
    {"accuracy.missed_compute", percent, lower, "Distinct compute programs that the solver does not cover", false, "num_on_tile_execute_diff"},
    {"accuracy.missed_exchanges", percent, lower, "Distinct exchanges (XLA: copies and collectives) that it does not cover", false, "num_do_exchange_diff"},
    {"accuracy.missed_steps", percent, lower, "Steps outside the span of its stage", false, "steps_diff"},
    {"accuracy.kernel_code_error", percent, lower, "Its error in vertex or kernel code", false, "vertex_code_diff"},
    {"accuracy.kernel_state_error", percent, lower, "Its error in vertex state and vector list descriptors (Poplar)", false, "vertex_state_diff"},
    {"accuracy.exchange_code_error", percent, lower, "Its error in internal exchange code (Poplar)", false, "exchange_code_diff"},
    {"accuracy.control_code_error", percent, lower, "Its error in control code (Poplar)", false, "control_code_diff"},
    {"accuracy.peak_error", percent, lower, "Its error in the live bytes of the bottleneck tile, within its stage's steps", false, "worst_tile_step_mem_diff"},
    {"accuracy.liveness_error", percent, lower, "Its largest error in the live bytes of any step, as a share of the bottleneck (XLA)"},
    {"accuracy.fallback_compute", percent, lower, "Compute programs that it covers only by giving them a neighbour's operation (XLA)"},
    {"accuracy.fallback_peak", percent, lower, "Bytes at the bottleneck that only such programs use (XLA)"},
    {"accuracy.worst_tile", count, identity, "The bottleneck's tile"},
    {"accuracy.worst_step", count, identity, "The bottleneck's step"},
});

constexpr std::array after_twins = std::to_array<MetricInfo>({
    {"stages.count", count, lower, "Stages in the best split"},
    {"stages.max_tile", bytes, lower, "The forecast for the fullest tile of the fullest stage"},
    {"stages.max_error", percent, lower, "The worst stage's forecast against its own build's memory.max_tile"},
    {"build.compiles", count, lower, "Compilations of the modules that the case holds; a recompile raises it"},
    {"build.doubts", count, lower, "Things that Headroom could not know, and that may make a figure too low (PyTorch)"},
    {"build.seconds", seconds, lower, "Wall-clock time of the build command", true},
    {"build.max_rss", bytes, lower, "Peak resident memory of the build's largest process", true},
    {"log.NAME", number, lower, "A number from the build's log, as `measure` defines it", true},
    {"perf.cycles", number, lower, "Cycles per repeat", true},
    {"perf.time_us", microseconds, lower, "Time per repeat", true},
    {"perf.bandwidth", gib_per_second, higher, "Output bytes over that time", true},
    {"perf.clock_mhz", megahertz, identity, "The clock that turned cycles into time", true},
});
// clang-format on

struct FullTable {
  FullTable() : rows(before_twins.begin(), before_twins.end()) {
    for (MetricInfo twin : before_twins) {
      if (!twin.name.starts_with(accuracy_prefix)) continue;
      twin.meaning =
          text.emplace_back(std::string(twin.name) + ", from operations in a layer alone");
      twin.name =
          text.emplace_back(std::string(layers_prefix) += twin.name.substr(accuracy_prefix.size()));
      rows.push_back(twin);
    }
    rows.insert(rows.end(), after_twins.begin(), after_twins.end());
  }

  std::vector<MetricInfo> rows;
  std::deque<std::string> text;
};

}  // namespace

std::span<const MetricInfo> metric_table() {
  static const FullTable table;
  return table.rows;
}

std::string_view MetricInfo::family() const {
  const bool is_family = name.back() >= 'A' && name.back() <= 'Z';
  return is_family ? name.substr(0, name.rfind('.') + 1) : "";
}

const MetricInfo* find_metric(std::string_view name) {
  for (const MetricInfo& metric : metric_table()) {
    const std::string_view family = metric.family();
    if (family.empty() && metric.name == name) return &metric;
    if (family.empty() || !name.starts_with(family) || name == family) continue;
    if (metric.members.empty() ||
        std::ranges::count(metric.members, name.substr(family.size())) > 0)
      return &metric;
  }
  return nullptr;
}

void add_empty_members(Metrics& metrics, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const MetricInfo* info = find_metric(name);
    if (info != nullptr && !info->members.empty() &&
        metrics.contains(name.substr(0, name.rfind('.'))))
      metrics.emplace(name, 0);
  }
}

bool is_build_metric(std::string_view name) {
  return name.starts_with("build.") || name.starts_with("log.") || name.starts_with("perf.") ||
         name == "graph.breaks";
}

std::string canonical_metric(std::string_view name) {
  const std::size_t last = name.rfind('.') + 1;
  for (const MetricInfo& metric : metric_table()) {
    if (!metric.popliner_key.empty() && metric.popliner_key == name.substr(last) &&
        metric.name.substr(0, metric.name.rfind('.') + 1) == name.substr(0, last)) {
      return std::string(metric.name);
    }
  }
  return std::string(name);
}

std::string_view unit_name(Unit unit) {
  constexpr std::array<std::string_view, 9> names{
      "bytes", "count", "percent", "seconds", "microseconds", "MHz", "GiB/s", "number", "FLOPs"};
  return names.at(static_cast<std::size_t>(unit));
}

std::string_view direction_name(Direction direction) {
  constexpr std::array<std::string_view, 3> names{"lower", "higher", "neither"};
  return names.at(static_cast<std::size_t>(direction));
}

}  // namespace headroom
