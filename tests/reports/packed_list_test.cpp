#include "reports/packed_list.hpp"

#include <gtest/gtest.h>

#include <random>

#include "tests/fixtures/errors.hpp"

namespace headroom::testing {

TEST(PackedList, ReadsVarintsMostSignificantFirst) {
  EXPECT_EQ(read_varints("\x84\x05\xb0"), (std::vector<std::int64_t>{4, 688}));
  EXPECT_EQ(error_of([] { read_varints("\x05"); }), "a number is cut off or too long");
  EXPECT_EQ(error_of([] { read_varints("\x7f\x7f\x7f\x7f\x7f\x7f\x7f\x7f\xff"); }),
            "a number is cut off or too long");
}

TEST(PackedList, ReadsRunsAndLiterals) {
  const PackedList list("\x8a\x80\x83\x81\x16\xf4\x80");
  EXPECT_EQ(list.shape(1472).length, 1472);
  std::vector<std::int64_t> values(1472);
  list.add_to(values, 3);
  std::vector<std::int64_t> expected(1472);
  expected[5] = 3;
  EXPECT_EQ(values, expected);
  EXPECT_EQ(error_of([&] { list.shape(1471); }),
            "the list has more than the 1471 entries that it may have");
}

TEST(PackedList, GivesBackRandomIdsSortedAndDistinct) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<std::uint32_t> ids(random() % 50);
    for (auto& id : ids)
      id = static_cast<std::uint32_t>(random() % (round % 2 == 0 ? 60 : 4'000'000'000));
    const std::set<std::uint32_t> distinct(ids.begin(), ids.end());
    std::vector<std::uint32_t> found;
    PackedList::of_ids(ids).for_each_id([&](std::uint32_t id) { found.push_back(id); });
    EXPECT_EQ(found, std::vector(distinct.begin(), distinct.end()));
  }
}

}  // namespace headroom::testing
