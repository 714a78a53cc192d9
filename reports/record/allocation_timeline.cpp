#include "reports/record/allocation_timeline.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "reports/timeline.hpp"

namespace headroom::record {
namespace {

using Block = AllocatorHistory::Block;

// Equal tensors of all the repeated blocks get one name, so that a table can add them up.
std::string with_any_layer(const std::string& name, const std::string& layer) {
  const std::size_t number = layer.find_last_not_of("0123456789") + 1;
  const bool is_repeated = number > 0 && number < layer.size() && layer[number - 1] == '.';
  return is_repeated && name.starts_with(layer)
             ? layer.substr(0, number) + "*" + name.substr(layer.size())
             : name;
}

const Tensor& tensor_in(const Record& record, const Block& block) {
  static const Tensor unknown;
  return block.tensor == no_id ? unknown : record.tensors[block.tensor];
}

// Each step is the operation that made its allocation, with that operation's reads and returns.
Lazy<std::vector<OperationFlow>> flow_by_step(const Device& device,
                                              std::vector<OperationFlow::Pass> passes) {
  return Lazy<std::vector<OperationFlow>>(
      [passes = std::move(passes), reads = device.reads, returns = device.returns] {
        std::vector<OperationFlow> flow(passes.size());
        for (Id step = 0; step < flow.size(); ++step)
          std::tie(flow[step].pass, flow[step].step) = std::pair(passes[step], step);
        for (const auto& [reader, read] : reads) flow[reader + 1].producers.push_back(read + 1);
        for (const auto& [call, made] : returns) flow[made + 1].returned_by = call + 1;
        return flow;
      });
}

// Tells roles from when the backward passes and the optimiser's steps allocated.
class RoleGuesser {
 public:
  RoleGuesser(const Record& record, const AllocatorHistory& history) {
    for (const Block& block : history.blocks) {
      const Tensor::Origin stage = tensor_in(record, block).origin;
      if (stage == Tensor::backward) backward_steps_.push_back(block.life.first);
      if (stage == Tensor::update) update_steps_.push_back(block.life.first);
    }
  }

  std::string_view role_of(const Block& block, Tensor::Origin stage) const {
    const auto lives_into = [&](const std::vector<Id>& steps) {
      const auto next = std::ranges::upper_bound(steps, block.life.first);
      return next != steps.end() && *next < block.life.end;
    };
    if (stage == Tensor::making_module) return "parameter";
    if (stage == Tensor::update) return block.is_freed ? "temporary" : "optimizer";
    if (stage == Tensor::forward && block.is_freed && lives_into(backward_steps_))
      return "activation";
    if (stage == Tensor::backward && lives_into(update_steps_)) return "gradient";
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

void add_allocations(const Record& record, const Device& device, const AllocatorHistory& history,
                     Report& report) {
  PackedTimeline timeline{{"device"}, {role_names.begin(), role_names.end()}};
  timeline.operations.knows_layers = true;
  timeline.buffers.reserve(history.blocks.size());
  timeline.steps.reserve(history.steps);
  // Operation N + 1 makes the variables of name N.
  timeline.add_operation({"start", {}, {}, false, {}}, {});
  timeline.steps.push_back({"start", 0, {}, false});
  std::vector<OperationFlow::Pass> passes{OperationFlow::forward};
  std::vector<Id> from_before;
  std::map<std::pair<Id, bool>, Id> names;
  const RoleGuesser guesser(record, history);
  for (const Block& block : history.blocks) {
    const Tensor& tensor = tensor_in(record, block);
    const bool is_from_before = block.life.first == 0;
    const auto [entry, is_new] =
        names.try_emplace({block.tensor, is_from_before}, timeline.names.size());
    if (is_new) {
      const std::string name = !tensor.name.empty() ? tensor.name
                               : is_from_before     ? "(before the recording)"
                                                    : "(no stack)";
      const std::string layer = layer_of(tensor.module);
      timeline.add_name(with_any_layer(name, layer), {tensor.shape, tensor.source});
      timeline.add_operation({name, tensor.source, {}, false, {}, layer}, {.pass = tensor.pass});
    }
    const auto variable = static_cast<Id>(timeline.buffers.size());
    timeline.add_buffer(entry->second,
                        tensor.role.empty() ? guesser.role_of(block, tensor.origin) : tensor.role,
                        0, block.size, block.life, block.size - block.requested);
    if (tensor.is_idle) report.process->hints.idle[variable] = 0;
    if (is_from_before) {
      from_before.push_back(variable);
    } else {
      const std::string_view type =
          tensor.role.empty() ? std::string_view("allocation") : tensor.operation;
      timeline.steps.push_back({type, entry->second + 1, PackedList::of_ids({variable})});
      passes.push_back(tensor.pass);
    }
  }
  timeline.steps.front().buffers = PackedList::of_ids(std::move(from_before));
  timeline.operations.flow_by_step = flow_by_step(device, std::move(passes));
  add_timeline(std::move(timeline), report);
  // The timeline's steps are allocations.
  report.graph.erase("kernels");
}

}  // namespace headroom::record
