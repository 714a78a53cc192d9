#include "harness/text/quantity.hpp"

#include <gtest/gtest.h>

#include "tests/fixtures/errors.hpp"

namespace headroom::testing {

TEST(Quantity, ReadsSizesAsPeopleTypeThem) {
  const std::map<std::string, double> sizes{
      {"96 MiB", 96 << 20}, {"96mib", 96 << 20},      {"96\u00a0MiB", 96 << 20}, {"1.5GB", 1.5e9},
      {"1.1 GB", 1.1e9},    {"638_976", 638'976},     {"638 976", 638'976},      {"1e6", 1e6},
      {"1,024", 1024},      {"1,048,576 B", 1 << 20}, {"1,5 GiB", 3 << 29},      {"0,125 KiB", 128},
      {".5 KiB", 512},      {"-2 kB", -2000}};
  for (const auto& [text, bytes] : sizes)
    EXPECT_EQ(parse_quantity(text, Unit::bytes), bytes) << text;
}

TEST(Quantity, ReadsOtherUnits) {
  EXPECT_EQ(parse_quantity("5 %", Unit::percent), 5);
  EXPECT_EQ(parse_quantity("17,45%", Unit::percent), 17.45);
  EXPECT_EQ(parse_quantity("90s", Unit::seconds), 90);
  EXPECT_EQ(parse_quantity("1h 30m", Unit::seconds), 5400);
  EXPECT_EQ(parse_quantity("2ms", Unit::microseconds), 2000);
  EXPECT_EQ(parse_quantity("1.85 GHz", Unit::megahertz), 1850);
  EXPECT_EQ(parse_quantity("1,200", Unit::mean_count), 1200);
  EXPECT_EQ(parse_quantity("0,25", Unit::mean_count), 0.25);
  EXPECT_EQ(parse_array_bytes("f16[1024,64]"), 131'072);
  EXPECT_EQ(parse_array_bytes("f8e4m3fn[10]"), 10);
  EXPECT_EQ(parse_array_bytes("128 KiB"), 131'072);
}

TEST(Quantity, RefusesWhatIsAmbiguousOrWrong) {
  const auto refusal = [](const char* text, Unit unit) {
    return error_of([&] { parse_quantity(text, unit); });
  };
  EXPECT_EQ(refusal("1,024 MiB", Unit::bytes),
            "the comma in '1,024 MiB' is ambiguous; write 1024 or 1.024");
  EXPECT_EQ(refusal("96M", Unit::bytes), "the unit in '96M' is ambiguous; write MiB or MB");
  EXPECT_EQ(refusal("1.024", Unit::bytes), "'1.024' is not a whole number");
  EXPECT_EQ(refusal("5%", Unit::bytes),
            "'5%' has the wrong unit; expected a size, such as 96 MiB, 1.5 GB or 638976");
  EXPECT_EQ(refusal("1h30", Unit::seconds), "'1h30' is not a time, such as 90s or 5m");
  for (const char* text : {"nan", ".inf", "1e999", "", "1 2", "0x10", "1.2.3"}) {
    EXPECT_NE(refusal(text, Unit::number).find(text), std::string::npos);
    EXPECT_NE(refusal(text, Unit::number), "(nothing was thrown)") << text;
  }
}

TEST(Quantity, TwoValuesThatDifferNeverLookTheSame) {
  EXPECT_EQ(format_pair(93'217'280, 87'031'808, Unit::bytes),
            (std::pair<std::string, std::string>("88.9 MiB", "83.0 MiB")));
  EXPECT_EQ(format_pair(1 << 20, (1 << 20) + 1, Unit::bytes),
            (std::pair<std::string, std::string>("1048576 B", "1048577 B")));
  EXPECT_EQ(format_growth(87'031'808, 93'217'280, Unit::bytes), "+5.9 MiB (+7.1%)");
}

}  // namespace headroom::testing
