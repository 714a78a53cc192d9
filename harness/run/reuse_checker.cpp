#include "harness/run/reuse_checker.hpp"

#include <algorithm>

#include "harness/build/environment_digest.hpp"
#include "harness/build/path_state.hpp"
#include "harness/build/plan.hpp"
#include "harness/build/secrets.hpp"
#include "harness/files/paths.hpp"
#include "harness/store/history.hpp"
#include "harness/text/digest.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// A history, and a file that Headroom's own text is redirected to, can have any name.
bool is_written_by_headroom(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) &&
         (fs::equivalent(file, "/dev/stdout", ignored) ||
          fs::equivalent(file, "/dev/stderr", ignored) || is_history(file));
}

}  // namespace

std::map<fs::path, std::string> ReuseChecker::by_path(const Settings& stored,
                                                      const fs::path& suite_file) const {
  std::map<fs::path, std::string> found;
  for (const auto& [name, state] : stored) {
    const fs::path path = path_from_stored(revealed(name, inherited_), suite_file.parent_path());
    if (!found.emplace(path, state).second) found[path] = unknown_state;
  }
  return found;
}

void ReuseChecker::add_outputs(const Attempt& attempt, const fs::path& suite_file) {
  for (const auto& [path, state] : by_path(attempt.inputs.dependencies.outputs, suite_file)) {
    left_states_[path].insert(state);
    outputs_by_session_[attempt.session][path.parent_path()].insert(
        short_digest(path.filename().native()));
  }
}

const std::string& ReuseChecker::state_now(const std::string& earlier, const fs::path& path) {
  const auto [now, is_new] = states_.try_emplace({path, earlier.substr(0, earlier.find(' '))});
  if (is_new) now->second = state_like(earlier, path);
  return now->second;
}

bool ReuseChecker::is_as_a_build_left_it(const fs::path& path) {
  return left_states_[path].contains(state_of(path, Scrutiny::dated));
}

bool ReuseChecker::has_same_states(const Dependencies& dependencies, const fs::path& suite_file) {
  const auto outputs = by_path(dependencies.outputs, suite_file);
  return std::ranges::all_of(by_path(dependencies.states, suite_file), [&](const auto& entry) {
    const auto& [path, state] = entry;
    if (state_now(state, path) == state) return true;
    // Cases may share a file that each of them reads and writes, such as a log.
    const fs::path identity = file_identity(path);
    return outputs.contains(identity) && is_as_a_build_left_it(identity);
  });
}

bool ReuseChecker::has_same_entries(const fs::path& folder, const std::string& stored,
                                    const std::set<std::string>& left_out) {
  const auto [listing, is_new] = listings_.try_emplace(folder);
  if (is_new) listing->second = listing_of(folder);
  const bool is_whole = is_packed_listing(stored);
  const std::vector<std::string> before = entries_in(stored);
  std::vector<std::string> now;
  for (const auto& [name, entry] : listing->second) {
    const bool is_added = is_whole && !std::ranges::binary_search(before, entry) &&
                          !left_out.contains(short_digest(name));
    if (is_added && !is_written_by_headroom(folder / name)) return false;
    if (!is_added) now.push_back(entry);
  }
  return stored_listing(now, left_out) == (is_whole ? stored_listing(before, left_out) : stored);
}

// Other cases may write where this case writes, or beside its modules. In any other folder that
// this case lists, their outputs are its inputs.
std::set<fs::path> ReuseChecker::shared_folders(const Dependencies& dependencies,
                                                const fs::path& suite_file) const {
  std::set<fs::path> folders;
  for (const auto& [path, state] : by_path(dependencies.outputs, suite_file))
    folders.insert(path.parent_path());
  for (const auto& [path, state] : by_path(dependencies.states, suite_file)) {
    if (path.extension() == ".py" && !state.empty())
      folders.insert(file_identity(path).parent_path());
    // `python -c` and `python -m` import from the working folder.
    if (is_tree_state(state)) folders.insert(suite_file.parent_path());
  }
  return folders;
}

bool ReuseChecker::has_same_listings(const Attempt& attempt, const fs::path& suite_file) {
  const Dependencies& dependencies = attempt.inputs.dependencies;
  if (dependencies.listings.empty()) return true;
  Names own;
  for (const auto& [path, state] : by_path(dependencies.outputs, suite_file))
    own[path.parent_path()].insert(short_digest(path.filename().native()));
  const std::set<fs::path> shared = shared_folders(dependencies, suite_file);
  return std::ranges::all_of(by_path(dependencies.listings, suite_file), [&](const auto& entry) {
    const auto& [folder, stored] = entry;
    const fs::path identity = file_identity(folder);
    // Names cannot be taken out of a long listing, which is stored as one digest.
    const bool is_shared = is_packed_listing(stored) && shared.contains(identity);
    Names& outputs = is_shared ? outputs_by_session_[attempt.session] : own;
    return has_same_entries(folder, stored, outputs[identity]);
  });
}

void ReuseChecker::expect_outputs(const Attempt& attempt, const fs::path& suite_file) {
  for (const auto& [path, state] : by_path(attempt.inputs.dependencies.outputs, suite_file)) {
    // A folder stays as it is, and what changes in a folder is an output of its own.
    if (std::error_code ignored; fs::is_directory(path, ignored)) continue;
    expected_outputs_.insert(path);
    folders_of_expected_outputs_.insert(path.parent_path());
  }
}

bool ReuseChecker::reads_expected_outputs(const Attempt& attempt,
                                          const fs::path& suite_file) const {
  if (expected_outputs_.empty()) return false;
  const Dependencies& dependencies = attempt.inputs.dependencies;
  const auto own = by_path(dependencies.outputs, suite_file);
  for (const auto& [path, state] : by_path(dependencies.states, suite_file)) {
    const fs::path identity = file_identity(path);
    if (expected_outputs_.contains(identity) && !own.contains(identity)) return true;
  }
  const std::set<fs::path> shared = shared_folders(dependencies, suite_file);
  return std::ranges::any_of(by_path(dependencies.listings, suite_file), [&](const auto& entry) {
    const fs::path folder = file_identity(entry.first);
    return folders_of_expected_outputs_.contains(folder) && !shared.contains(folder);
  });
}

bool ReuseChecker::can_reuse(const Attempt& attempt, const Case& today) {
  const Dependencies& dependencies = attempt.inputs.dependencies;
  const Recipe recipe = Recipe::of(today, inherited_);
  return dependencies.environment == environment_digest(recipe, dependencies.session_variables) &&
         why_skipped(recipe).empty() &&
         input_checker_.why_out_of_date(attempt.inputs, today, Sameness::this_machine).empty() &&
         has_same_states(dependencies, today.suite->identity) &&
         has_same_listings(attempt, today.suite->identity);
}

}  // namespace headroom
