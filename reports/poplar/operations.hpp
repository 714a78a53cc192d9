#pragma once

#include <optional>

#include "reports/poplar/profile.hpp"

namespace headroom::poplar {

// Without `debug`, looks for debug.cbor beside the profile and then in the folder above.
Operations read_operations(const Profile& profile,
                           const std::optional<std::filesystem::path>& debug);

}  // namespace headroom::poplar
