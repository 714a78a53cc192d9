#pragma once

#include "harness/build/inputs.hpp"

namespace headroom {

// How much of what a result was made from has to be the same for `report` and `accept`.
enum class Sameness : std::uint8_t {
  // It was made in another checkout, with its own packages, dates and build products.
  other_checkout,
  // It was made in this one by another machine, with its own programs and environment.
  other_machine,
  // A variable that is not set now, or a search path, may differ, since `report` and `accept` are
  // often called from another environment than the run.
  this_machine,
};

// Holds inputs against today's files, and reads each file once.
class InputChecker {
 public:
  explicit InputChecker(Settings inherited) : inherited_(std::move(inherited)) {}

  // Why a result with these inputs is out of date, or "".
  std::string why_out_of_date(const Inputs& inputs, const Case& today, Sameness sameness);

 private:
  const std::string& digest_now(const std::string& earlier, const std::filesystem::path& path);
  std::string changed_files(const Inputs& inputs, const Case& today, Sameness sameness);
  std::string changed_installation(const Inputs& inputs);
  std::string changed_variable(const Inputs& inputs, const Case& today) const;

  Settings inherited_;
  std::map<std::pair<std::filesystem::path, std::string>, std::string> digests_;
};

}  // namespace headroom
