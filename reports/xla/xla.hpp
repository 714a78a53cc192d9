#pragma once

#include "reports/compiler.hpp"

namespace headroom::xla {

extern const Compiler compiler;

}  // namespace headroom::xla
