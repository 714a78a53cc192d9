#pragma once

#include <set>

#include "harness/build/recipe.hpp"

// Reading a variable takes no system call, so a build is taken to depend on its whole environment.
// The exceptions are session variables, which a shell, a terminal, a test runner or a CI service
// sets anew each time. Such a variable counts only where the user's own text mentions its name.
namespace headroom {

// Those that the expectation file names as ${VARIABLE}, and the compiler's variable of options.
std::set<std::string> named_variables(const Recipe& recipe);

// Adds the session variables that `text` has as words.
void add_session_variables(std::string_view text, std::set<std::string>& names);

// One digest of Headroom's own program and of all inherited variables that count. Any value may be
// a secret, so a guess at a value cannot be tested without all the others, and each test is slow.
std::string environment_digest(const Recipe& recipe, const std::set<std::string>& mentioned);

}  // namespace headroom
