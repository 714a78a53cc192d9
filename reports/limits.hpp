#pragma once

#include <cstddef>
#include <cstdint>

#include "reports/support/checked.hpp"

// What a report may hold before it is refused. docs/limits.md lists these for users.
namespace headroom::limits {

// Protobuf's own ceiling on a message.
constexpr std::size_t protobuf_file_bytes = (std::size_t{1} << 31) - 1;
constexpr std::size_t report_file_bytes = std::size_t{64} << 30;
constexpr std::size_t vela_file_bytes = std::size_t{1} << 30;
constexpr std::size_t trace_file_bytes = std::size_t{8} << 30;
constexpr std::size_t snapshot_file_bytes = std::size_t{4} << 30;
constexpr std::int64_t snapshot_allocations = 4'000'000;
// Of Python expressions, of CBOR items, of protobuf shapes, and of computations that call each
// other.
constexpr std::size_t nesting = 200;
constexpr std::int64_t tiles = 1 << 18;
constexpr std::int64_t steps = 16'000'000;
constexpr std::int64_t variables = 1 << 29;
constexpr std::int64_t categories = 250;
// Any one size, and any sum of sizes.
constexpr std::int64_t bytes = largest_size;

}  // namespace headroom::limits
