#pragma once

#include "harness/build/input_checker.hpp"
#include "harness/files/listing.hpp"
#include "harness/store/result.hpp"

namespace headroom {

// Decides whether a stored result may take the place of a build. This is stricter than the test
// that `report` and `accept` make: all of the result's dependencies must be known and unchanged.
class ReuseChecker {
 public:
  explicit ReuseChecker(Settings inherited) : inherited_(std::move(inherited)) {}

  // Every stored result must be added first, since cases may write to the same files and folders.
  void add_outputs(const Attempt& attempt, const std::filesystem::path& suite_file);

  bool can_reuse(const Attempt& attempt, const Case& today);

  // Tells the checker that a case will be built again, and so may change what it wrote last time.
  void expect_outputs(const Attempt& attempt, const std::filesystem::path& suite_file);
  bool reads_expected_outputs(const Attempt& attempt,
                              const std::filesystem::path& suite_file) const;

 private:
  // The short digests of entries' names, by folder.
  using Names = std::map<std::filesystem::path, std::set<std::string>>;

  std::map<std::filesystem::path, std::string> by_path(
      const Settings& stored, const std::filesystem::path& suite_file) const;
  std::set<std::filesystem::path> shared_folders(const Dependencies& dependencies,
                                                 const std::filesystem::path& suite_file) const;
  const std::string& state_now(const std::string& earlier, const std::filesystem::path& path);
  bool is_as_a_build_left_it(const std::filesystem::path& path);
  bool has_same_states(const Dependencies& dependencies, const std::filesystem::path& suite_file);
  bool has_same_listings(const Attempt& attempt, const std::filesystem::path& suite_file);
  bool has_same_entries(const std::filesystem::path& folder, const std::string& stored,
                        const std::set<std::string>& left_out);

  Settings inherited_;
  InputChecker input_checker_{inherited_};
  std::map<std::filesystem::path, std::set<std::string>> left_states_;
  std::map<std::string, Names> outputs_by_session_;
  std::set<std::filesystem::path> expected_outputs_;
  std::set<std::filesystem::path> folders_of_expected_outputs_;
  // Each path is examined once, however many cases used it.
  std::map<std::pair<std::filesystem::path, std::string>, std::string> states_;
  std::map<std::filesystem::path, Listing> listings_;
};

}  // namespace headroom
