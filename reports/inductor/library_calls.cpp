#include "reports/inductor/library_calls.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "reports/inductor/arithmetic.hpp"
#include "reports/support/error.hpp"

namespace headroom::inductor {
namespace {

using AxisOrder = std::array<std::size_t, 4>;

// A call's arguments by place, with sizes as numbers that cannot overflow.
class Operands {
 public:
  Operands(const Execution& execution, const Execution::Call& call)
      : execution_(execution), call_(call) {}

  const Execution::Operand& operator[](std::size_t place) const {
    if (place >= call_.operands.size())
      throw DecodeError("{:.60} lacks an argument", call_.function);
    return call_.operands[place];
  }
  // An axis below zero counts from the end.
  double size(std::size_t place, std::ptrdiff_t axis) const {
    const Sizes& sizes = (*this)[place].sizes;
    const auto index = static_cast<std::size_t>(axis < 0 ? axis + std::ssize(sizes) : axis);
    if (index >= sizes.size())
      throw DecodeError("an argument of {:.60} has too few axes", call_.function);
    return static_cast<double>(sizes[index]);
  }
  double elements(std::size_t place) const { return product((*this)[place].sizes); }
  double number(std::size_t place, std::size_t item = 0) const {
    const std::vector<double>& numbers = (*this)[place].numbers;
    return item < numbers.size() ? numbers[item] : 0;
  }
  ElementType type(std::size_t place) const {
    if ((*this)[place].array == no_id)
      throw DecodeError("an argument of {:.60} is no tensor", call_.function);
    return element_type(execution_.arrays[(*this)[place].array].type);
  }
  double bytes(std::size_t place) const {
    return elements(place) * static_cast<double>(type(place).bytes);
  }
  // Whether it is dense, with four axes in this order from the innermost.
  bool is_laid_out(std::size_t place, const AxisOrder& order) const {
    const Execution::Operand& operand = (*this)[place];
    if (operand.sizes.size() != order.size() || operand.strides.size() != order.size())
      return false;
    double stride = 1;
    for (const std::size_t axis : order) {
      if (operand.sizes[axis] != 1 && static_cast<double>(operand.strides[axis]) != stride)
        return false;
      stride *= static_cast<double>(operand.sizes[axis]);
    }
    return true;
  }
  double result_elements() const {
    return call_.results.empty()
               ? 0
               : product(execution_.arrays[call_.results.front()].sizes.value_or(Sizes()));
  }

 private:
  static double product(const Sizes& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), 1.0, [](double all, std::int64_t size) {
      return all * static_cast<double>(size);
    });
  }

  const Execution& execution_;
  const Execution::Call& call_;
};

// Flash attention gives each thread one block of scores. These are its rows and its columns.
std::pair<double, double> attention_block(double queries, double keys) {
  const double rows = queries >= 768 ? 256 : queries >= 192 ? 64 : 32;
  return {std::min(rows, queries), std::min(512.0, keys)};
}

// The arguments are the queries, keys and values, each [batch, heads, length, depth].
double flash_attention_scratch(const Operands& operands, double threads, bool keeps_sums) {
  const auto [rows, columns] = attention_block(operands.size(0, 2), operands.size(1, 2));
  const double narrow_copy = operands.type(0).bytes < 4 ? rows * columns * 2 : 0;
  const double sums =
      keeps_sums ? 0 : operands.size(0, 0) * operands.size(0, 1) * operands.size(0, 2) * 4;
  return threads * ((rows * columns + 2 * rows + rows * operands.size(0, 3)) * 4 + narrow_copy) +
         sums;
}

// The gradient comes first. It is copied unless it is laid out as [batch, length, heads, depth].
double flash_attention_backward_scratch(const Operands& operands, double threads) {
  const auto [rows, columns] = attention_block(operands.size(1, 2), operands.size(2, 2));
  const bool is_laid_out = operands.is_laid_out(0, {3, 1, 2, 0});
  const double cell = operands.type(1).bytes < 4 ? 6 : 4;
  return (is_laid_out ? 0 : operands.bytes(0)) + threads * 2 * rows * columns * cell + rows * 4;
}

// It projects to queries, keys and values, copies those by head, and then makes all of the scores.
double whole_attention_bytes(const Operands& operands, double heads) {
  const double input = operands.bytes(0);
  const double scores = operands.size(0, 0) * heads * operands.size(0, 1) * operands.size(0, 1) *
                        static_cast<double>(operands.type(0).bytes);
  return std::max(6 * input, 3 * input + scores);
}

double encoder_layer_bytes(const Operands& operands) {
  constexpr std::size_t heads = 2;
  constexpr std::size_t norm_first = 8;
  constexpr std::size_t first_weight = 14;
  const double input = operands.bytes(0);
  const double hidden =
      input / std::max(operands.size(0, -1), 1.0) * operands.size(first_weight, 0);
  return std::max(whole_attention_bytes(operands, operands.number(heads)), 2 * input + hidden) +
         operands.number(norm_first) * input;
}

