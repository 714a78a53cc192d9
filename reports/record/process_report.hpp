#pragma once

#include <functional>

#include "reports/record/record.hpp"

namespace headroom::record {

// Of the fullest device of a record that has an allocator's trace. Throws InputError.
Report report_of_allocator(const Record& record);

// Gives the report the record's target, and its `process` what was seen of the script.
void add_script(const Record& record, Report& report);

// The fullest of a build's processes, with the doubts and the first failure of them all. Nothing if
// none used a device. The files are records or snapshots. Throws InputError.
std::optional<Report> fullest_process(const std::vector<std::filesystem::path>& files,
                                      const std::function<Report(const Record&)>& report_of);

std::vector<std::filesystem::path> records_in(const std::filesystem::path& folder);

}  // namespace headroom::record
