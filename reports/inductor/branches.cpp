#include "reports/inductor/branches.hpp"

#include <algorithm>

namespace headroom::inductor {
namespace {

// Remembers a function's names without keeping their blocks alive.
class NamesBeforeBranch {
 public:
  explicit NamesBeforeBranch(Names names) : names_(std::move(names)) {
    for (auto& [name, value] : names_) {
      if (value.items) value = list_of(*value.items);
      // A tuple's members could not be brought back.
      if (!value.block || value.block->array().is_tuple) continue;
      array_of_name_[name] = value.block->id();
      blocks_[value.block->id()] = value.block;
      value.block.reset();
    }
  }

  bool contains(const std::string& name) const { return names_.contains(name); }

  Names restore(Execution& execution) {
    Names names = names_;
    for (auto& [name, value] : names) {
      if (value.items) value = list_of(*value.items);
    }
    for (const auto& [name, array] : array_of_name_) {
      std::shared_ptr<Block>& block = names.at(name).block;
      block = blocks_.at(array).lock();
      if (block) continue;
      Execution::Array resumed = execution.arrays[array];
      resumed.life = {static_cast<Id>(execution.calls.size())};
      resumed.former = array;
      resumed.is_resumed = true;
      block = std::make_shared<Block>(execution, std::move(resumed));
      blocks_.at(array) = block;
    }
    return names;
  }

 private:
  Names names_;
  std::map<std::string, Id> array_of_name_;
  std::map<Id, std::weak_ptr<Block>> blocks_;
};

// The results of all branches have the same shapes, but one may be a view of a larger block. This
// calls `visit` with each, and with its name and place.
template <typename Visit>
void for_each_listed_block(const Names& names, Visit visit) {
  for (const auto& [name, value] : names) {
    for (std::size_t at = 0; value.items && at < value.items->size(); ++at) {
      if (const Value& item = (*value.items)[at]; item.block) visit(std::pair(name, at), item);
    }
  }
}

}  // namespace

void run_every_branch(std::span<const std::function<void()>> branches, Names& names,
                      Execution& execution) {
  NamesBeforeBranch before(names);
  Names survivors;
  std::map<std::pair<std::string, std::size_t>, std::int64_t> most_elements;
  std::vector<StepRange> steps;
  for (const std::function<void()>& branch : branches) {
    if (!steps.empty()) {
      for (const auto& [name, value] : names) {
        if (before.contains(name) && value.block) survivors.emplace(name, value);
      }
      names = before.restore(execution);
    }
    const auto first = static_cast<Id>(execution.calls.size());
    branch();
    steps.push_back({first, static_cast<Id>(execution.calls.size())});
    for_each_listed_block(names, [&](const auto& place, const Value& result) {
      most_elements[place] = std::max(most_elements[place], result.block->array().elements);
    });
  }
  for_each_listed_block(names, [&](const auto& place, const Value& result) {
    if (result.block->array().role != Execution::Array::temporary ||
        result.block->array().elements >= most_elements.at(place))
      return;
    result.block->reuse(result.sizes);
    result.block->array().elements = most_elements.at(place);
  });
  names.merge(survivors);
  execution.choices.push_back(std::move(steps));
}

}  // namespace headroom::inductor
