#pragma once

#include "harness/run/selected_cases.hpp"
#include "harness/store/out_folder.hpp"

namespace headroom {

// The cases at `paths`, or with none those that `out` has run. One whose stored result passes and
// has unchanged dependencies is among `reused`. One that did not pass and cannot be run again is a
// problem. Unless the run `is_incremental`, a case that was accepted since it failed is built
// again.
SelectedCases select_incrementally(const OutFolder& out, const std::vector<std::string>& paths,
                                   const Selection& selection, const std::string& shard,
                                   bool allow_improved, bool is_incremental);

}  // namespace headroom
