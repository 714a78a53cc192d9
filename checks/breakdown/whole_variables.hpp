#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/breakdown/layered_report.hpp"
#include "checks/breakdown/liveness.hpp"

namespace headroom {

constexpr std::string_view no_layer = "(no layer)";
constexpr std::string_view no_operation = "(no operation)";

// A variable as a person thinks of it: its pieces on all the tiles asked for, added up.
struct WholeVariable {
  std::string name;
  std::string shape;
  std::string category;
  std::string layer;
  std::string operation;
  SourceLine source;
  Bytes bytes = 0;
  Bytes padding = 0;  // Of those bytes.
  bool always_live = false;
  Id lifetime = no_id;  // Only from all_variables.
};

// Those that are live at `step`, largest first. Needs only the report's variables: without
// programs or debug information, they have no layer, operation or source.
std::vector<WholeVariable> variables_at(const LayeredReport& layered, TileRange tiles, Id step);

// All of them, largest first, with one entry for each lifetime that a variable's pieces have.
// `is_wanted`, if given, chooses among the lifetimes.
std::vector<WholeVariable> all_variables(
    const LayeredReport& layered, TileRange tiles,
    const std::function<bool(const Lifetime&)>& is_wanted = {});

}  // namespace headroom
