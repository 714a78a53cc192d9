#include "harness/cli/shared.hpp"
#include "harness/output/console.hpp"
#include "harness/run/gather.hpp"

namespace headroom {

int report_command(const ReportOptions& options) {
  const std::vector<std::string> folders =
      options.folders.empty() ? std::vector{std::string(default_out)} : options.folders;
  const Gathered gathered = gather_results(folders);
  const std::vector<CaseResult>& results = gathered.results;
  for (const std::string& warning : gathered.warnings) warn(warning);

  const std::filesystem::path out = options.out.empty() ? folders.front() : options.out;
  const auto figures = [&](const CaseResult& result) {
    return OutFolder(gathered.homes[static_cast<std::size_t>(&result - results.data())])
        .load_figures(result);
  };
  write_run_files(out, results, figures, options.strictness);
  for (const CaseResult& result : results) {
    if (options.format == Format::text && result.is_bad())
      put(stdout, result_text(result, uses_colour(stdout)));
  }
  print_results(results, options.format, out);
  record_history(options.history, results, Interrupt());
  return exit_status(results, options.strictness);
}

}  // namespace headroom
