#pragma once

#include <functional>

#include "harness/run/progress.hpp"
#include "harness/run/runner.hpp"

namespace headroom {

// Submits each case as a job that runs Headroom on the node, so that the report is analysed where
// it was written and the case's timeout starts when its build does. The node must see this program,
// the expectation files and --out at the same paths. Calls `finish` once for each case.
void run_on_slurm(const std::vector<const Case*>& cases, const OutFolder& out,
                  const RunSettings& settings, const Interrupt& interrupt, Progress& progress,
                  const std::function<void(const Case&, CaseResult)>& finish);

}  // namespace headroom
