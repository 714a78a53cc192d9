#pragma once

#include <filesystem>
#include <optional>

#include "reports/compiler.hpp"

namespace headroom::xla {

// The fullest process of a build with a target, from the records in its folder. A step is one call,
// one copy to a device, or one step of the call at the peak. Nothing if there is no record. Throws
// InputError.
std::optional<Report> read_process(const std::filesystem::path& folder);

// Nothing unless the script did its work without a jitted function of its own.
std::optional<Candidate> process_as_module(const std::filesystem::path& folder);

}  // namespace headroom::xla
