#include "checks/breakdown/diff.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

namespace headroom {
namespace {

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

// "0-5, 7"
std::string runs_of(const std::set<int>& numbers) {
  std::string text;
  for (const int number : numbers) {
    if (!numbers.contains(number - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ", ", number);
    } else if (!numbers.contains(number + 1)) {
      text += fmt::format("-{}", number);
    }
  }
  return text;
}

}  // namespace

Breakdown with_equal_layers_joined(Breakdown breakdown) {
  static const RE2 in_list(R"((.+)\.(\d{1,6}))", RE2::Latin1);
  std::map<std::tuple<std::string, Bytes, Bytes>, std::set<int>> equals;
  std::erase_if(breakdown.rows, [&](const Change& row) {
    std::string list;
    int number = 0;
    return RE2::FullMatch(row.name, in_list, &list, &number) &&
           equals[{list, row.before, row.after}].insert(number).second;
  });
  for (const auto& [key, numbers] : equals) {
    const auto& [list, before, after] = key;
    const auto count = static_cast<Id>(numbers.size());
    const std::string runs = count == 1 ? runs_of(numbers) : "{" + runs_of(numbers) + "}";
    breakdown.rows.push_back({.name = fmt::format("{}.{}", list, runs),
                              .before = count * before,
                              .after = count * after,
                              .count = count});
  }
  drop_unchanged_and_sort(breakdown);
  return breakdown;
}

Sizes sizes_by(std::string LiveAtPeak::*key, const std::vector<LiveAtPeak>& entries,
               const Counts& counts) {
  Sizes sizes;
  for (const LiveAtPeak& entry : entries) {
    if (counts(entry)) sizes[entry.*key] += entry.bytes;
  }
  return sizes;
}

Breakdown compare_variables(const MemoryContents& before, const MemoryContents& after,
                            const Counts& counts, Bytes total_before, Bytes total_after) {
  std::map<std::pair<std::string, std::string>, Change> rows;
  const auto add = [&](const MemoryContents& contents, Bytes Change::*side) {
    for (const LiveAtPeak& variable : contents.variables) {
      if (!counts(variable)) continue;
      Change& row = rows[{variable.name, variable.shape}];
      row.name = variable.name;
      row.shape = variable.shape;
      row.source = variable.source;
      row.library = variable.library;
      row.count = row.*side == 0 ? variable.count : 1;
      row.*side += variable.bytes;
      if (side == &Change::after) row.padding += variable.padding;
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
  breakdown.before = sum_of_sizes(sizes_by(&LiveAtPeak::name, before.layers, counts));
  breakdown.after = sum_of_sizes(sizes_by(&LiveAtPeak::name, after.layers, counts));
  add_remainder(breakdown, "others");
  breakdown.before = total_before;
  breakdown.after = total_after;
  add_remainder(breakdown, "gaps");
  drop_unchanged_and_sort(breakdown);
  return breakdown;
}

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
Breakdown compare_categories(const MemoryContents& before, const MemoryContents& after) {
  const auto with_overlap = [](const MemoryContents& contents) {
    Sizes sizes = contents.categories;
    if (contents.used) sizes["overlap"] = *contents.used - sum_of_sizes(contents.categories);
    return sizes;
  };
  Breakdown breakdown = compare_sizes("category", with_overlap(before), with_overlap(after),
                                      before.allocated, after.allocated);
  for (Change& row : breakdown.rows) row.is_remainder = row.is_remainder || row.name == "overlap";
  return breakdown;
}

Breakdown compare_layers(const MemoryContents& before, const MemoryContents& after) {
  return compare_sizes("layer", sizes_by(&LiveAtPeak::name, before.layers, counts_all),
                       sizes_by(&LiveAtPeak::name, after.layers, counts_all), before.allocated,
                       after.allocated);
}

Breakdown compare_variables(const MemoryContents& before, const MemoryContents& after) {
  return compare_variables(before, after, counts_all, before.allocated, after.allocated);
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

}  // namespace headroom
