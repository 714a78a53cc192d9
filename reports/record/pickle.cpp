#include "reports/record/pickle.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>

#include "reports/limits.hpp"

namespace headroom::record {

Pickled::Pickled(std::string_view letters)
    : kind_(text), size_(static_cast<std::uint32_t>(letters.size())), letters_(letters.data()) {}

void Pickled::require(Kind wanted) const {
  constexpr std::array names{"None", "an integer", "a float", "text", "a list", "a dictionary"};
  if (kind_ != wanted && kind_ != none)
    throw DecodeError("it has {} where a snapshot has {}", names.at(kind_), names.at(wanted));
}

std::int64_t Pickled::number() const {
  require(integer);
  return number_;
}

double Pickled::any_number() const {
  // A pickle's floats alone have their highest byte first.
  return kind_ == real ? std::bit_cast<double>(be64toh(number_)) : static_cast<double>(number());
}

std::string_view Pickled::string() const {
  require(text);
  return kind_ == none ? std::string_view() : std::string_view(letters_, size_);
}

std::span<const Pickled> Pickled::items() const {
  require(list);
  return kind_ == none ? std::span<const Pickled>() : *items_;
}

Pickled Pickled::operator[](std::string_view key) const {
  require(dictionary);
  if (kind_ == none) return {};
  constexpr std::int64_t most_keys = 100;
  at_most(std::ssize(*items_) / 2, most_keys, "the number of a dictionary's keys");
  // As in Python, the last of equal keys counts.
  for (std::size_t at = items_->size(); at > 0; at -= 2) {
    const Pickled& each = (*items_)[at - 2];
    if (each.kind_ == text && each.string() == key) return (*items_)[at - 1];
  }
  return {};
}

struct PickleBuilder {
  using Value = Pickled;

  std::deque<Pickled::Items>& containers;

  static Value plain(const Pickled& value) { return value; }
  Value container(Pickled::Kind kind) { return {kind, &containers.emplace_back()}; }
  static void extend(Value& container, std::span<const Value> items) {
    container.items_->insert(container.items_->end(), items.begin(), items.end());
  }
  void remember(const Value& value) { memo.push_back(value); }
  Value recall(std::size_t index) const { return memo[index]; }
  static std::string_view text_of(const Value& value) { return value.string(); }

  Pickled::Items memo{};
};

namespace {

// Keeps of each value only how many allocations it stands for.
struct AllocationCounter {
  struct Value {
    Pickled::Kind type = Pickled::none;
    std::uint32_t allocations = 0;
    std::uint32_t memo_index = ~0U;
    std::string_view text{};

    Pickled::Kind kind() const { return type; }
  };

  const MappedFile& file;

  Value plain(const Pickled& value) {
    const std::string_view text = value.kind() == Pickled::text ? value.string() : "";
    return counted(
        {value.kind(), text == "alloc" || text == "active_allocated" ? 1U : 0U, ~0U, text});
  }
  Value container(Pickled::Kind kind) { return counted({kind}); }
  void extend(Value& container, std::span<const Value> items) {
    // The list of the devices' traces is a list of lists, and the limit is for each device.
    for (const Value& item : items) {
      if (item.type != Pickled::list || container.type != Pickled::list)
        container.allocations += item.allocations;
      if (container.type == Pickled::dictionary)
        container.allocations =
            std::min<std::uint32_t>(container.allocations, limits::snapshot_allocations);
      at_most(container.allocations, limits::snapshot_allocations, "the number of allocations");
    }
    if (container.memo_index < memo.size() && container.allocations > 0)
      memo[container.memo_index] |= has_allocation;
  }
  void remember(Value& value) {
    value.memo_index = static_cast<std::uint32_t>(memo.size());
    memo.push_back(
        static_cast<std::uint8_t>(value.type | (value.allocations > 0 ? has_allocation : 0)));
  }
  Value recall(std::size_t index) {
    return counted({static_cast<Pickled::Kind>(memo[index] % has_allocation),
                    memo[index] >= has_allocation ? 1U : 0U});
  }
  static std::string_view text_of(const Value& value) { return value.text; }

  Value counted(const Value& value) {
    if (at_most(++values, limits::snapshot_values, "the number of values") % (1 << 22) == 0)
      file.release_pages();
    return value;
  }

  static constexpr std::uint8_t has_allocation = 0x80;
  std::vector<std::uint8_t> memo{};
  std::int64_t values = 0;
};

// A pickle is a program for a stack machine. This has the instructions that only build data.
template <typename Builder>
class PickleDecoder {
 public:
  using Value = typename Builder::Value;

  PickleDecoder(std::string_view bytes, Builder builder)
      : rest_(bytes), builder_(std::move(builder)) {}

  Value decode() {
    if (!rest_.starts_with('\x80')) throw DecodeError("it is no pickle of protocol 2 or later");
    for (std::uint64_t code = number(1); code != '.'; code = number(1)) {
      if (!push_plain(code) && !build(code) && !remember(code)) refuse(code);
    }
    return top();
  }

 private:
  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw DecodeError("it is cut off");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    const std::string_view bytes = take(size);
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
      value = value << 8 | static_cast<unsigned char>(*byte);
    return value;
  }

  // One of more than 64 bits keeps its lowest. No size or address is so large.
  std::int64_t signed_number(std::size_t size) {
    const std::size_t unused = size == 0 || size >= 8 ? 0 : 64 - 8 * size;
    return static_cast<std::int64_t>(number(size) << unused) >> unused;
  }

