#pragma once

#include <filesystem>

#include "reports/report.hpp"

namespace headroom::torch {

// Reads a memory snapshot, whether PyTorch wrote it or Headroom did. Throws InputError.
Report read_snapshot(const std::filesystem::path& file);

}  // namespace headroom::torch
