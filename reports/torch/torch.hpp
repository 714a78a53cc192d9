#pragma once

#include "reports/compiler.hpp"

namespace headroom::torch {

extern const Compiler compiler;

}  // namespace headroom::torch
