#pragma once

#include <cstdint>

// The bytes that NCCL is taken to keep on a device, outside the framework's allocator.
// docs/many-gpus.md gives the evidence. A communicator of one rank takes nothing.
namespace stand_in {

constexpr std::int64_t first_communicator_bytes = std::int64_t{640} << 20;
constexpr std::int64_t further_communicator_bytes = std::int64_t{256} << 20;
// Communicators take no more than this together.
constexpr std::int64_t all_communicators_bytes = std::int64_t{1536} << 20;
// The total, once there has been an all-to-all.
constexpr std::int64_t with_all_to_all_bytes = std::int64_t{3} << 30;

}  // namespace stand_in
