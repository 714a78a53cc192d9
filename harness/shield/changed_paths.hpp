#pragma once

#include "harness/shield/file_view.hpp"

namespace headroom {

// The paths that differ between the view and the real files, sorted. A folder that is new or gone
// stands for all below it, and ends in a slash. New folders without a file are left out.
std::vector<std::string> changed_paths(const FileView& view);

}  // namespace headroom
