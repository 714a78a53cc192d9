#pragma once

#include "reports/poplar/profile.hpp"

namespace headroom::poplar {

Programs read_programs(const Profile& profile);

// "FROM programs", narrowed to the finished graph where the profile also keeps the programs of
// earlier compilation steps.
std::string from_final_programs(const Database& database);

}  // namespace headroom::poplar
