#pragma once

#include "reports/poplar/profile.hpp"

// The profile's own totals. These tables are small, whatever the size of the model.
namespace headroom::poplar {

Memory read_memory(const Profile& profile, const Database& database);
Code code_in(const Memory& memory);
std::map<std::string, std::int64_t> read_graph(const Profile& profile, const Database& database);
std::vector<Run> read_runs(const Database& database);
std::string read_compiler_version(const Database& database);
std::string read_instrumentation(const Database& database);
Liveness read_liveness(const Profile& profile);

// Throws MissingPart where the profile has no liveness steps.
Id count_steps(const Profile& profile, const Database& database);

}  // namespace headroom::poplar
