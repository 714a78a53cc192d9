#pragma once

#include "reports/compiler.hpp"

namespace headroom::poplar {

Report read_profile(const Candidate& candidate, const std::optional<std::filesystem::path>& debug);

}  // namespace headroom::poplar
