#include "reports/inductor/values.hpp"

#include <algorithm>

#include "reports/inductor/arithmetic.hpp"

namespace headroom::inductor {

Value list_of(Values items) { return {.items = std::make_shared<Values>(std::move(items))}; }

Value list_of_sizes(const Sizes& sizes) {
  Values items;
  for (const std::int64_t size : sizes) items.push_back({.number = static_cast<double>(size)});
  return list_of(std::move(items));
}

Values& items_of(const Value& value) {
  if (!value.items) throw DecodeError("a list is missing");
  return *value.items;
}

std::int64_t size_of(const Value& value) {
  if (!value.number) throw DecodeError("a size is not known until the model runs");
  return as_size(*value.number);
}

Sizes sizes_of(const Value& list) {
  Sizes sizes;
  for (const Value& item : items_of(list)) sizes.push_back(size_of(item));
  return sizes;
}

Block& block_of(const Value& value) {
  if (!value.block) throw DecodeError("a tensor is missing");
  return *value.block;
}

const Value& Arguments::operator[](std::size_t place) const {
  if (place >= values.size()) throw DecodeError("an argument is missing");
  return values[place];
}

const Value& Arguments::named(std::string_view keyword, std::size_t otherwise) const {
  const auto found = std::ranges::find(keywords, keyword);
  return (*this)[found == keywords.end() ? otherwise
                                         : static_cast<std::size_t>(found - keywords.begin())];
}

}  // namespace headroom::inductor
