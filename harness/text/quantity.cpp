#include "harness/text/quantity.hpp"

#include <re2/re2.h>

#include <charconv>
#include <cmath>
#include <map>

#include "harness/text/strings.hpp"

namespace headroom {
namespace {

using Scales = std::map<std::string, long double>;

const Scales& scales_of(Unit unit) {
  // Spelt in lower case.
  static const Scales durations{{"ns", 1e-9L},  {"us", 1e-6L},   {"µs", 1e-6L},   {"μs", 1e-6L},
                                {"ms", 1e-3L},  {"s", 1},        {"sec", 1},      {"seconds", 1},
                                {"m", 60},      {"min", 60},     {"minutes", 60}, {"h", 3600},
                                {"hour", 3600}, {"hours", 3600}, {"d", 86'400}};
  static const Scales sizes{{"b", 1},         {"byte", 1},      {"bytes", 1},    {"kb", 1e3L},
                            {"mb", 1e6L},     {"gb", 1e9L},     {"tb", 1e12L},   {"kib", 0x1p10L},
                            {"mib", 0x1p20L}, {"gib", 0x1p30L}, {"tib", 0x1p40L}};
  static const Scales clocks{{"hz", 1e-6L}, {"khz", 1e-3L}, {"mhz", 1}, {"ghz", 1e3L}};
  static const Scales rates{
      {"gib/s", 1}, {"mib/s", 0x1p-10L}, {"gb/s", 1e9L / 0x1p30L}, {"mb/s", 1e6L / 0x1p30L}};
  static const Scales work{{"flop", 1},      {"kflop", 1e3L},   {"mflop", 1e6L},
                           {"gflop", 1e9L},  {"tflop", 1e12L},  {"pflop", 1e15L},
                           {"flops", 1},     {"kflops", 1e3L},  {"mflops", 1e6L},
                           {"gflops", 1e9L}, {"tflops", 1e12L}, {"pflops", 1e15L}};
  static const Scales percentages{{"%", 1}};
  static const Scales none;
  switch (unit) {
    case Unit::bytes:
      return sizes;
    case Unit::percent:
      return percentages;
    case Unit::seconds:
    case Unit::microseconds:
      return durations;
    case Unit::megahertz:
      return clocks;
    case Unit::gib_per_second:
      return rates;
    case Unit::flops:
      return work;
    default:
      return none;
  }
}

std::string_view example_of(Unit unit) {
  switch (unit) {
    case Unit::bytes:
      return "a size, such as 96 MiB, 1.5 GB or 638976";
    case Unit::percent:
      return "a percentage, such as 5%";
    case Unit::seconds:
      return "a time, such as 90s or 5m";
    case Unit::microseconds:
      return "a time, such as 10 us";
    case Unit::megahertz:
      return "a frequency, such as 1850 MHz";
    case Unit::gib_per_second:
      return "a rate, such as 12 GiB/s";
    case Unit::flops:
      return "an amount of work, such as 1.5 TFLOP or 2e9";
    default:
      return "a number without a unit";
  }
}

// A comma before exactly three digits groups thousands in English and starts the fraction in much
// of Europe. It is only safe where the number has to be whole, or has more such groups.
std::string without_commas(const std::string& digits, bool is_whole, std::string_view text) {
  static const RE2 one_group(R"([+-]?[1-9]\d{0,2},\d{3})");
  static const RE2 groups(R"([+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?)");
  static const RE2 fraction(R"([+-]?\d+,\d+)");
  if (digits.find(',') == std::string::npos) return digits;
  if (!is_whole && RE2::FullMatch(digits, one_group)) {
    throw DecodeError("the comma in '{}' is ambiguous; write {} or {}", text,
                      replaced(digits, ",", ""), replaced(digits, ",", "."));
  }
  if (RE2::FullMatch(digits, groups)) return replaced(digits, ",", "");
  if (RE2::FullMatch(digits, fraction)) return replaced(digits, ",", ".");
  throw DecodeError("cannot tell what the commas in '{}' mean; write the number without them",
                    text);
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  for (const char* space : {"\u00a0", "\u202f", "\u2009", "\t"})
    plain = replaced(plain, space, " ");
  return std::string(trimmed(replaced(plain, "\u2212", "-")));
}

// Takes one number and its unit from the front of `rest`.
long double take_term(re2::StringPiece& rest, Unit unit, std::string_view text) {
  static const RE2 term(
      R"(([+-]?(?:\d{1,3}(?: \d{3})+\b|\d[\d_,]*|\.\d)(?:\.?\d[\d_,]*|\.)?(?:[eE][+-]?\d+)?) *([^\d ]*) *)");
  std::string digits;
  std::string suffix;
  if (!RE2::Consume(&rest, term, &digits, &suffix)) {
    throw DecodeError("'{}' is not {}", text, example_of(unit));
  }
  const auto scale = scales_of(unit).find(lowercase(suffix));
  if (!suffix.empty() && scale == scales_of(unit).end()) {
    const std::string lower = lowercase(suffix);
    if (unit == Unit::bytes && scales_of(unit).contains(lower + "ib")) {
      throw DecodeError("the unit in '{0}' is ambiguous; write {1}iB or {1}B", text,
                        static_cast<char>(lower[0] - 'a' + 'A'));
    }
    throw DecodeError("'{}' has the wrong unit; expected {}", text, example_of(unit));
  }
  long double factor = suffix.empty() ? 1 : scale->second;
  if (unit == Unit::microseconds && !suffix.empty()) factor *= 1e6L;
  const bool is_whole =
      unit == Unit::count || ((unit == Unit::bytes || unit == Unit::flops) && factor == 1);
  const auto number = to_number(without_commas(replaced(replaced(digits, "_", ""), " ", ""),
                                               is_whole || unit == Unit::mean_count, text));
  if (!number || std::abs(*number * factor) > 1e18L) {
    throw DecodeError("'{}' is not {}", text, example_of(unit));
  }
  if (is_whole && *number != std::floor(*number))
    throw DecodeError("'{}' is not a whole number", text);
  if (suffix.empty() && !rest.empty()) {
    throw DecodeError("'{}' is not {}", text, example_of(unit));
  }
  return *number * factor;
}

std::string with_digits(double value, int significant) {
  const int whole = value == 0 ? 1 : static_cast<int>(std::floor(std::log10(std::abs(value)))) + 1;
  if (whole < -4) return fmt::format("{:.{}g}", value, significant);
  std::string text = fmt::format("{:.{}f}", value, std::max(significant - whole, 0));
  if (text.find('.') == std::string::npos) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string_view suffix_of(Unit unit) {
  constexpr std::array<std::string_view, 10> suffixes{" B",   "",       "%", " s",    " us",
                                                      " MHz", " GiB/s", "",  " FLOP", ""};
  return suffixes.at(static_cast<std::size_t>(unit));
}

}  // namespace

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

double parse_quantity(std::string_view text, Unit unit) {
  const std::string plain = with_plain_spaces(text);
  re2::StringPiece rest(plain);
  long double value = take_term(rest, unit, text);
  // Only a time has several terms, and then each has its unit: "1h30" could mean two things.
  const bool has_terms = unit == Unit::seconds && !plain.empty() &&
                         std::isalpha(static_cast<unsigned char>(plain.back())) != 0;
  while (has_terms && !rest.empty()) value += take_term(rest, unit, text);
  if (!rest.empty()) throw DecodeError("'{}' is not {}", text, example_of(unit));
  // 1.1 GB is a whole number of bytes, though 1.1 is not a binary fraction.
  if (unit == Unit::bytes && std::abs(value - std::round(value)) < 1e-3L) value = std::round(value);
  return static_cast<double>(value);
}

double parse_positive(std::string_view text, Unit unit) {
  double value = parse_quantity(text, unit);
  if (unit == Unit::bytes) value = std::floor(value);
  if (value <= 0) throw DecodeError("'{}' must be above zero", text);
  return value;
}

double Margin::of(double whole) const {
  return is_relative ? std::abs(whole) * amount / 100 : amount;
}

bool exceeds(double amount, double allowed) { return amount > allowed + std::abs(allowed) * 1e-12; }

Margin parse_margin(std::string_view text, Unit unit) {
  const bool is_relative = unit != Unit::percent && with_plain_spaces(text).ends_with('%');
  const Margin margin{parse_quantity(text, is_relative ? Unit::percent : unit), is_relative};
  if (margin.amount < 0) throw DecodeError("'{}' must not be negative", text);
  return margin;
}

double parse_array_bytes(std::string_view text) {
  static const RE2 array(R"(\s*(\w+)\s*\[([^\]]*)\]\s*)");
  static const RE2 sized(
      R"((?:bf|f|s|u|i|c|float|bfloat|int|uint|complex)(2|4|8|16|32|64|128)(?:e\d\w*)?)");
  static const std::map<std::string, int> named{
      {"pred", 8}, {"bool", 8}, {"quarter", 8}, {"half", 16}, {"float", 32}};
  std::string type;
  std::string dimensions;
  if (!RE2::FullMatch(std::string(text), array, &type, &dimensions)) {
    return parse_positive(text, Unit::bytes);
  }
  type = lowercase(type);
  int bits = named.contains(type) ? named.at(type) : 0;
  if (bits == 0 && !RE2::FullMatch(type, sized, &bits)) {
    throw DecodeError("'{}' is not an element type, such as f16, bf16, f32, s32 or pred", type);
  }
  double bytes = bits / 8.0;
  if (trimmed(dimensions).empty()) return bytes;
  for (const std::string& size : split_at(dimensions, ','))
    bytes *= parse_positive(size, Unit::count);
  if (bytes > 1e18) throw DecodeError("'{}' is too large", text);
  return bytes;
}

std::string format_bytes(Bytes bytes) {
  return format_value(static_cast<double>(bytes), Unit::bytes);
}

std::string format_value(double value, Unit unit) {
  if (unit == Unit::bytes && std::abs(value) >= 1024) {
    constexpr std::array names{"KiB", "MiB", "GiB", "TiB"};
    std::size_t power = 0;
    for (value /= 1024; std::abs(value) >= 1023.95 && power + 1 < names.size(); ++power)
      value /= 1024;
    return fmt::format("{:.1f} {}", value, names[power]);
  }
  if (unit == Unit::flops && std::abs(value) >= 1000) {
    constexpr std::string_view prefixes = "kMGTP";
    std::size_t power = 0;
    for (value /= 1000; std::abs(value) >= 999.5 && power + 1 < prefixes.size(); ++power)
      value /= 1000;
    return fmt::format("{} {}FLOP", with_digits(value, 3), prefixes[power]);
  }
  const int digits = unit == Unit::seconds ? 3 : 5;
  return with_digits(value, digits) += suffix_of(unit);
}

std::string format_change(double change, Unit unit) {
  return (change > 0 ? "+" : "") + format_value(change, unit);
}

std::pair<std::string, std::string> format_pair(double a, double b, Unit unit) {
  std::pair shown{format_value(a, unit), format_value(b, unit)};
  if (a == b || shown.first != shown.second) return shown;
  return {format_number(a) += suffix_of(unit), format_number(b) += suffix_of(unit)};
}

std::string format_growth(double before, double after, Unit unit) {
  std::string text = format_change(after - before, unit);
  if (before == 0 || unit == Unit::percent) return text;
  const double percent = 100 * (after - before) / std::abs(before);
  return text + (std::abs(percent) >= 1 || percent == 0
                     ? fmt::format(" ({:+.1f}%)", percent)
                     : fmt::format(" ({}{}%)", percent > 0 ? "+" : "", with_digits(percent, 2)));
}

std::string format_margin(Margin margin, Unit unit) {
  return format_value(margin.amount, margin.is_relative ? Unit::percent : unit);
}

std::string format_number(double value) {
  if (value == std::floor(value) && std::abs(value) < 1e18) return fmt::format("{:.0f}", value);
  return fmt::format("{}", value);
}

Unit unit_of(std::string_view metric) {
  const MetricInfo* info = find_metric(metric);
  return info == nullptr ? Unit::number : info->unit;
}

}  // namespace headroom
