#pragma once

#include "stand_in/calls.hpp"

namespace stand_in {

// Records a library's call as one kernel of the call's name, which must be a string literal.
int launch_call(Stream stream, const char* name);

}  // namespace stand_in
