#pragma once

#include <functional>

#include "harness/shield/file_view.hpp"

namespace headroom {

using PathTest = std::function<bool(const std::string&)>;

// The paths that differ between the view and the real files, sorted. A folder that is new or gone
// stands for all below it, and ends in a slash. New folders without a file are left out.
// So are the paths that `is_routine` picks.
std::vector<std::string> changed_paths(const FileView& view, const PathTest& is_routine);

}  // namespace headroom
