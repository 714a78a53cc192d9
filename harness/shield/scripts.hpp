#pragma once

#include "harness/shield/answer.hpp"
#include "harness/shield/overlay.hpp"
#include "harness/shield/system_calls.hpp"

namespace headroom {

// The answer to an execve of `program`. The kernel would look for a script's interpreter among the
// real files, and would tell the script its path in the layer. So where the build has made either,
// the `#!` line is followed here. Throws Refusal or NeedsRoom.
Answer start_program(const FileCall& call, const Caller& caller, Place program, FileView& view,
                     Overlay& overlay);

}  // namespace headroom
