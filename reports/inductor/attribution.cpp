#include "reports/inductor/attribution.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "reports/inductor/arithmetic.hpp"
#include "reports/inductor/library_calls.hpp"
#include "reports/inductor/library_results.hpp"
#include "reports/inductor/lowered_graph.hpp"

namespace headroom::inductor {
namespace {

// "gelu" for "cpp_fused_gelu_3". The number changes with every kernel before it.
std::string short_name(const Execution::Call& call) {
  static const RE2 generated(R"((?:cpp|triton_[a-z]+)_fused_+(.*?)_\d+)", RE2::Latin1);
  constexpr std::size_t longest = 40;
  std::string name = call.function;
  RE2::FullMatch(call.function, generated, &name);
  return call.is_library || name.size() <= longest
             ? name
             : name.substr(0, name.rfind('_', longest)) + "...";
}

// The scopes of "blocks.3.attention.query" are "blocks.3", "attention" and "query".
std::vector<std::string> scopes_of(const std::string& module) {
  static const RE2 scope(R"(([^.]+(?:\.\d+\b)?)\.?)", RE2::Latin1);
  std::vector<std::string> scopes;
  re2::StringPiece rest(module);
  for (std::string each; RE2::Consume(&rest, scope, &each);) scopes.push_back(each);
  return scopes;
}

void keep_heaviest_branch(const std::vector<StepRange>& branches,
                          std::vector<std::optional<Activity>>& products) {
  const StepRange heaviest = std::ranges::max(branches, {}, [&](const StepRange& branch) {
    double flops = 0;
    for (Id step = branch.first; step < branch.end; ++step)
      flops += products[step] ? products[step]->amount : 0;
    return flops;
  });
  for (Id step = branches.front().first; step < branches.back().end; ++step) {
    if (!heaviest.contains(step)) products[step].reset();
  }
}

// What a trace has for one graph, to look calls up in.
struct GraphIndex {
  explicit GraphIndex(const Graph& graph)
      : nodes(graph.nodes),
        stacks(nlohmann::json::parse(graph.stacks.empty() ? "{}" : graph.stacks, nullptr, false)) {
    if (!stacks.is_object()) throw DecodeError("the kernels' stack traces are no JSON object");
  }

  SourceLine source_of_handle(const std::string& handle) const {
    const auto found = stacks.find(handle);
    if (found == stacks.end() || !found->is_array() || found->empty() ||
        !found->front().is_string())
      return {};
    return source_of_stack(found->front());
  }

  LoweredGraph nodes;
  nlohmann::json stacks;
};

class Attributor {
 public:
  Attributor(const Compilation& compilation, Execution execution, Report& report)
      : compilation_(compilation),
        execution_(std::move(execution)),
        report_(report),
        graphs_{GraphIndex(compilation.forward),
                GraphIndex(compilation.backward.value_or(Graph()))} {}

  void add_to_report() && {
    node_of_step_ = settle_results(execution_, graphs_[0].nodes, graphs_[1].nodes);
    for (Id step = 0; step < execution_.calls.size(); ++step) add_step(step);
    const auto is_on_device = [](const Array& array) {
      return !array.device.empty() && array.device != "cpu";
    };
    const auto on_device = std::ranges::find_if(execution_.arrays, is_on_device);
    device_ = on_device == execution_.arrays.end() ? "cpu" : on_device->device;
    report_.target.name = "inductor-" + device_;
    timeline_.spaces = {"device"};
    if (device_ != "cpu") {
      timeline_.spaces.emplace_back("host");
      report_.warnings.push_back(
          fmt::format("the figures for {} are unverified: Headroom has been checked against "
                      "measurements only on the CPU",
                      device_));
    }
    add_buffers();
    add_products();
    timeline_.categories = {"parameter", "input", "constant", "saved", "output", "temp", "scratch"};
    timeline_.operations.has_partial_scopes = true;
    timeline_.operations.advice_on_naming_layers =
        "Keep the model's layers in an nn.ModuleList or an nn.Sequential";
    add_timeline(std::move(timeline_), report_);
  }

