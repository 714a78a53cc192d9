#include "reports/torch/pickle.hpp"

#include <array>

#include "reports/support/checked.hpp"

namespace headroom::torch {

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

// A pickle is a program for a stack machine. This has the instructions that only build data.
class PickleDecoder {
 public:
  PickleDecoder(std::string_view bytes, std::deque<Pickled::Items>& containers)
      : rest_(bytes), containers_(containers) {}

  Pickled decode() {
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

  Pickled& top() {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back()))
      throw DecodeError("an instruction has no value to work on");
    return stack_.back();
  }

  Pickled::Items pop(std::size_t count) {
    if (count > stack_.size() - (marks_.empty() ? 0 : marks_.back()))
      throw DecodeError("an instruction has too few values");
    Pickled::Items items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Pickled::Items pop_to_mark() {
    if (marks_.empty()) throw DecodeError("a list ends that never began");
    Pickled::Items items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  bool push(const Pickled& value) {
    stack_.push_back(value);
    return true;
  }

  bool push_container(Pickled::Kind kind, Pickled::Items items = {}) {
    return push({kind, &containers_.emplace_back(std::move(items))});
  }

  bool extend(Pickled::Kind kind, const Pickled::Items& items) {
    if (top().kind_ != kind || (kind == Pickled::dictionary && items.size() % 2 != 0))
      throw DecodeError("it adds items to a value that cannot hold them");
    top().items_->insert(top().items_->end(), items.begin(), items.end());
    return true;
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
      case '(': marks_.push_back(stack_.size()); return true;
      case '}': return push_container(Pickled::dictionary);
      case ']': case ')': case 0x8f: return push_container(Pickled::list);
      case 0x85: case 0x86: case 0x87: return push_container(Pickled::list, pop(code - 0x84));
      case 't': case 0x91: return push_container(Pickled::list, pop_to_mark());
      case 'a': return extend(Pickled::list, pop(1));
      case 'e': case 0x90: return extend(Pickled::list, pop_to_mark());
      case 's': return extend(Pickled::dictionary, pop(2));
      case 'u': return extend(Pickled::dictionary, pop_to_mark());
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
      return push(memo_[index_below(index, memo_.size(), "a reference")]);
    }
    if (code != 0x94 && code != 'q' && code != 'r') return false;
    if (code != 0x94 && number(width) != memo_.size())
      throw DecodeError("its values are not numbered in order");
    memo_.push_back(top());
    return true;
  }

  [[noreturn]] void refuse(std::uint64_t code) {
    std::string name = "a class or a function";
    if (code == 0x93) {
      const Pickled::Items parts = pop(2);
      name = fmt::format("{:.80}.{:.80}", parts[0].string(), parts[1].string());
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
  std::deque<Pickled::Items>& containers_;
  Pickled::Items stack_;
  Pickled::Items memo_;
  std::vector<std::size_t> marks_;
};

Pickle::Pickle(std::string_view bytes) : root_(PickleDecoder(bytes, containers_).decode()) {}

}  // namespace headroom::torch
