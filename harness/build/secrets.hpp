#pragma once

#include <string>
#include <vector>

#include "harness/build/recipe.hpp"

namespace headroom {

// Inherited values, any of which may be a secret, in each form that Headroom escapes text into.
class Secrets {
 public:
  // Those that the case names as ${VARIABLE}. Headroom's own messages can hold no other.
  static Secrets named_by(const Recipe& recipe);
  // Also every other that is long and is no path. A build's output could hold any.
  static Secrets in_output_of(const Recipe& recipe);

  // Bytes [first, end) of `text`, with ${VARIABLE} in the place of each value. Cut text only
  // through this, so that a value that lies across the cut is still recognised.
  std::string conceal(std::string_view text, std::size_t first = 0,
                      std::size_t end = std::string_view::npos) const;

  // The most text that can be needed on either side of a cut.
  std::size_t longest() const;

 private:
  void add(const std::string& name, const std::string& value, std::size_t shortest);

  Settings name_of_form_;
};

// Undoes Secrets::conceal, where that replaced whole values in their plain form.
std::string revealed(const std::string& concealed, const Settings& inherited);

}  // namespace headroom
