#pragma once

#include "reports/poplar/profile.hpp"

namespace headroom::poplar {

// The first names are those of the model's own ("unlowered") variables, indexed by their ids.
Variables read_variables(const Profile& profile);

}  // namespace headroom::poplar
