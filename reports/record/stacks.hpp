#pragma once

#include "reports/record/pickle.hpp"
#include "reports/record/record.hpp"

namespace headroom::record {

// What a snapshot's list of frames, innermost first, says about an allocation. Throws DecodeError.
Tensor tensor_from_stack(const Pickled& frames);

// Cut short, since a pickle can repeat long text at no cost.
std::string text_in(const Pickled& value);

}  // namespace headroom::record
