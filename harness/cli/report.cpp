#include <algorithm>

#include "harness/cli/shared.hpp"
#include "harness/output/console.hpp"

namespace headroom {

int report_command(const ReportOptions& options) {
  const std::vector<std::string> folders =
      options.folders.empty() ? std::vector{std::string(default_out)} : options.folders;
  // A case may have run on several targets. One that failed before it had a target stands for all.
  std::multimap<std::string, std::pair<CaseResult, std::string>> latest;
  for (const std::string& folder : folders) {
    for (CaseResult& result : OutFolder(folder).load_all()) {
      auto [rival, end] = latest.equal_range(result.name);
      rival = std::find_if(rival, end, [&](const auto& entry) {
        const CaseResult& other = entry.second.first;
        return other.target == result.target || !other.is_measured() || !result.is_measured();
      });
      if (rival == end) {
        const std::string name = result.name;
        latest.emplace(name, std::pair(std::move(result), folder));
      } else if (rival->second.first.started < result.started) {
        rival->second = {std::move(result), folder};
      }
    }
  }
  std::vector<CaseResult> results;
  std::vector<std::string> homes;
  for (auto& [name, entry] : latest) {
    results.push_back(std::move(entry.first));
    homes.push_back(entry.second);
  }

  const std::filesystem::path out = options.out.empty() ? folders.front() : options.out;
  write_run_files(
      out, results,
      [&](const CaseResult& result) {
        return OutFolder(homes[static_cast<std::size_t>(&result - results.data())])
            .load_figures(result);
      },
      options.strictness);
  for (const CaseResult& result : results) {
    if (options.format == Format::text && result.is_bad())
      put(stdout, result_text(result, uses_colour(stdout)));
  }
  print_results(results, options.format, out);
  record_history(options.history, results, Interrupt());
  return exit_status(results, options.strictness);
}

}  // namespace headroom
