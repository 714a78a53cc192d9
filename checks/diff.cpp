#include "checks/diff.hpp"

#include <algorithm>
#include <functional>

namespace headroom {
namespace {

using Sizes = std::map<std::string, Bytes>;

void add_remainder(Breakdown& breakdown, const std::string& name) {
  Change rest{
      .name = name, .before = breakdown.before, .after = breakdown.after, .is_remainder = true};
  for (const Change& row : breakdown.rows) {
    rest.before -= row.before;
    rest.after -= row.after;
  }
  breakdown.rows.push_back(rest);
}

void drop_unchanged_and_sort(Breakdown& breakdown) {
  std::erase_if(breakdown.rows, [](const Change& row) { return row.change() == 0; });
  std::stable_sort(breakdown.rows.begin(), breakdown.rows.end(),
                   [](const Change& a, const Change& b) {
                     return std::pair(std::abs(a.change()), a.change()) >
                            std::pair(std::abs(b.change()), b.change());
                   });
}

Bytes sum_of_sizes(const Sizes& sizes) {
  Bytes sum = 0;
  for (const auto& [name, bytes] : sizes) sum += bytes;
  return sum;
}

// Which of the bytes that are live at the peak a metric counts.
using Counts = std::function<bool(const Portion&)>;
bool counts_all(const Portion& /*portion*/) { return true; }

Sizes sizes_by(std::string Portion::*key, const std::vector<Portion>& portions,
               const Counts& counts) {
  Sizes sizes;
  for (const Portion& portion : portions) {
    if (counts(portion)) sizes[portion.*key] += portion.bytes;
  }
  return sizes;
}

Breakdown variables_between(const View& before, const View& after, const Counts& counts,
                            Bytes total_before, Bytes total_after) {
  std::map<std::pair<std::string, std::string>, Change> rows;
  const auto add = [&](const View& view, Bytes Change::*side) {
    for (const Portion& variable : view.variables) {
      if (!counts(variable)) continue;
      Change& row = rows[{variable.name, variable.shape}];
      row.name = variable.name;
      row.shape = variable.shape;
      row.source = variable.source;
      row.*side += variable.bytes;
    }
  };
  add(before, &Change::before);
  add(after, &Change::after);

  Breakdown breakdown{"variable", 0, 0, {}};
  for (auto& [key, row] : rows) {
    // A variable that one list lacks may only have been too small for it.
    const bool unsure = (row.before == 0 && row.after <= 2 * before.variables_below) ||
                        (row.after == 0 && row.before <= 2 * after.variables_below);
    if (!unsure) breakdown.rows.push_back(std::move(row));
  }
  breakdown.before = sum_of_sizes(sizes_by(&Portion::name, before.layers, counts));
  breakdown.after = sum_of_sizes(sizes_by(&Portion::name, after.layers, counts));
  add_remainder(breakdown, "others");
  breakdown.before = total_before;
  breakdown.after = total_after;
  add_remainder(breakdown, "gaps");
  drop_unchanged_and_sort(breakdown);
  return breakdown;
}

Bytes value_of(const Metrics& metrics, const std::string& metric) {
  const auto found = metrics.find(metric);
  return found == metrics.end() ? 0 : static_cast<Bytes>(found->second);
}

const View& view_named(const Snapshot& snapshot, const std::string& name) {
  static const View nothing;
  auto found = snapshot.views.find(name);
  if (found == snapshot.views.end()) found = snapshot.views.find("all");
  return found == snapshot.views.end() ? nothing : found->second;
}

Explanation explain_code(const std::string& metric, const Observation& before,
                         const Observation& after) {
  const Bytes old_total = value_of(before.metrics, metric);
  const Bytes new_total = value_of(after.metrics, metric);
  Explanation explanation{metric, {}};
  if (metric == "code.total" && after.metrics.contains("code.control")) {
    const auto kinds = [](const Metrics& metrics) {
      return Sizes{{"kernel", value_of(metrics, "code.kernel")},
                   {"exchange", value_of(metrics, "code.exchange")},
                   {"control", value_of(metrics, "code.control")}};
    };
    explanation.breakdowns.push_back(compare_sizes("category", kinds(before.metrics),
                                                   kinds(after.metrics), old_total, new_total));
  }
  if ((metric == "code.total" || metric == "code.kernel") && !after.snapshot.kernel_code.empty()) {
    explanation.breakdowns.push_back(compare_sizes("layer", before.snapshot.kernel_code,
                                                   after.snapshot.kernel_code, old_total, new_total,
                                                   "others"));
  }
  return explanation;
}

Explanation explain_memory(const std::string& metric, const Observation& before,
                           const Observation& after) {
  constexpr std::string_view category_prefix = "memory.category.";
  const bool is_category = metric.starts_with(category_prefix);
  Counts counts = counts_all;
  if (metric == "memory.always_live") counts = [](const Portion& each) { return each.always_live; };
  if (is_category) {
    counts = [name = metric.substr(category_prefix.size())](const Portion& each) {
      return each.category == name;
    };
  }
  const std::string tiles = metric == "memory.max_tile"    ? "tile"
                            : metric == "memory.peak_live" ? "device"
                                                           : "all";
  const View& old_view = view_named(before.snapshot, tiles);
  const View& new_view = view_named(after.snapshot, tiles);
  const Bytes old_total = value_of(before.metrics, metric);
  const Bytes new_total = value_of(after.metrics, metric);
  const auto compare_by = [&](const char* by, std::string Portion::*key) {
    return compare_sizes(by, sizes_by(key, old_view.layers, counts),
                         sizes_by(key, new_view.layers, counts), old_total, new_total);
  };

  Explanation explanation{metric, {}};
  auto& breakdowns = explanation.breakdowns;
  const bool has_variables =
      !new_view.layers.empty() && (!old_view.layers.empty() || old_total == 0);
  if (metric == "memory.allocated" || metric == "memory.max_tile") {
    breakdowns.push_back(compare_categories(old_view, new_view));
  } else if (metric == "memory.used") {
    breakdowns.push_back(compare_sizes("category", old_view.categories, new_view.categories,
                                       old_total, new_total, "overlap"));
  } else if (!is_category && has_variables) {
    breakdowns.push_back(compare_by("category", &Portion::category));
  }
  if (!has_variables) return explanation;
  const auto is_layer = [](const Portion& each) { return each.name != no_layer; };
  if (std::any_of(new_view.layers.begin(), new_view.layers.end(), is_layer)) {
    breakdowns.push_back(compare_by("layer", &Portion::name));
  }
  breakdowns.push_back(variables_between(old_view, new_view, counts, old_total, new_total));
  return explanation;
}

}  // namespace

Breakdown compare_sizes(std::string by, const Sizes& before, const Sizes& after, Bytes total_before,
                        Bytes total_after, const std::string& rest) {
  std::map<std::string, Change> rows;
  for (const auto& [name, bytes] : before) rows[name].before = bytes;
  for (const auto& [name, bytes] : after) rows[name].after = bytes;
  Breakdown breakdown{std::move(by), total_before, total_after, {}};
  for (auto& [name, row] : rows) {
    row.name = name;
    breakdown.rows.push_back(std::move(row));
  }
  if (!rest.empty()) add_remainder(breakdown, rest);
  drop_unchanged_and_sort(breakdown);
  return breakdown;
}

// Categories count an address once for each variable that has it, so they may add up to more than
// is used. "overlap" takes that back.
Breakdown compare_categories(const View& before, const View& after) {
  const auto with_overlap = [](const View& view) {
    Sizes sizes = view.categories;
    if (view.used) sizes["overlap"] = *view.used - sum_of_sizes(view.categories);
    return sizes;
  };
  Breakdown breakdown = compare_sizes("category", with_overlap(before), with_overlap(after),
                                      before.allocated, after.allocated);
  for (Change& row : breakdown.rows) row.is_remainder = row.is_remainder || row.name == "overlap";
  return breakdown;
}

Breakdown compare_layers(const View& before, const View& after) {
  return compare_sizes("layer", sizes_by(&Portion::name, before.layers, counts_all),
                       sizes_by(&Portion::name, after.layers, counts_all), before.allocated,
                       after.allocated);
}

Breakdown compare_variables(const View& before, const View& after) {
  return variables_between(before, after, counts_all, before.allocated, after.allocated);
}

Breakdown shortened(Breakdown breakdown, std::size_t most) {
  std::vector<Change> kept;
  std::vector<Change> folded;
  std::vector<Change> remainders;
  bool count_is_known = true;
  for (Change& row : breakdown.rows) {
    const bool is_others = row.is_remainder && row.name == "others";
    count_is_known = count_is_known && !is_others;
    auto& rows = is_others            ? folded
                 : row.is_remainder   ? remainders
                 : kept.size() < most ? kept
                                      : folded;
    rows.push_back(std::move(row));
  }
  if (folded.size() > 1) {
    Change others{.name = count_is_known ? fmt::format("{} others", folded.size()) : "others",
                  .is_remainder = true};
    for (const Change& row : folded) {
      others.before += row.before;
      others.after += row.after;
    }
    folded = {others};
  }
  kept.insert(kept.end(), folded.begin(), folded.end());
  kept.insert(kept.end(), remainders.begin(), remainders.end());
  breakdown.rows = std::move(kept);
  return breakdown;
}

Explanation explain(const std::string& metric, const Observation* before,
                    const Observation& after) {
  const Metrics no_metrics;
  const Snapshot no_snapshot;
  const Observation old = before != nullptr ? *before : Observation{no_metrics, no_snapshot};
  if (after.snapshot.views.empty() || (before != nullptr && old.snapshot.views.empty())) return {};
  if (metric.starts_with("code.")) return explain_code(metric, old, after);
  if (metric == "memory.headroom") return explain_memory("memory.max_tile", old, after);
  // A lost donation shows as new outputs.
  if (metric == "memory.aliased" && before != nullptr) {
    return explain_memory("memory.allocated", old, after);
  }
  const bool has_parts = metric.starts_with("memory.") && metric != "memory.peak_step" &&
                         metric != "memory.aliased" && !metric.starts_with("memory.region.");
  return has_parts ? explain_memory(metric, old, after) : Explanation{};
}

}  // namespace headroom
