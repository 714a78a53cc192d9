#include "reports/torch/tensors.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace headroom::torch {
namespace {

using Block = AllocatorHistory::Block;

// What the allocations of one description have in common.
struct Described {
  Timeline::Buffer buffer;
  Timeline::Entry entry;
};

// Equal tensors of all the repeated blocks get one name, so that a table can add them up.
std::string with_any_layer(const std::string& name, const std::string& layer) {
  const std::size_t number = layer.find_last_not_of("0123456789") + 1;
  const bool is_repeated = number > 0 && number < layer.size() && layer[number - 1] == '.';
  return is_repeated && name.starts_with(layer)
             ? layer.substr(0, number) + "*" + name.substr(layer.size())
             : name;
}

Described from_record(const Pickled& tensor, const Stack& stack) {
  constexpr std::array<std::string_view, 4> stages{"forward", "recomputed", "backward", "update"};
  const std::string name = text_in(tensor["name"]);
  const std::string layer = layer_of(text_in(tensor["module"]));
  const std::string role = text_in(tensor["role"]);
  const auto* stage = std::ranges::find(stages, tensor["stage"].string());
  if (std::ranges::count(role_names, role) == 0 || stage == stages.end())
    throw DecodeError("a tensor has an unknown role or stage");
  Described described{
      {with_any_layer(name, layer), {text_in(tensor["shape"]), stack.source}, role, 0, 0, {}},
      {text_in(tensor["operation"]), {name, stack.source, {}, false, {}, layer}, {}, {}}};
  described.entry.flow.pass = static_cast<OperationFlow::Pass>(stage - stages.begin());
  return described;
}

Described from_stack(const Stack& stack, std::string_view role, bool is_from_before) {
  std::string name =
      stack.function + (stack.function.empty() || stack.operation.empty() ? "" : "/");
  name += stack.operation;
  if (name.empty()) name = is_from_before ? "(before the recording)" : "(no stack)";
  return {{name, {"", stack.source}, std::string(role), 0, 0, {}},
          {"allocation", {name, stack.source, {}, false, {}}, {}, {}}};
}

// Tells roles from when the backward passes and the optimiser's steps allocated.
class RoleGuesser {
 public:
  RoleGuesser(const AllocatorHistory& history, Stacks& stacks) {
    for (const Block& block : history.blocks) {
      const Stack::Stage stage = stacks.of(block.event["frames"]).stage;
      if (stage == Stack::backward) backward_steps_.push_back(block.life.first);
      if (stage == Stack::update) update_steps_.push_back(block.life.first);
    }
  }

  std::string_view role_of(const Block& block, Stack::Stage stage) const {
    const auto lives_into = [&](const std::vector<Id>& steps) {
      const auto next = std::ranges::upper_bound(steps, block.life.first);
      return next != steps.end() && *next < block.life.end;
    };
    if (stage == Stack::making_module) return "parameter";
    if (stage == Stack::update) return block.is_freed ? "temporary" : "optimizer";
    if (stage == Stack::forward && block.is_freed && lives_into(backward_steps_))
      return "activation";
    if (stage == Stack::backward && lives_into(update_steps_)) return "gradient";
    return "other";
  }

 private:
  std::vector<Id> backward_steps_;
  std::vector<Id> update_steps_;
};

}  // namespace

std::string layer_of(const std::string& module) {
  // A list that has a name is preferred to a model that is itself a list, and so starts with a
  // class.
  static const RE2 in_named_list(R"(^((?:.*?\.)??[a-z_]\w*\.\d+)(?:\.|$))", RE2::Latin1);
  static const RE2 in_any_list(R"(^(.*?\.\d+)(?:\.|$))", RE2::Latin1);
  std::string layer = module;
  if (!RE2::PartialMatch(module, in_named_list, &layer))
    RE2::PartialMatch(module, in_any_list, &layer);
  return layer;
}

Timeline timeline_of(const AllocatorHistory& history, Stacks& stacks) {
  Timeline timeline{{"device"}, {role_names.begin(), role_names.end()}, {}, {}, {}};
  timeline.operations.knows_layers = true;
  timeline.buffers.reserve(history.blocks.size());
  timeline.steps.reserve(history.steps);
  timeline.steps.push_back({"start", {"start", {}, {}, false, {}}, {}, {}, false});
  const RoleGuesser guesser(history, stacks);
  std::map<const void*, Described> recorded;
  for (const Block& block : history.blocks) {
    const Stack& stack = stacks.of(block.event["frames"]);
    const Pickled tensor = block.event["tensor"];
    if (tensor && !recorded.contains(tensor.identity()))
      recorded[tensor.identity()] = from_record(tensor, stack);
    const bool is_from_before = block.life.first == 0;
    // Of a block that was freed before the end, only the free is left, with the wrong stack.
    const Stack& own = block.event["action"].string() == "free_requested" ? stacks.of({}) : stack;
    Described described = tensor
                              ? recorded.at(tensor.identity())
                              : from_stack(own, guesser.role_of(block, own.stage), is_from_before);
    described.buffer.bytes = block.size;
    described.buffer.padding = block.size - block.requested;
    described.buffer.life = block.life;
    if (!is_from_before) timeline.steps.push_back(std::move(described.entry));
    timeline.steps.back().buffers.push_back(static_cast<Id>(timeline.buffers.size()));
    timeline.buffers.push_back(std::move(described.buffer));
  }
  return timeline;
}

}  // namespace headroom::torch
