#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "reports/inductor/blocks.hpp"

namespace headroom::inductor {

// What a name in the generated code stands for: a view of a block, a number, a list or a word. It
// is none of these for a number that only a run can tell.
struct Value {
  std::shared_ptr<Block> block{};
  Sizes sizes{};
  Sizes strides{};
  std::optional<double> number{};
  std::shared_ptr<std::vector<Value>> items{};
  std::string word{};  // A text, or a name such as "torch.float32".
};

using Values = std::vector<Value>;
using Names = std::map<std::string, Value>;

Value list_of(Values items);
Value list_of_sizes(const Sizes& sizes);

// These throw DecodeError for a value of another kind.
Values& items_of(const Value& value);
std::int64_t size_of(const Value& value);
Sizes sizes_of(const Value& list);
Block& block_of(const Value& value);

// Those of one call. Asking for one that is not there throws DecodeError.
struct Arguments {
  Values values;
  std::vector<std::string> keywords;  // Empty for one that goes by its place.

  const Value& operator[](std::size_t place) const;
  const Value& named(std::string_view keyword, std::size_t otherwise) const;
};

}  // namespace headroom::inductor
