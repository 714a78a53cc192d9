#pragma once

#include <string>
#include <vector>

#include "checks/breakdown/snapshot.hpp"

namespace headroom {

// Why one function was compiled more than once, given the distinct programs that came of it.
std::string what_differed(const std::vector<const Report*>& programs);

// One row for each function, with the reason for its last recompile.
std::vector<Tally> tally_compiles(const Activities& compiles, const SourceNamer& namer);

}  // namespace headroom
