#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "reports/support/error.hpp"

// The build makes doubt_kinds.def from the list in recorder/core/doubts.py.
namespace headroom {

enum class DoubtKind : std::uint8_t {
#define DOUBT(name) name,
#include <doubt_kinds.def>
#undef DOUBT
};

constexpr auto doubt_names = std::to_array<std::string_view>({
#define DOUBT(name) #name,
#include <doubt_kinds.def>
#undef DOUBT
});

inline std::string doubt_name(DoubtKind kind) {
  return std::string(doubt_names.at(static_cast<std::size_t>(kind)));
}

// Throws DecodeError.
inline DoubtKind doubt_named(std::string_view name) {
  const auto* found = std::ranges::find(doubt_names, name);
  if (found == doubt_names.end()) throw DecodeError("'{:.40}' is no kind of doubt", name);
  return static_cast<DoubtKind>(found - doubt_names.begin());
}

}  // namespace headroom
