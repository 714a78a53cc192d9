#pragma once

#include <string_view>

namespace headroom {

// Headroom starts itself with this as its only argument to get a keeper.
constexpr std::string_view keeper_argument = "--build-keeper";

// A keeper runs the jobs that come over its standard input, one at a time, and answers with their
// outcomes. It is a process of its own so that it outlives a killed Headroom just long enough to
// end the build; and it adopts orphans, so that no descendant gets away by starting a new session.
int run_keeper();

}  // namespace headroom
