#include "reports/inductor/library_results.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "reports/inductor/arithmetic.hpp"

namespace headroom::inductor {
namespace {

// Nothing where one is an expression.
std::optional<Sizes> fixed_sizes(const std::vector<std::string>& texts) {
  static const RE2 number(R"((\d{1,15}))", RE2::Latin1);
  Sizes sizes;
  for (const std::string& text : texts) {
    if (!RE2::FullMatch(text, number, &sizes.emplace_back())) return std::nullopt;
  }
  return sizes;
}

class ResultSettler {
 public:
  ResultSettler(Execution& execution, LoweredGraph& forward, LoweredGraph& backward)
      : execution_(execution), forward_(forward), backward_(backward) {}

  std::vector<Id> settle() && {
    settle_sizes();
    for (Id array = 0; array < execution_.arrays.size(); ++array) {
      const Execution::Array& each = execution_.arrays[array];
      if (each.writer != no_id && each.sizes && !each.is_resumed)
        execution_.calls[each.writer].results.push_back(array);
    }
    std::vector<Id> nodes;
    nodes.reserve(execution_.calls.size());
    for (const Execution::Call& call : execution_.calls) nodes.push_back(settle_types(call));
    // An array comes after its former one.
    for (Execution::Array& array : execution_.arrays) {
      if (array.type.empty() && array.former != no_id)
        array.type = execution_.arrays[array.former].type;
    }
    return nodes;
  }

 private:
  LoweredGraph& graph_of(const Execution::Call& call) {
    return call.is_backward ? backward_ : forward_;
  }

  [[noreturn]] void refuse(std::string_view what, const Execution::Call& call,
                           std::string_view advice) {
    throw UnknownMemory("nothing gives the {} of a result of {:.60}; {}", what, call.function,
                        graph_of(call).is_empty()
                            ? "the trace has no lowered graph, as when Inductor's cache gave the "
                              "code, which TORCHINDUCTOR_FX_GRAPH_CACHE=0 and "
                              "TORCHINDUCTOR_AUTOGRAD_CACHE=0 prevent"
                            : advice);
  }

  std::vector<bool> used_arrays() const {
    std::vector<bool> is_used(execution_.arrays.size());
    for (const Execution::Call& call : execution_.calls) {
      for (const Execution::Operand& operand : call.operands) {
        if (operand.array != no_id) is_used[operand.array] = true;
      }
    }
    for (Id array = 0; array < is_used.size(); ++array) {
      const Execution::Array& each = execution_.arrays[array];
      if (each.former != no_id) is_used[each.former] = true;
      if (each.role != Execution::Array::temporary) is_used[array] = true;
    }
    return is_used;
  }

  // The code may make its calls in another order than the graph. So the graph gives a layout only
  // where it has a node for each call of the function, and all of them agree.
  const LoweredGraph::Result* agreed_result(const Execution::Array& array) {
    const Execution::Call& call = execution_.calls[array.writer];
    LoweredGraph& graph = graph_of(call);
    const std::span<const Id> nodes = graph.nodes_of(call.function);
    const auto is_alike = [&](const Execution::Call& other) {
      return other.is_backward == call.is_backward && other.function == call.function;
    };
    if (std::ranges::count_if(execution_.calls, is_alike) != std::ssize(nodes)) return nullptr;
    const LoweredGraph::Result* agreed = nullptr;
    for (const Id node : nodes) {
      const auto found = graph[node].results.find(array.member);
      if (found == graph[node].results.end() || (agreed != nullptr && *agreed != found->second))
        return nullptr;
      agreed = &found->second;
    }
    return agreed;
  }

  void settle_sizes() {
    const std::vector<bool> is_used = used_arrays();
    std::map<Id, Sizes> strides_of_settled;
    for (Id id = 0; id < is_used.size(); ++id) {
      Execution::Array& array = execution_.arrays[id];
      if (array.sizes || array.is_tuple || !is_used[id]) continue;
      if (array.former != no_id) {
        array.sizes = execution_.arrays[array.former].sizes;
        array.elements = execution_.arrays[array.former].elements;
        strides_of_settled[id] = strides_of_settled[array.former];
        continue;
      }
      if (array.writer == no_id) throw DecodeError("a tensor is indexed as if it were a tuple");
      const LoweredGraph::Result* result = agreed_result(array);
      array.sizes = result != nullptr ? fixed_sizes(result->sizes) : std::nullopt;
      const auto strides = result != nullptr ? fixed_sizes(result->strides) : std::nullopt;
      if (!array.sizes || !strides || array.sizes->size() != strides->size())
        refuse("size", execution_.calls[array.writer],
               "the code states it only while Inductor's `size_asserts` is on");
      array.elements = elements_spanned(*array.sizes, *strides);
      strides_of_settled[id] = *strides;
    }
    for (Execution::Call& call : execution_.calls) {
      for (Execution::Operand& operand : call.operands) {
        if (!operand.sizes.empty() || !strides_of_settled.contains(operand.array)) continue;
        operand.sizes = execution_.arrays[operand.array].sizes.value_or(Sizes());
        operand.strides = strides_of_settled.at(operand.array);
      }
    }
  }

  Id settle_types(const Execution::Call& call) {
    LoweredGraph& graph = graph_of(call);
    if (!call.is_library || call.results.empty()) return no_id;
    // What the call allocates comes after any new array that it was given.
    const Id node = graph.take(call.function, execution_.arrays[call.results.back()]);
    for (const Id result : call.results) {
      Execution::Array& array = execution_.arrays[result];
      if (!array.type.empty() || array.former != no_id) continue;
      if (node == no_id || !graph[node].results.contains(array.member) ||
          !graph[node].results.at(array.member).may_have(*array.sizes))
        refuse("type", call, "the lowered graph has no such result of that size");
      array.type = graph[node].results.at(array.member).type;
    }
    return node;
  }

  Execution& execution_;
  LoweredGraph& forward_;
  LoweredGraph& backward_;
};

}  // namespace

std::vector<Id> settle_results(Execution& execution, LoweredGraph& forward,
                               LoweredGraph& backward) {
  return ResultSettler(execution, forward, backward).settle();
}

}  // namespace headroom::inductor
