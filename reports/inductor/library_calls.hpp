#pragma once

#include "reports/activities.hpp"
#include "reports/inductor/execution.hpp"

// What is known of the inside of PyTorch's library functions. Every array must have its type.
namespace headroom::inductor {

// The bytes that a call holds for itself at its busiest, besides its results. It is 0 for all but
// attention and a convolution's backward pass, on the CPU. Throws DecodeError.
Bytes scratch_of(const Execution& execution, const Execution::Call& call, std::int64_t threads);

// A matrix product, a convolution or attention, with its kind, shape and FLOPs.
std::optional<Activity> product_of(const Execution& execution, const Execution::Call& call);
// Whether a call for which that gives nothing multiplies matrices all the same.
bool hides_products(const Execution::Call& call);

}  // namespace headroom::inductor
