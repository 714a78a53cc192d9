#pragma once

#include "reports/compiler.hpp"

namespace headroom::torch {

// What PyTorch's allocator may take of one GPU: its memory, less an allowance for CUDA's context.
std::optional<Bytes> capacity_on(const Machine& machine);

// Has each Python of the build record its allocator. With a target, it also puts the stand-in GPU
// under every process. Throws InputError or SystemError.
void turn_on_recording(const ProfileRequest& request, Invocation& invocation);

}  // namespace headroom::torch
