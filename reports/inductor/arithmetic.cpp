#include "reports/inductor/arithmetic.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "reports/limits.hpp"

namespace headroom::inductor {

std::optional<double> calculate(std::string_view function, std::span<const double> numbers) {
  if (numbers.empty()) return std::nullopt;
  if (function == "max") return std::ranges::max(numbers);
  if (function == "min") return std::ranges::min(numbers);
  if (function == "if") return numbers[numbers[1] != 0 ? 0 : 2];
  using Function = double (*)(double, double);
  static const std::map<std::string_view, Function> functions{
      {"+", [](double a, double b) { return a + b; }},
      {"-", [](double a, double b) { return a - b; }},
      {"*", [](double a, double b) { return a * b; }},
      {"/", [](double a, double b) { return a / b; }},
      {"//", [](double a, double b) { return std::floor(a / b); }},
      {"%", [](double a, double b) { return a - b * std::floor(a / b); }},
      {"**", [](double a, double b) { return std::pow(a, b); }},
      {"<", [](double a, double b) -> double { return a < b ? 1 : 0; }},
      {"<=", [](double a, double b) -> double { return a <= b ? 1 : 0; }},
      {">", [](double a, double b) -> double { return a > b ? 1 : 0; }},
      {">=", [](double a, double b) -> double { return a >= b ? 1 : 0; }},
      {"==", [](double a, double b) -> double { return a == b ? 1 : 0; }},
      {"!=", [](double a, double b) -> double { return a != b ? 1 : 0; }},
      {"and", [](double a, double b) { return a != 0 ? b : a; }},
      {"or", [](double a, double b) { return a != 0 ? a : b; }},
      {"math.floor", [](double a, double) { return std::floor(a); }},
      {"math.ceil", [](double a, double) { return std::ceil(a); }},
      {"math.trunc", [](double a, double) { return std::trunc(a); }},
      {"math.sqrt", [](double a, double) { return std::sqrt(a); }},
      {"abs", [](double a, double) { return std::abs(a); }},
      {"float", [](double a, double) { return a; }},
      {"int", [](double a, double) { return std::trunc(a); }},
      {"bool", [](double a, double) -> double { return a != 0 ? 1 : 0; }},
  };
  const auto found = functions.find(function);
  if (found == functions.end()) return std::nullopt;
  return found->second(numbers.front(), numbers.back());
}

std::int64_t as_size(double number) {
  if (number >= 0 && number <= static_cast<double>(limits::bytes)) return std::llround(number);
  throw DecodeError("{} is no size", number);
}

std::int64_t elements_spanned(const Sizes& sizes, const Sizes& strides) {
  if (sizes.size() != strides.size())
    throw DecodeError("an array has {} sizes and {} strides", sizes.size(), strides.size());
  if (std::ranges::count(sizes, 0) > 0) return 0;
  double elements = 1;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    elements += static_cast<double>(sizes[axis] - 1) * static_cast<double>(strides[axis]);
  return as_size(elements);
}

ElementType element_type(const std::string& name) {
  if (name == "bool" || name == "b8") return {"pred", 1};
  static const RE2 parts(R"((bf|f|u|i|c)[a-z]*(\d{1,3})_?(\w*))", RE2::Latin1);
  std::string family;
  std::string format;
  Bytes bits = 0;
  if (!RE2::FullMatch(name, parts, &family, &bits, &format))
    throw DecodeError("'{:.40}' is no type that Headroom knows", name);
  return {fmt::format("{}{}{}", family == "i" ? "s" : family, bits, format), (bits + 7) / 8};
}

}  // namespace headroom::inductor
