#pragma once

#include "reports/compiler.hpp"

namespace headroom::poplar {

extern const Compiler compiler;

}  // namespace headroom::poplar
