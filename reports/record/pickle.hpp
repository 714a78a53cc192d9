#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "reports/support/mapped_file.hpp"

namespace headroom::record {

// One value in a Pickle. A key that a dictionary lacks reads as None, and None reads as empty or 0.
// Any other value of the wrong type throws DecodeError.
class Pickled {
 public:
  enum Kind : std::uint8_t { none, integer, real, text, list, dictionary };
  using Items = std::vector<Pickled>;  // A dictionary's are each key and then its value.

  Pickled() : Pickled(none) {}
  explicit Pickled(Kind kind, std::int64_t number = 0) : kind_(kind), number_(number) {}
  explicit Pickled(std::string_view letters);
  Pickled(Kind kind, Items* items) : kind_(kind), items_(items) {}

  explicit operator bool() const { return kind_ != none; }
  Kind kind() const { return kind_; }
  std::int64_t number() const;
  double any_number() const;
  std::string_view string() const;
  std::span<const Pickled> items() const;
  Pickled operator[](std::string_view key) const;
  // A pickle may hold one list in many places. This is the same for all of them.
  const void* identity() const { return kind_ >= list ? items_ : nullptr; }

 private:
  friend struct PickleBuilder;
  void require(Kind wanted) const;

  Kind kind_;
  std::uint32_t size_ = 0;
  union {
    std::int64_t number_;
    const char* letters_;
    Items* items_;
  };
};

// Python's pickle, as plain data. Nothing in it is ever run: one that names a class or a function
// is refused. Its text stays in `bytes`, which must outlive it.
class Pickle {
 public:
  // Throws DecodeError.
  explicit Pickle(std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  Pickled root() const { return root_; }

 private:
  std::deque<Pickled::Items> containers_;
  Pickled root_;
};

// Goes through a snapshot's pickle without building its values, which would take many times the
// file's size. Throws DecodeError as soon as a device has too many allocations.
void require_within_limits(const MappedFile& file);

}  // namespace headroom::record