// The arguments are the gradient, the input and the weight. If either of the last two has its
// channels last, a gradient that has not is copied to that layout.
double convolution_backward_scratch(const Operands& operands) {
  constexpr AxisOrder contiguous{3, 2, 1, 0};
  constexpr AxisOrder channels_last{1, 3, 2, 0};
  const auto asks_for_channels_last = [&](std::size_t place) {
    return operands.is_laid_out(place, channels_last) && !operands.is_laid_out(place, contiguous);
  };
  const bool is_copied = (asks_for_channels_last(1) || asks_for_channels_last(2)) &&
                         !operands.is_laid_out(0, channels_last);
  return is_copied ? operands.bytes(0) : 0;
}

// Each element of the result sums over one filter. In a transposed one, each of the input's does.
double convolution_flops(const Operands& operands, double elements, std::size_t weight) {
  return 2 * elements * operands.elements(weight) / std::max(operands.size(weight, 0), 1.0);
}

}  // namespace

Bytes scratch_of(const Execution& execution, const Execution::Call& call, std::int64_t threads) {
  const Operands operands(execution, call);
  const std::string& function = call.function;
  double bytes = 0;
  if (function == "_scaled_dot_product_flash_attention_for_cpu") {
    bytes =
        flash_attention_scratch(operands, static_cast<double>(threads), call.results.size() > 1);
  } else if (function == "_scaled_dot_product_flash_attention_for_cpu_backward") {
    bytes = flash_attention_backward_scratch(operands, static_cast<double>(threads));
  } else if (function == "_transformer_encoder_layer_fwd") {
    bytes = encoder_layer_bytes(operands) - operands.bytes(0);
  } else if (function == "_native_multi_head_attention") {
    bytes = whole_attention_bytes(operands, operands.number(4)) - operands.bytes(0);
  } else if (function == "convolution_backward") {
    bytes = convolution_backward_scratch(operands);
  }
  return bytes > 0 && execution.arrays[operands[0].array].device == "cpu" ? as_size(bytes) : 0;
}

std::optional<Activity> product_of(const Execution& execution, const Execution::Call& call) {
  const Operands operands(execution, call);
  const std::string& function = call.function;
  const auto product = [&](std::size_t left, double flops) {
    const std::string shape = fmt::format("[{}] x [{}]", fmt::join(operands[left].sizes, ","),
                                          fmt::join(operands[left + 1].sizes, ","));
    return Activity{operands.type(left).name, "", shape, {}, std::nullopt, 1, flops};
  };
  const bool has_bias = function == "addmm" || function == "bias_addmm" || function == "baddbmm";
  if (has_bias || function == "mm" || function == "bmm" || function == "_int_mm" ||
      function == "_scaled_mm") {
    const std::size_t left = has_bias ? 1 : 0;
    return product(left, 2 * operands.elements(left) * operands.size(left + 1, -1));
  }
  if (function == "convolution") {
    const auto transposed =
        std::ranges::find(call.operands, "transposed", &Execution::Operand::keyword);
    const bool is_transposed =
        transposed != call.operands.end() && transposed->numbers == std::vector{1.0};
    return product(
        0, convolution_flops(operands,
                             is_transposed ? operands.elements(0) : operands.result_elements(), 1));
  }
  if (function == "convolution_backward") {
    constexpr std::size_t transposed = 7;
    constexpr std::size_t wanted = 10;
    const double each =
        convolution_flops(operands, operands.elements(operands.number(transposed) != 0 ? 1 : 0), 2);
    return product(1, each * (operands.number(wanted, 0) + operands.number(wanted, 1)));
  }
  if (!function.starts_with("_scaled_dot_product_")) return std::nullopt;
  // The backward pass makes the scores again, and then four gradients.
  const bool is_backward = function.ends_with("_backward");
  const std::size_t queries = is_backward ? 1 : 0;
  const double depth = operands.size(queries, -1);
  const double scores =
      operands.elements(queries) / std::max(depth, 1.0) * operands.size(queries + 1, -2);
  const double value_depth = operands.size(queries + 2, -1);
  return product(queries,
                 2 * scores * (is_backward ? 3 * depth + 2 * value_depth : depth + value_depth));
}

bool hides_products(const Execution::Call& call) {
  static const RE2 in_library("linear|conv|attention|transformer|rnn|mm$", RE2::Latin1);
  static const RE2 generated("^triton_tem_", RE2::Latin1);
  return RE2::PartialMatch(call.function, call.is_library ? in_library : generated);
}

}  // namespace headroom::inductor
