#include "harness/measure/recompiles.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace headroom {

std::vector<Tally> tally_compiles(const Activities& compiles, const SourceNamer& namer) {
  std::vector<Tally> rows;
  for (const Activity& each : compiles.list) {
    auto row = std::ranges::find(rows, each.name, &Tally::name);
    if (row == rows.end()) row = rows.insert(row, Tally{"", each.name});
    row->count += 1;
    row->source = namer(each.source);
    if (!each.reason.empty()) row->remark = each.reason;
  }
  return rows;
}

std::string what_differed(const std::vector<const Report*>& programs) {
  constexpr std::size_t shapes_shown = 4;
  if (programs.size() == 1) {
    return "nothing differed in the shapes or the program; it may be jitted anew each time, or be "
           "given a Python number and then an array";
  }
  const auto* first = programs.front()->arguments.if_present();
  if (first == nullptr) return "the programs differ";
  const auto has_as_many = [&](const Report* each) {
    return each->arguments->size() == first->size();
  };
  if (!std::ranges::all_of(programs, has_as_many))
    return "the number of arrays in the arguments differed";
  std::string text;
  std::size_t differing = 0;
  for (std::size_t at = 0; at < first->size(); ++at) {
    std::vector<std::string> shapes;
    for (const Report* each : programs) {
      const std::string& shape = (*each->arguments)[at].shape;
      if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
    }
    if (shapes.size() == 1 || ++differing > 1) continue;
    const std::size_t left_out = shapes.size() - std::min(shapes.size(), shapes_shown);
    shapes.resize(shapes.size() - left_out);
    if (left_out > 0) shapes.push_back(fmt::format("and {} more", left_out));
    text = fmt::format("the argument {} differed: {}", (*first)[at].name, fmt::join(shapes, ", "));
  }
  if (differing == 0)
    return "the shapes were the same and the programs differ, as when a static argument changes";
  return differing == 1 ? text : fmt::format("{}; so did {} more", text, differing - 1);
}

}  // namespace headroom
