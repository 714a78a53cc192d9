#pragma once

#include <string_view>

namespace stand_in {

// The stand-in's function for one of NVIDIA's calls, or null if calls.def does not have the call.
void* find_call(std::string_view name);

}  // namespace stand_in
