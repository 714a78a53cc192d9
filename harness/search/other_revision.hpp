#pragma once

#include "harness/git/checkout.hpp"
#include "harness/judge/record.hpp"
#include "harness/phases/phases.hpp"
#include "harness/search/earlier_cases.hpp"
#include "harness/search/lender.hpp"
#include "harness/store/result.hpp"

namespace headroom {

// Builds cases as they were at one commit, from any thread.
class OtherRevision {
 public:
  // `name` is what messages call it. Throws InputError or SystemError.
  OtherRevision(const Repository& repository, std::string name, std::string commit,
                const Interrupt& interrupt);

  const std::string& name() const { return trees_.revision; }
  const std::string& commit() const { return commit_; }

  struct Side {
    OtherBuild build;
    std::optional<Measured> measured;
    Dependencies dependencies{};  // Of what the build used outside its checkout.
  };
  // The case is built as that commit's expectation file says, or as today's does if that has no
  // such case. It is measured for what today's expects. `own` is today's build, if there is one.
  Side build(const Case& today, const Built& own, const Workplace& place) const;

  // A line for each case at `paths` that is gone, and for each loosening of one of `selected`.
  std::vector<std::string> what_was_weakened(const std::vector<std::string>& paths,
                                             const std::vector<Case>& all,
                                             const std::vector<const Case*>& selected) const;

 private:
  Recipe recipe_in(const TwoTrees& trees, const Case& today, const Case* there) const;
  Side build_in(const TwoTrees& trees, const Case& today, const Built& own, const Workplace& place,
                bool& wants_own_environment) const;

  std::string commit_;
  Checkout checkout_;
  bool has_linked_environment_;
  TwoTrees trees_;
  EarlierCases earlier_;
  Settings inherited_;
  mutable Lender lender_;
};

// The repository that holds the files of all these cases. Throws InputError.
Repository repository_of(const std::vector<const Case*>& cases, Launcher& launcher);

}  // namespace headroom
