#include "harness/run/incremental.hpp"

#include <algorithm>
#include <set>

#include "harness/build/plan.hpp"
#include "harness/files/paths.hpp"
#include "harness/launch/spawn.hpp"
#include "harness/review/review.hpp"
#include "harness/run/reuse_checker.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

using StoredByCase = std::map<std::pair<fs::path, std::string>, const CaseResult*>;

StoredByCase::key_type key_of(const Case* each) { return {each->suite->identity, each->name}; }

// A case that is built again may change what another reads, and that one what a third reads.
void build_readers_too(SelectedCases& selected, const StoredByCase& stored, ReuseChecker& checker) {
  std::vector<const Case*> rebuilt = selected.builds();
  std::erase_if(rebuilt, [&](const Case* each) {
    return selected.reused.contains(each) || !stored.contains(key_of(each));
  });
  while (!rebuilt.empty()) {
    for (const Case* each : std::exchange(rebuilt, {}))
      checker.expect_outputs(stored.at(key_of(each))->attempt, each->suite->identity);
    for (const auto& [each, result] : selected.reused) {
      if (checker.reads_expected_outputs(result.attempt, each->suite->identity))
        rebuilt.push_back(each);
    }
    for (const Case* each : rebuilt) selected.reused.erase(each);
  }
}

bool reuses_all_needs(const SelectedCases& selected, const Case& comparison) {
  return std::ranges::all_of(comparison.needs(), [&](const std::string& name) {
    return std::ranges::any_of(selected.reused, [&](const auto& entry) {
      return key_of(entry.first) == std::pair(comparison.suite->identity, name);
    });
  });
}

}  // namespace

SelectedCases select_incrementally(const OutFolder& out, const std::vector<std::string>& paths,
                                   const Selection& selection, const std::string& shard,
                                   bool allow_improved, bool is_incremental) {
  std::vector<StoredRuns> runs;
  runs.push_back(paths.empty() || out.has_runs() ? out.load() : StoredRuns());
  const Review review = review_runs({out}, std::move(runs));
  std::set<std::string> known_files;
  StoredByCase failed;
  StoredByCase stored;
  const Settings inherited = inherited_environment();
  ReuseChecker checker(inherited);
  for (std::size_t at = 0; at < review.results.size(); ++at) {
    const CaseResult& result = review.results[at];
    const fs::path file = file_identity(result.label.file.absolute);
    const bool is_asked_for =
        paths.empty() || std::ranges::any_of(paths, [&](const std::string& path) {
          return is_within(file, file_identity(path));
        });
    if (std::error_code ignored; fs::exists(file, ignored)) known_files.insert(shown_path(file));
    stored[{file, result.label.name}] = &result;
    checker.add_outputs(result.attempt, file);
    const bool went_badly =
        result.verdict.is_bad(allow_improved) ||
        is_bad(review.stored_statuses[at], allow_improved || result.verdict.allows_gains);
    if (went_badly && (is_asked_for || fs::exists(file)))
      failed[{file, result.label.name}] = &result;
  }

  // Separate runs may have had cases of one name, each from its own file.
  SelectedCases selected;
  if (!paths.empty() || !known_files.empty()) {
    selected.found = paths.empty() ? load_cases({known_files.begin(), known_files.end()}, true)
                                   : load_cases(paths);
  }
  Discovery& found = selected.found;
  if (found.problems.empty() && !found.cases.empty()) {
    for (std::string& warning : check_selection(found.cases, selection))
      found.warnings.push_back(std::move(warning));
  }
  selected.cases = take_shard(select_cases(found.cases, selection), shard);
  if (paths.empty())
    std::erase_if(selected.cases, [&](const Case* each) { return !stored.contains(key_of(each)); });
  const auto consider = [&](const Case* each) {
    if (!stored.contains(key_of(each))) return;
    const CaseResult& result = *stored.at(key_of(each));
    if (result.against) selected.against[each] = {result.against->revision, result.against->commit};
    const bool is_good =
        is_incremental ? !result.verdict.is_bad(allow_improved) : !failed.contains(key_of(each));
    const bool is_current = each->comparison ? reuses_all_needs(selected, *each)
                            : result.verdict.status == Status::skip
                                ? !why_skipped(Recipe::of(*each, inherited)).empty()
                                : checker.can_reuse(result.attempt, *each);
    if (is_current && is_good) selected.reused[each] = result;
  };
  for (const Case* each : selected.builds()) consider(each);
  build_readers_too(selected, stored, checker);
  for (const Case* each : selected.cases) {
    if (each->comparison) consider(each);
  }
  // What is left of the failures cannot be run again.
  for (const Case& each : found.cases) failed.erase({each.suite->identity, each.name});
  const bool has_problem = !found.problems.empty();
  for (const auto& [identity, result] : failed) {
    const fs::path& file = identity.first;
    const bool is_loaded = std::ranges::any_of(
        found.files, [&](const fs::path& other) { return file_identity(other) == file; });
    if (has_problem || (fs::exists(file) && !is_loaded && !paths.empty())) continue;
    found.problems.push_back(
        {file, fmt::format("{}: {}", result->label.name,
                           result->verdict.findings.empty()
                               ? "it cannot be run again"
                               : result->verdict.findings.front().headline())});
  }
  return selected;
}

}  // namespace headroom
