#include "harness/output/report_tables.hpp"

#include <algorithm>
#include <cmath>

#include "checks/metrics/measure.hpp"
#include "harness/text/quantity.hpp"
#include "reports/registry/compilers.hpp"

namespace headroom {
namespace {

constexpr std::size_t every_variable = std::numeric_limits<std::size_t>::max();

TileRange tiles_in_focus(const Report& report, std::optional<Id> tile) {
  check_tile(report, tile);
  return tile ? TileRange{*tile, *tile + 1} : all_tiles(report.target);
}

Id step_in_focus(const LayeredReport& layered, const Focus& focus) {
  const Report& report = layered.report;
  const TileRange tiles = tiles_in_focus(report, focus.tile);
  // Loads the large parts side by side, and throws if the variables are not there.
  if (!layered.has_solver_inputs()) *report.variables();
  if (!focus.step) {
    return focus.tile ? thin(live_by_step(report, tiles), 1).front().step
                      : find_device_peak(report).peak.step;
  }
  if (*focus.step >= step_count(report)) {
    throw InputError("{}: there is no step {}; the last is {}", report.path, *focus.step,
                     step_count(report) - 1);
  }
  return *focus.step;
}

MemoryContents contents_in_focus(const LayeredReport& layered, const std::string& by,
                                 const Focus& focus, const SourceNamer& source) {
  if (by == "layer" || by == "operation") layered.require_solver_inputs();
  const auto step = by == "category" ? std::nullopt : std::optional(step_in_focus(layered, focus));
  return contents_of(layered, tiles_in_focus(layered.report, focus.tile), step, source,
                     every_variable);
}

std::map<std::string, Bytes> sizes_by_operation(const LayeredReport& layered, const Focus& focus) {
  layered.require_solver_inputs();
  std::map<std::string, Bytes> sizes;
  for (const WholeVariable& whole : variables_at(
           layered, tiles_in_focus(layered.report, focus.tile), step_in_focus(layered, focus))) {
    sizes[whole.operation] += whole.bytes;
  }
  return sizes;
}

std::map<std::string, Bytes> numbered(const std::vector<Bytes>& sizes) {
  std::map<std::string, Bytes> named;
  for (const Bytes bytes : sizes) named.emplace(std::to_string(named.size()), bytes);
  return named;
}

std::vector<Bytes> allocated_by_device(const Report& report) {
  std::vector<Bytes> sizes;
  for (Id device = 0; device < report.target.tiles / report.target.tiles_per_device; ++device) {
    sizes.push_back(tiles_of_device(report.target, device).sum(report.memory().allocated));
  }
  return sizes;
}

std::vector<Bytes> curve_in_focus(const Report& report, std::optional<Id> tile) {
  return tile ? live_by_step(report, tiles_in_focus(report, tile)) : device_curve(report);
}

Table tile_table(const Report& report, bool by_device, std::optional<Id> only) {
  const Memory& memory = report.memory();
  const Target& target = report.target;
  Table table{by_device ? "Memory by device" : "Memory by tile",
              {"device", "allocated", "used", "always_live", "overflowed"}};
  if (!by_device) table.columns.insert(table.columns.begin(), "tile");
  for (const auto& [name, bytes] : memory.categories) table.columns.push_back(name);
  const Id width = by_device ? target.tiles_per_device : 1;
  const TileRange wanted = tiles_in_focus(report, only);
  for (Id first = wanted.first / width * width; first < wanted.end; first += width) {
    const TileRange tiles{first, first + width};
    const auto sum = [&](const std::optional<ByTile>& bytes) {
      return bytes ? Cell::size(tiles.sum(*bytes)) : Cell();
    };
    auto& row = table.rows.emplace_back();
    if (!by_device) row.push_back(Cell::count(first));
    row.insert(row.end(), {Cell::count(first / target.tiles_per_device),
                           Cell::size(tiles.sum(memory.allocated)), sum(memory.used),
                           Cell::size(tiles.sum(memory.always_live)), sum(memory.overflowed)});
    for (const auto& [name, bytes] : memory.categories) row.push_back(Cell::size(tiles.sum(bytes)));
  }
  return table;
}

Table step_table(const LayeredReport& layered, std::optional<Id> tile) {
  const Report& report = layered.report;
  const std::vector<Bytes> curve = curve_in_focus(report, tile);
  const TileRange tiles = tile ? tiles_in_focus(report, tile)
                               : tiles_of_device(report.target, find_device_peak(report).device);
  const Bytes always = tiles.sum(report.memory().always_live);
  const Programs* programs = report.programs.if_present();
  const Layers* layers = programs != nullptr ? layered.layers.if_present() : nullptr;
  Table table{
      "Live bytes by step",
      {"step", "bytes", "always_live", "temporary", "type", "program", "layer", "operation"}};
  for (Id step = 0; step < curve.size(); ++step) {
    auto& row =
        table.rows.emplace_back(std::vector{Cell::count(step), Cell::size(curve[step]),
                                            Cell::size(always), Cell::size(curve[step] - always)});
    if (programs == nullptr) continue;
    const Program& program = programs->programs[programs->steps[step].program];
    row.insert(row.end(), {program.type, program.name});
    if (layers == nullptr || layers->operation_of_step[step] == no_id) continue;
    row.emplace_back(layers->of_step[step] == no_id ? "" : layers->names[layers->of_step[step]]);
    row.emplace_back(report.operations->operations[layers->operation_of_step[step]].name);
  }
  return table;
}

// "12-40, 77", with both ends included.
std::string live_steps(const Lifetime& lifetime) {
  std::string text = lifetime.kind == Lifetime::always ? "always" : "";
  for (const StepRange range : lifetime.ranges) {
    text += (text.empty() ? "" : ", ") + (range.size() == 1
                                              ? std::to_string(range.first)
                                              : fmt::format("{}-{}", range.first, range.end - 1));
  }
  return text;
}

Table variable_table(const LayeredReport& layered, const Focus& focus, const SourceNamer& source) {
  const TileRange tiles = tiles_in_focus(layered.report, focus.tile);
  const Id step = step_in_focus(layered, focus);
  const auto& lifetimes = layered.report.variables()->lifetimes;
  Table table{
      focus.lists_live ? fmt::format("Variables that are live at step {}", step) : "All variables",
      {"name", "bytes", "shape", "category", "layer", "live", "source"}};
  if (layered.report.has_padding) table.columns.emplace_back("padding");
  table.columns.emplace_back("library");
  for (const WholeVariable& whole : all_variables(layered, tiles)) {
    if (focus.lists_live && !is_live(lifetimes[whole.lifetime], step)) continue;
    table.rows.push_back({whole.name, Cell::size(whole.bytes), whole.shape, whole.category,
                          whole.layer == no_layer ? "" : whole.layer,
                          live_steps(lifetimes[whole.lifetime]), source(whole.source)});
    if (layered.report.has_padding) table.rows.back().push_back(Cell::size(whole.padding));
    table.rows.back().emplace_back(source(whole.source.in_library()));
  }
  return table;
}

// `before` is null for the change from nothing.
Breakdown compare_in_focus(const LayeredReport* before, const LayeredReport& after,
                           const std::string& by, const Focus& focus, const SourceNamer& source) {
  const auto both = [&](auto of) {
    auto now = of(after);
    return std::pair(before != nullptr ? of(*before) : decltype(now)(), std::move(now));
  };
  const auto [old_total, new_total] = both([&](const LayeredReport& layered) {
    return tiles_in_focus(layered.report, focus.tile).sum(layered.report.memory().allocated);
  });
  if (by == "role") {
    const auto [old_sizes, new_sizes] =
        both([](const LayeredReport& layered) { return sizes_by_role(layered.report); });
    return compare_sizes(by, old_sizes, new_sizes,
                         before != nullptr ? before->report.process->held : 0,
                         after.report.process->held);
  }
  if (by == "operation") {
    const auto [old_sizes, new_sizes] =
        both([&](const LayeredReport& layered) { return sizes_by_operation(layered, focus); });
    return compare_sizes(by, old_sizes, new_sizes, old_total, new_total);
  }
  if (by == "tile" || by == "device") {
    const auto [old_sizes, new_sizes] = both([&](const LayeredReport& layered) {
      return by == "tile" ? layered.report.memory().allocated : allocated_by_device(layered.report);
    });
    return compare_sizes(by, numbered(old_sizes), numbered(new_sizes), total(old_sizes),
                         total(new_sizes));
  }
  if (by == "step") {
    const auto [old_curve, new_curve] = both(
        [&](const LayeredReport& layered) { return curve_in_focus(layered.report, focus.tile); });
    return compare_sizes(by, numbered(old_curve), numbered(new_curve),
                         thin(old_curve, 1).at(0).bytes, thin(new_curve, 1).at(0).bytes, "");
  }
  const auto [old_contents, new_contents] = both(
      [&](const LayeredReport& layered) { return contents_in_focus(layered, by, focus, source); });
  if (by == "category") return compare_categories(old_contents, new_contents);
  return by == "layer" ? compare_layers(old_contents, new_contents)
                       : compare_variables(old_contents, new_contents);
}

}  // namespace

Table breakdown_table(const LayeredReport& layered, const std::string& by, const Focus& focus,
                      const SourceNamer& source) {
  if (by == "tile" || by == "device") return tile_table(layered.report, by == "device", focus.tile);
  if (by == "step") return step_table(layered, focus.tile);
  if (by == "variable") return variable_table(layered, focus, source);
  Table table =
      size_table(shortened(compare_in_focus(nullptr, layered, by, focus, source), every_variable));
  if (by != "category") table.title += fmt::format(", at step {}", step_in_focus(layered, focus));
  return table;
}

Breakdown diff_reports(const LayeredReport& before, const LayeredReport& after,
                       const std::string& by, std::optional<Id> tile, const SourceNamer& source) {
  return compare_in_focus(&before, after, by, {tile, std::nullopt}, source);
}

void check_tile(const Report& report, std::optional<Id> tile) {
  if (!tile || *tile < report.target.tiles) return;
  throw InputError("{}: there is no tile {}; the last is {}", report.path, *tile,
                   report.target.tiles - 1);
}

void keep_largest(Table& table, std::size_t most) {
  const auto holds_bytes = [](const std::string& name) {
    return name == "bytes" || name == "allocated";
  };
  const auto column = static_cast<std::size_t>(
      std::find_if(table.columns.begin(), table.columns.end(), holds_bytes) -
      table.columns.begin());
  std::stable_sort(table.rows.begin(), table.rows.end(), [&](const auto& a, const auto& b) {
    return a.at(column).number > b.at(column).number;
  });
  if (table.rows.size() <= most) return;
  table.title += fmt::format(" (the largest {} of {})", most, table.rows.size());
  table.rows.resize(most);
}

void make_names_readable(Table& table, const std::string& compiler) {
  for (auto& row : table.rows) row.front().text = readable_name(compiler, row.front().text);
}

Table change_table(const Breakdown& breakdown) {
  Table table{"Change by " + breakdown.by, {"name", "before", "after", "change"}};
  if (breakdown.by == "variable")
    table.columns.insert(table.columns.end(), {"shape", "source", "count"});
  for (const Change& row : breakdown.rows) {
    table.rows.push_back(
        {row.name, Cell::size(row.before), Cell::size(row.after), Cell::change(row.change())});
    if (breakdown.by == "variable")
      table.rows.back().insert(
          table.rows.back().end(),
          {row.shape, row.source, row.count > 1 ? Cell::count(row.count) : Cell()});
  }
  return table;
}

Table size_table(const Breakdown& breakdown) {
  Table table{"Memory by " + breakdown.by, {"name", "bytes", "share"}};
  for (const Change& row : breakdown.rows) {
    const double share =
        static_cast<double>(row.after) / static_cast<double>(std::max<Bytes>(breakdown.after, 1));
    table.rows.push_back({row.name, Cell::size(row.after),
                          Cell::of(std::round(1000 * share) / 10 + 0.0, Unit::percent)});
  }
  return table;
}

Table metrics_table(const Metrics& metrics, const Metrics* baseline, bool all) {
  Table table{"Metrics", {"metric", "value"}};
  if (baseline != nullptr) table.columns.insert(table.columns.end(), {"before", "change"});
  for (const auto& [name, value] : metrics) {
    const Unit unit = unit_of(name);
    std::vector<Cell> row{name, Cell::of(value, unit)};
    const bool is_known = baseline != nullptr && baseline->contains(name);
    if (is_known) row.push_back(Cell::of(baseline->at(name), unit));
    if (is_known && baseline->at(name) != value) {
      row.push_back(Cell::of(value - baseline->at(name), unit));
      row.back().text = format_growth(baseline->at(name), value, unit);
    } else if (!all) {
      continue;
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace headroom