 private:
  using Array = Execution::Array;

  // The inputs are numbered as primals_1 in training, and as arg0_1 otherwise.
  Compilation::Input input_of(const Array& array) const {
    static const RE2 numbered(R"((primals_|arg)(\d{1,9})(?:_1)?)", RE2::Latin1);
    std::string start;
    std::size_t number = 0;
    if (!RE2::FullMatch(array.name, numbered, &start, &number)) return {array.name};
    const std::size_t place = start == "arg" ? number : number - 1;
    return place < compilation_.inputs.size() ? compilation_.inputs[place]
                                              : Compilation::Input{array.name};
  }

  // Without stack traces, a kernel is put down to what reads the latest of its operands.
  Id node_after_operands(const Execution::Call& call, const std::vector<Id>& producers,
                         const LoweredGraph& nodes) const {
    std::vector<Id> read;
    for (const Id step : producers) {
      if (execution_.calls[step].is_backward == call.is_backward)
        read.push_back(node_of_step_[step]);
    }
    for (const Execution::Operand& operand : call.operands) {
      if (operand.array != no_id) read.push_back(nodes.find(execution_.arrays[operand.array].name));
    }
    std::erase_if(read, [&](Id node) { return node == no_id || nodes[node].readers.empty(); });
    return read.empty() ? no_id : nodes[std::ranges::max(read)].readers.front();
  }

  void add_step(Id step) {
    const Execution::Call& call = execution_.calls[step];
    Timeline::Entry& entry = timeline_.steps.emplace_back();
    entry.type = call.is_library ? "library" : "kernel";
    entry.flow.pass = call.is_backward ? OperationFlow::backward : OperationFlow::forward;
    std::map<Id, std::string> parameters;
    for (std::size_t at = 0; at < call.operands.size(); ++at) {
      if (call.operands[at].array == no_id) continue;
      const Array& array = execution_.arrays[call.operands[at].array];
      const Id writer = array.writer == step && at < call.updated && array.former != no_id
                            ? execution_.arrays[array.former].writer
                            : array.writer;
      if (writer < step) entry.flow.producers.push_back(writer);
      if (array.role != Array::input) continue;
      const Compilation::Input input = input_of(array);
      entry.flow.weights.push_back(input.name);
      if (input.is_parameter) parameters[call.operands[at].array] = input.name;
    }
    // A kernel may end one module and begin the next. The parameters come in the order of their
    // use.
    const std::string last = parameters.empty() ? "" : parameters.rbegin()->second;
    const std::string module =
        last.substr(0, last.find('.') == std::string::npos ? 0 : last.rfind('.'));
    if (!last.empty()) entry.operation.inputs = {last};
    entry.flow.scopes = scopes_of(module);
    entry.operation.name = fmt::format("{}{}{}{}", module, module.empty() ? "" : "/",
                                       short_name(call), call.is_backward ? " (backward)" : "");

    const GraphIndex& graph = graphs_[call.is_backward ? 1 : 0];
    Id& node = node_of_step_[step];
    if (node == no_id) node = node_after_operands(call, entry.flow.producers, graph.nodes);
    entry.operation.source = graph.source_of_handle(call.handle);
    if (entry.operation.source.file.empty() && node != no_id)
      entry.operation.source = graph.nodes[node].source;
  }