  std::size_t above_mark() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }

  Value& top() {
    if (above_mark() == 0) throw DecodeError("an instruction has no value to work on");
    return stack_.back();
  }

  // Gives the number of values since the last mark, and removes the mark.
  std::size_t to_mark() {
    if (marks_.empty()) throw DecodeError("a list ends that never began");
    const std::size_t count = above_mark();
    marks_.pop_back();
    return count;
  }

  bool push_value(const Value& value) {
    stack_.push_back(value);
    at_most(std::ssize(stack_), limits::snapshot_open_values, "the number of values in one batch");
    return true;
  }
  bool push(const Pickled& value) { return push_value(builder_.plain(value)); }

  // Moves the last values of the stack into the container that is below them.
  bool extend(Pickled::Kind kind, std::size_t count) {
    if (count >= above_mark()) throw DecodeError("an instruction has too few values");
    Value& container = stack_[stack_.size() - count - 1];
    if (container.kind() != kind || (kind == Pickled::dictionary && count % 2 != 0))
      throw DecodeError("it adds items to a value that cannot hold them");
    builder_.extend(container, std::span(stack_).last(count));
    stack_.resize(stack_.size() - count);
    return true;
  }

  bool make_list(std::size_t count) {
    if (count > above_mark()) throw DecodeError("an instruction has too few values");
    stack_.insert(stack_.end() - static_cast<std::ptrdiff_t>(count),
                  builder_.container(Pickled::list));
    return extend(Pickled::list, count);
  }

  bool push_plain(std::uint64_t code) {
    const auto integer = [](auto value) {
      return Pickled(Pickled::integer, static_cast<std::int64_t>(value));
    };
    // clang-format off
    switch (code) {
      case 'N': return push({});
      case 0x88: return push(integer(1));
      case 0x89: return push(integer(0));
      case 'K': return push(integer(number(1)));
      case 'M': return push(integer(number(2)));
      case 'J': return push(integer(signed_number(4)));
      case 0x8a: return push(integer(signed_number(number(1))));
      case 'G': return push(Pickled(Pickled::real, signed_number(8)));
      case 0x8c: case 'C': return push(Pickled(take(number(1))));
      case 'X': case 'B': return push(Pickled(take(number(4))));
      default: return false;
    }
    // clang-format on
  }

  // Tuples and sets become lists.
  bool build(std::uint64_t code) {
    // clang-format off
    switch (code) {
      case '(': marks_.push_back(stack_.size()); return at_most(std::ssize(marks_), limits::nesting, "the depth") > 0;
      case '}': return push_value(builder_.container(Pickled::dictionary));
      case ']': case ')': case 0x8f: return push_value(builder_.container(Pickled::list));
      case 0x85: case 0x86: case 0x87: return make_list(code - 0x84);
      case 't': case 0x91: return make_list(to_mark());
      case 'a': return extend(Pickled::list, 1);
      case 'e': case 0x90: return extend(Pickled::list, to_mark());
      case 's': return extend(Pickled::dictionary, 2);
      case 'u': return extend(Pickled::dictionary, to_mark());
      case 0x80: take(1); return true;  // The protocol.
      case 0x95: take(8); return true;  // The size of a frame, for readers that buffer.
      default: return false;
    }
    // clang-format on
  }

  bool remember(std::uint64_t code) {
    const std::size_t width = code == 'h' || code == 'q' ? 1 : 4;
    if (code == 'h' || code == 'j') {
      const auto index = static_cast<std::int64_t>(number(width));
      return push_value(builder_.recall(index_below(index, builder_.memo.size(), "a reference")));
    }
    if (code != 0x94 && code != 'q' && code != 'r') return false;
    if (code != 0x94 && number(width) != builder_.memo.size())
      throw DecodeError("its values are not numbered in order");
    at_most(std::ssize(builder_.memo), limits::snapshot_values, "the number of values");
    builder_.remember(top());
    return true;
  }

  [[noreturn]] void refuse(std::uint64_t code) {
    std::string name = "a class or a function";
    if (code == 0x93 && stack_.size() >= 2) {
      const auto parts = std::span(stack_).last(2);
      name = fmt::format("{:.80}.{:.80}", Builder::text_of(parts[0]), Builder::text_of(parts[1]));
    } else if (code == 'c' || code == 'i') {
      const std::string_view module = rest_.substr(0, rest_.find('\n'));
      take(module.size() + 1);
      name = fmt::format("{:.80}.{:.80}", module, rest_.substr(0, rest_.find('\n')));
    } else if (std::string_view("RboPQ\x81\x82\x83\x84\x92").find(static_cast<char>(code)) ==
               std::string_view::npos) {
      throw DecodeError("it has the instruction 0x{:02x}, which no snapshot has", code);
    }
    throw DecodeError("it names {}, and a snapshot is plain data; nothing in it was run", name);
  }

  std::string_view rest_;
  Builder builder_;
  std::vector<Value> stack_;
  std::vector<std::size_t> marks_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes)
    : root_(PickleDecoder(bytes, PickleBuilder{containers_}).decode()) {}

void require_within_limits(const MappedFile& file) {
  PickleDecoder(file.bytes(), AllocationCounter{file}).decode();
}

}  // namespace headroom::record
