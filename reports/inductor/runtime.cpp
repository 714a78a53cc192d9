#include "reports/inductor/runtime.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "reports/inductor/arithmetic.hpp"

namespace headroom::inductor {
namespace {

Value view_of(const Value& tensor, const Value& sizes, const Value& strides) {
  block_of(tensor);
  return {tensor.block, sizes_of(sizes), sizes_of(strides)};
}

}  // namespace

std::optional<Value> calculated(const std::string& function, const Arguments& arguments) {
  std::vector<double> numbers;
  for (const Value& each : arguments.values) {
    if (!each.number) return std::nullopt;
    numbers.push_back(*each.number);
  }
  const std::optional<double> number = calculate(function, numbers);
  return number ? std::optional(Value{.number = number}) : std::nullopt;
}

std::string type_in(const Value& value) { return value.word.substr(value.word.find('.') + 1); }

Value Runtime::call(const std::string& function, const Arguments& arguments) {
  if (function.starts_with("empty_strided") || function == "rand_strided")
    return allocate(function, arguments);
  if (function == "reinterpret_tensor" || function == "torch.as_strided")
    return view_of(arguments[0], arguments[1], arguments[2]);
  if (function == "alloc_from_pool") return view_of(arguments[0], arguments[3], arguments[4]);
  if (function == "copy_if_misaligned") return arguments[0];
  static const RE2 library(
      R"((?:extern_kernels|aten|inductor_ops|torch\.ops\.\w+)\.(\w+)(?:\.\w+)?)", RE2::Latin1);
  if (std::string name; RE2::FullMatch(function, library, &name))
    return call_library(name, arguments);
  if (const auto number = calculated(function, arguments)) return *number;
  static const RE2 without_memory(
      R"(get_raw_stream|run_intermediate_hooks|float|int|bool|(?:torch\.)?device|)"
      R"(torch\.\w+\.(?:set_device|synchronize))",
      RE2::Latin1);
  if (RE2::FullMatch(function, without_memory)) return {};
  throw DecodeError("it calls {:.60}", function);
}

Value Runtime::call_method(const Value& owner, const std::string& method, Arguments arguments) {
  if (method == "clear" && owner.items) {
    owner.items->clear();
    return {};
  }
  if (method == "size") return list_of_sizes(owner.sizes);
  if (method == "stride") return list_of_sizes(owner.strides);
  if (method == "item") return {};
  if (method == "as_strided") return view_of(owner, arguments[0], arguments[1]);
  if (!method.ends_with('_')) throw DecodeError("it calls the method {:.60}", method);
  arguments.values.insert(arguments.values.begin(), owner);
  arguments.keywords.insert(arguments.keywords.begin(), "");
  return call_library(method, arguments);
}

void Runtime::launch(const std::string& kernel, std::size_t updated, const Arguments& arguments) {
  add_call({kernel, false, is_backward_, {}, {}, updated, {}}, arguments);
}

Value Runtime::allocate(const std::string& function, const Arguments& arguments) {
  constexpr std::string_view with_device = "empty_strided_";
  const std::string device = function.starts_with(with_device) ? function.substr(with_device.size())
                                                               : arguments.named("device", 2).word;
  const Sizes sizes = sizes_of(arguments[0]);
  const Sizes strides = sizes_of(arguments[1]);
  Execution::Array array{.type = type_in(arguments.named("dtype", 2)),
                         .device = device.substr(0, device.find_first_of(":_")),
                         .sizes = sizes,
                         .elements = elements_spanned(sizes, strides),
                         .life = {static_cast<Id>(execution_.calls.size())}};
  return {std::make_shared<Block>(execution_, std::move(array)), sizes, strides};
}

Value Runtime::call_library(const std::string& function, const Arguments& arguments) {
  static const std::set<std::string> views{
      "view",      "reshape", "_unsafe_view", "view_as_real", "view_as_complex",
      "permute",   "select",  "slice",        "expand",       "squeeze",
      "unsqueeze", "alias",   "as_strided",   "_conj",        "wait_tensor"};
  if (views.contains(function)) return arguments[0];
  const auto step = static_cast<Id>(execution_.calls.size());
  add_call({function, true, is_backward_, {}, {}, 0, {}}, arguments);
  if (function.ends_with('_') || std::ranges::count(arguments.keywords, "out") > 0)
    return arguments.named("out", 0);
  Execution::Array result{.life = {step}, .writer = step};
  for (const Execution::Operand& operand : execution_.calls.back().operands) {
    if (operand.array != no_id && result.device.empty())
      result.device = execution_.arrays[operand.array].device;
  }
  return {std::make_shared<Block>(execution_, std::move(result))};
}

void Runtime::add_call(Execution::Call call, const Arguments& arguments) {
  call.handle = std::exchange(handle_, "");
  for (std::size_t at = 0; at < arguments.values.size(); ++at)
    add_operand(arguments[at], arguments.keywords[at], call);
  execution_.calls.push_back(std::move(call));
}

void Runtime::add_operand(const Value& value, const std::string& keyword, Execution::Call& call) {
  Execution::Operand operand{
      keyword, value.block ? value.block->id() : no_id, value.sizes, value.strides, {}};
  if (value.number) operand.numbers = {*value.number};
  // The first call that gets a new array writes it. One with a name was given to the graph, as the
  // gradient that a backward graph starts from is.
  if (value.block && value.block->array().role == Execution::Array::temporary &&
      value.block->array().name.empty() && value.block->array().writer == no_id)
    value.block->array().writer = static_cast<Id>(execution_.calls.size());
  for (const Value& item : value.items ? *value.items : Values()) {
    if (item.block) add_operand(item, keyword, call);
    if (item.number) operand.numbers.push_back(*item.number);
  }
  call.operands.push_back(std::move(operand));
}

}  // namespace headroom::inductor