  Timeline::Buffer buffer_of(const Array& array, const Sizes& sizes) const {
    constexpr std::array categories{"input", "constant", "temp", "saved", "output"};
    const ElementType type = element_type(array.type);
    Timeline::Buffer buffer{array.name,
                            {fmt::format("{}[{}]", type.name, fmt::join(sizes, ",")), {}},
                            categories[array.role],
                            array.device == "cpu" && device_ != "cpu" ? 1U : 0U,
                            array.elements * type.bytes,
                            array.life};
    if (array.role <= Array::constant) {
      const Compilation::Input input = input_of(array);
      buffer.name = input.name;
      buffer.life.reset();
      if (input.is_parameter) buffer.category = "parameter";
    } else if (array.name.empty() && array.writer != no_id) {
      buffer.name = timeline_.steps[array.writer].operation.name;
      buffer.origin.source = timeline_.steps[array.writer].operation.source;
    }
    return buffer;
  }

  void add_buffers() {
    std::vector<Argument> arguments;
    std::vector<Id> buffer_of_array;
    for (const Array& array : execution_.arrays) {
      // A block may be given to another array before anything has written it.
      const bool is_real = array.sizes && (array.role <= Array::constant || array.life.size() > 0);
      buffer_of_array.push_back(is_real ? static_cast<Id>(timeline_.buffers.size()) : no_id);
      if (!is_real) continue;
      const Timeline::Buffer& buffer =
          timeline_.buffers.emplace_back(buffer_of(array, array.sizes.value_or(Sizes())));
      if (array.role == Array::input)
        arguments.push_back({buffer.name, buffer.origin.shape, buffer.bytes});
    }
    report_.arguments = Lazy(std::move(arguments));
    for (Id step = 0; step < execution_.calls.size(); ++step) {
      const Execution::Call& call = execution_.calls[step];
      Timeline::Entry& entry = timeline_.steps[step];
      std::set<Id> used;
      for (const Id result : call.results) used.insert(buffer_of_array[result]);
      for (const Execution::Operand& operand : call.operands)
        used.insert(operand.array == no_id ? no_id : buffer_of_array[operand.array]);
      used.erase(no_id);
      for (const Id buffer : used) {
        SourceLine& source = timeline_.buffers[buffer].origin.source;
        if (source.file.empty()) source = entry.operation.source;
      }
      if (const Bytes scratch = scratch_of(execution_, call, compilation_.threads); scratch > 0) {
        used.insert(static_cast<Id>(timeline_.buffers.size()));
        timeline_.buffers.push_back({entry.operation.name,
                                     {"scratch", entry.operation.source},
                                     "scratch",
                                     0,
                                     scratch,
                                     StepRange{step, step + 1}});
        if (call.function != "convolution_backward")
          report_.instrumentation = fmt::format("{} threads", compilation_.threads);
      }
      entry.buffers.assign(used.begin(), used.end());
    }
  }

  void add_products() {
    std::vector<std::optional<Activity>> by_step;
    std::set<std::string> hidden;
    for (const Execution::Call& call : execution_.calls) {
      if (!by_step.emplace_back(product_of(execution_, call)) && hides_products(call))
        hidden.insert(short_name(call));
    }
    for (const std::vector<StepRange>& branches : execution_.choices)
      keep_heaviest_branch(branches, by_step);
    Activities products;
    for (Id step = 0; step < by_step.size(); ++step) {
      if (std::optional<Activity>& product = by_step[step]) {
        product->name = timeline_.steps[step].operation.name;
        product->source = timeline_.steps[step].operation.source;
        products.list.push_back(std::move(*product));
      }
    }
    if (!hidden.empty())
      products.warnings.push_back(fmt::format(
          "the FLOPs leave out what the trace does not describe: {}", fmt::join(hidden, ", ")));
    report_.products = Lazy(std::move(products));
  }

  const Compilation& compilation_;
  Execution execution_;
  Report& report_;
  std::array<GraphIndex, 2> graphs_;  // Forward and backward.
  std::vector<Id> node_of_step_;
  std::string device_;
  Timeline timeline_;
};

}  // namespace

void add_execution(const Compilation& compilation, Execution execution, Report& report) {
  Attributor(compilation, std::move(execution), report).add_to_report();
}

}  // namespace headroom::inductor
