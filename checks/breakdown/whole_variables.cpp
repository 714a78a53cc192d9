#include "checks/breakdown/whole_variables.hpp"

#include <algorithm>
#include <unordered_map>

namespace headroom {
namespace {

struct WholeVariableKey {
  Id name = 0;
  Id operation = no_id;
  Id layer = no_id;
  Id lifetime = 0;  // Where lifetimes are not kept apart, one of the same kind.
  Id category = 0;
  Id variable = 0;  // Set where each variable is a whole array.

  bool operator==(const WholeVariableKey&) const = default;
};

struct WholeVariableHash {
  std::size_t operator()(const WholeVariableKey& key) const {
    std::size_t hash = key.name;
    for (const Id part : {key.operation, key.lifetime, key.category, key.variable})
      hash = hash * 1'000'003 + part;
    return hash;
  }
};

// `group_of` maps each lifetime to the one that it is counted under, or to `no_id` to leave it out.
std::vector<WholeVariable> gather(const LayeredReport& layered, TileRange tiles,
                                  const std::vector<Id>& group_of) {
  const Variables& variables = *layered.report.variables();
  const std::vector<Id>* owners = layered.owners.if_present();
  const Layers* layers = owners != nullptr ? &*layered.layers : nullptr;
  struct Sum {
    Bytes bytes = 0;
    Bytes padding = 0;
  };
  std::unordered_map<WholeVariableKey, Sum, WholeVariableHash> sums;
  for (Id id = 0; id < variables.size(); ++id) {
    const Id group = group_of[variables.lifetime[id]];
    if (group == no_id || !tiles.contains(variables.tile[id]) || variables.bytes[id] == 0) continue;
    WholeVariableKey key{variables.name[id],          no_id, no_id, group, variables.category[id],
                         variables.are_whole ? id : 0};
    if (const Id step = owners != nullptr ? (*owners)[id] : no_id; step != no_id) {
      key.operation = layers->operation_of_step[step];
      key.layer = layers->of_step[step];
    }
    Sum& sum = sums[key];
    sum.bytes += variables.bytes[id];
    if (!variables.padding.empty()) sum.padding += variables.padding[id];
  }

  const Operations* operations = layered.report.operations.if_present();
  std::vector<WholeVariable> wholes;
  wholes.reserve(sums.size());
  for (const auto& [key, sum] : sums) {
    WholeVariable& whole = wholes.emplace_back();
    whole.name = variables.names[key.name];
    whole.category = variables.categories[key.category];
    whole.layer = key.layer == no_id ? no_layer : layers->names[key.layer];
    whole.operation = no_operation;
    whole.bytes = sum.bytes;
    whole.padding = sum.padding;
    whole.always_live = variables.lifetimes[key.lifetime].kind == Lifetime::always;
    whole.lifetime = key.lifetime;
    if (operations == nullptr) continue;
    if (key.name < operations->origins.size()) {
      whole.shape = operations->origins[key.name].shape;
      whole.source = operations->origins[key.name].source;
    }
    if (key.operation == no_id) continue;
    const Operation& operation = operations->operations[key.operation];
    whole.operation = operation.name.empty() ? "(unnamed)" : operation.name;
    if (whole.source.file.empty()) whole.source = operation.source;
  }
  const auto identity = [](const WholeVariable& each) {
    return std::tie(each.name, each.shape, each.layer, each.operation, each.category,
                    each.source.file, each.source.line, each.lifetime);
  };
  std::sort(wholes.begin(), wholes.end(), [&](const WholeVariable& a, const WholeVariable& b) {
    return a.bytes != b.bytes ? a.bytes > b.bytes : identity(a) < identity(b);
  });
  return wholes;
}

}  // namespace

std::vector<WholeVariable> variables_at(const LayeredReport& layered, TileRange tiles, Id step) {
  std::vector<Id> group_of;
  std::map<Lifetime::Kind, Id> first_of_kind;
  for (const Lifetime& lifetime : layered.report.variables()->lifetimes) {
    const Id first =
        first_of_kind.try_emplace(lifetime.kind, static_cast<Id>(group_of.size())).first->second;
    group_of.push_back(is_live(lifetime, step) ? first : no_id);
  }
  return gather(layered, tiles, group_of);
}

std::vector<WholeVariable> all_variables(const LayeredReport& layered, TileRange tiles,
                                         const std::function<bool(const Lifetime&)>& is_wanted) {
  std::vector<Id> group_of;
  for (const Lifetime& lifetime : layered.report.variables()->lifetimes) {
    const bool has_bytes = lifetime.kind == Lifetime::always ||
                           (lifetime.kind == Lifetime::ranged && !lifetime.ranges.empty());
    const bool is_kept = has_bytes && (!is_wanted || is_wanted(lifetime));
    group_of.push_back(is_kept ? static_cast<Id>(group_of.size()) : no_id);
  }
  return gather(layered, tiles, group_of);
}

}  // namespace headroom
