#include "checks/solver/split.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "checks/breakdown/snapshot.hpp"
#include "checks/solver/boundaries.hpp"
#include "checks/solver/partition.hpp"
#include "checks/solver/scanned.hpp"

namespace headroom {
namespace {

// The search holds a cost for every run of layers.
constexpr Id most_layers = 1024;

void require_few_layers(const Report& report, Id layers) {
  if (layers <= most_layers) return;
  throw InputError("{}: it has {} layers, above the limit of {}; use a narrower layer pattern",
                   report.path, layers, most_layers);
}

std::vector<Forecast> stages_starting_at(Partitioner& partitioner,
                                         const std::vector<std::string>& layers,
                                         const std::vector<std::string>& starts) {
  std::vector<Forecast> stages;
  Id first = 0;
  for (const std::string& start : starts) {
    const auto found = std::find(layers.begin() + first + 1, layers.end(), start);
    if (found == layers.end()) {
      throw InputError("no stage can start at layer '{}'; in order, the layers are {}", start,
                       fmt::join(layers, ", "));
    }
    const auto next = static_cast<Id>(found - layers.begin());
    stages.push_back(partitioner.forecast({std::exchange(first, next), next - 1}));
  }
  stages.push_back(partitioner.forecast({first, static_cast<Id>(layers.size() - 1)}));
  return stages;
}

std::vector<Forecast> fewest_that_fit(Partitioner& partitioner, Id layers, Bytes capacity) {
  for (Id stages = 1; stages <= layers; ++stages) {
    if (auto split = partitioner.best_within(stages, capacity)) return *split;
  }
  // Nothing fits. Use no more devices than it takes to do as well as one layer on each.
  std::vector<Forecast> singles = partitioner.best(layers);
  for (Id stages = 1; stages < layers; ++stages) {
    if (auto split = partitioner.best_within(stages, fullest(singles))) return *split;
  }
  return singles;
}

// A library call may take in several layers whole, and keeps its own memory out of the report.
void warn_of_swallowed_layers(const LayeredReport& layered, Split& split) {
  const Dataflow* flow = layered.report.dataflow.if_present();
  if (flow == nullptr) return;
  std::vector<std::string> names = layers_named(all_fused_scopes(*flow), layered.rules);
  std::erase_if(names, [&](const std::string& name) {
    return name.empty() ||
           std::find(split.layers.begin(), split.layers.end(), name) != split.layers.end();
  });
  if (names.empty()) return;
  split.warnings.push_back(
      fmt::format("the compiler fused these layers into another's kernel, so no stage lists them, "
                  "and the forecast "
                  "of the one that holds them is not reliable: {}",
                  fmt::join(std::set(names.begin(), names.end()), ", ")));
}

std::string doubt_about_layers(const LayeredReport& layered) {
  const double share = share_without_layer(contents_of(
      layered, all_tiles(layered.report.target), peak_step_with_variables(layered),
      [](const SourceLine& /*line*/) { return ""; }, 0));
  if (share <= 0.5) return "";
  return fmt::format(
      "{:.0f}% of the peak has no layer, so nothing can be concluded about which splits fit. {}, "
      "or "
      "give a layer pattern",
      100 * share, layered.report.operations->advice_on_naming_layers);
}

Forecast layer_to_blame(Partitioner& partitioner, const std::vector<Forecast>& stages) {
  const auto smaller = [](const Forecast& a, const Forecast& b) { return a.total() < b.total(); };
  const LayerRange layers = std::max_element(stages.begin(), stages.end(), smaller)->layers;
  std::vector<Forecast> alone;
  for (Id layer = layers.first; layer <= layers.last; ++layer) {
    alone.push_back(partitioner.forecast({layer, layer}));
  }
  return *std::max_element(alone.begin(), alone.end(), smaller);
}

}  // namespace

void require_layers(const LayeredReport& layered) {
  layered.require_solver_inputs();
  const Layers& layers = *layered.layers;
  const std::string& path = layered.report.path;
  require_few_layers(layered.report, layers.size());
  if (layers.size() > 1) return;
  const auto& programs = layered.report.programs->programs;
  const bool loops = std::any_of(programs.begin(), programs.end(),
                                 [](const Program& program) { return program.is_loop; });
  if (layers.size() == 1 && !loops) return;
  const std::string unmatched = layers.warnings.empty() ? "" : " (" + layers.warnings.front() + ")";
  if (loops) {
    throw InputError(
        "{}: there are no separate layers, and there is a loop{}. {}", path, unmatched,
        scanned_layers(layered) > 0
            ? "The layers are one scanned loop, whose body the report holds once, so they can be "
              "split but not listed"
            : "It does not slice stacked weights on each of a known number of trips, so it is not "
              "taken for the layers: unroll it, name each layer, and build again");
  }
  throw InputError("{}: there are no layers{}. {}, or give a layer pattern", path, unmatched,
                   layered.report.operations->advice_on_naming_layers);
}

Split split_model(const LayeredReport& layered, const SplitRequest& request) {
  layered.require_one_module();
  layered.require_solver_inputs();
  Split split;
  const Id scanned = scanned_layers(layered);
  if (scanned > 0) {
    require_few_layers(layered.report, scanned);
    for (Id layer = 0; layer < scanned; ++layer) split.layers.push_back(std::to_string(layer));
  } else {
    require_layers(layered);
    split.layers = layered.layers->names;
    split.warnings = layered.layers->warnings;
  }
  const auto layers = static_cast<Id>(split.layers.size());
  split.capacity = request.capacity ? request.capacity : layered.report.capacity();
  if (!split.capacity && (request.greedy_share || (!request.devices && request.starts.empty()))) {
    throw InputError("{}: the report states no capacity; give a number of devices, or a capacity",
                     layered.report.path);
  }
  if (layered.report.target.tiles > layered.report.target.tiles_per_device) {
    split.warnings.emplace_back(
        "the report spans several devices; forecasts assume that it was compiled for one");
  }

  if (scanned == 0) warn_of_swallowed_layers(layered, split);
  const Placement placement =
      scanned > 0 ? Placement() : place_operations(layered, request.layer_operations_only);
  split.outsiders = placement.outsiders;
  const auto forecaster =
      scanned > 0 ? make_scan_forecaster(layered) : make_forecaster(layered, placement);
  Partitioner partitioner(*forecaster, layers);
  const Bytes capacity = split.capacity.value_or(0);
  if (!request.starts.empty()) {
    split.stages = stages_starting_at(partitioner, split.layers, request.starts);
  } else if (request.greedy_share) {
    split.stages = partitioner.greedy(
        static_cast<Bytes>(static_cast<double>(capacity) * *request.greedy_share));
  } else if (request.devices) {
    if (*request.devices > layers) {
      split.warnings.push_back(
          fmt::format("there are only {} layers, so {} of the {} devices stay "
                      "empty",
                      layers, *request.devices - layers, *request.devices));
    }
    split.stages = partitioner.best(std::min(*request.devices, layers));
  } else {
    split.stages = fewest_that_fit(partitioner, layers, capacity);
  }
  if (split.capacity && fullest(split.stages) > capacity) {
    if (scanned == 0) split.why_inconclusive = doubt_about_layers(layered);
    if (split.why_inconclusive.empty()) split.blame = layer_to_blame(partitioner, split.stages);
  }
  return split;
}

}  // namespace headroom
