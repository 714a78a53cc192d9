#include "harness/build/environment_digest.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "harness/build/file_digest.hpp"
#include "harness/suite/placeholders.hpp"
#include "harness/text/digest.hpp"

namespace headroom {
namespace {

// A variable belongs here only if it identifies a session, and does not configure a program.
const RE2& session_variable() {
  static const RE2 names(
      R"(\b()"
      // Shells.
      "PWD|OLDPWD|SHLVL|PS[0-4]|PROMPT_COMMAND|HOSTNAME|STARSHIP_SESSION_KEY|ATUIN_(?:SESSION|"
      "HISTORY_ID)|DIRENV_(?:DIFF|WATCHES)|"
      // Terminals and editors.
      "TERM|COLORTERM|COLORFGBG|COLUMNS|LINES|TERMCAP|TERM_(?:PROGRAM|PROGRAM_VERSION|SESSION_ID)|"
      "WINDOWID|WINDOW|STY|TMUX|TMUX_PANE|GPG_TTY|VTE_VERSION|WT_SESSION|WSL_INTEROP|"
      R"((?:VSCODE|GNOME_TERMINAL|KONSOLE|KITTY|ALACRITTY|WEZTERM|ZELLIJ)_\w+|)"
      // Logins.
      "SSH_(?:AGENT_PID|AUTH_SOCK|CLIENT|CONNECTION|TTY)|XDG_(?:SESSION_ID|VTNR|ACTIVATION_TOKEN)|"
      "DISPLAY|XAUTHORITY|SESSION_MANAGER|DBUS_SESSION_BUS_ADDRESS|DESKTOP_STARTUP_ID|"
      "INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|"
      // Test runners.
      "CTEST_INTERACTIVE_DEBUG_MODE|DA(?:RT_TEST_FROM_DART|SHBOARD_TEST_FROM_CTEST)|MAKELEVEL|"
      R"(MAKE_TERM(?:OUT|ERR)|PYTEST_(?:CURRENT_TEST|VERSION|XDIST_\w+)|)"
      // GitHub Actions.
      R"(GITHUB_(?:(?:ACTION|ACTOR|EVENT|REF|RUN|WORKFLOW)(?:_\w+)?|BASE_REF|HEAD_REF|ENV|JOB|)"
      "OUTPUT|PATH|SHA|STATE|STEP_SUMMARY|TOKEN|TRIGGERING_ACTOR)|RUNNER_(?:NAME|TRACKING_ID)|"
      R"(ACTIONS_(?:CACHE|ID_TOKEN|RESULTS|RUNTIME)_\w+|)"
      // GitLab.
      R"(CI_(?:COMMIT|CONCURRENT|JOB|MERGE_REQUEST|PIPELINE|RUNNER)_\w+|CI_REPOSITORY_URL|)"
      R"(CI_(?:REGISTRY|DEPENDENCY_PROXY)_PASSWORD|GITLAB_USER_\w+|)"
      // Jenkins.
      "BUILD_(?:DISPLAY_NAME|ID|NUMBER|TAG|URL)|EXECUTOR_NUMBER|(?:HUDSON|JENKINS_NODE)_COOKIE|"
      R"(JENKINS_SERVER_COOKIE|RUN_\w*DISPLAY_URL|GIT_(?:PREVIOUS_(?:SUCCESSFUL_)?)?COMMIT)"
      R"()\b)",
      RE2::Latin1);
  return names;
}

// Hashing this much takes about 10 ms, which is then the cost of each guess at a secret.
constexpr std::size_t bytes_hashed_in_all = 64 << 20;

std::string slow_digest(const std::string& text) {
  // Most cases of a run have the same environment.
  thread_local Settings known;
  std::string& digest = known[text];
  if (!digest.empty()) return digest;
  digest = content_digest(text);
  for (std::size_t hashed = 0; hashed < bytes_hashed_in_all; hashed += text.size() + 1024)
    digest = content_digest(digest.append(text));
  return digest;
}

}  // namespace

std::set<std::string> named_variables(const Recipe& recipe) {
  std::set<std::string> names;
  for (const std::string& text : texts_with_variables(recipe)) {
    fill(text, Settings(), [&](const std::string& name) { return *names.insert(name).first; });
  }
  if (recipe.compiler != nullptr && recipe.compiler->option_variable)
    names.emplace(recipe.compiler->option_variable->name);
  return names;
}

void add_session_variables(std::string_view text, std::set<std::string>& names) {
  re2::StringPiece rest(text.data(), text.size());
  for (std::string name; RE2::FindAndConsume(&rest, session_variable(), &name);) names.insert(name);
}

std::string environment_digest(const Recipe& recipe, const std::set<std::string>& mentioned) {
  // Another release may record or measure the same build in another way.
  static const std::string own_program = digest_of("/proc/self/exe");
  std::set<std::string> named = named_variables(recipe);
  named.insert(mentioned.begin(), mentioned.end());
  for (const std::string& name : recipe.required_variables)
    named.insert(fill(name, recipe.parameters));
  std::string text = own_program;
  for (const auto& [name, value] : recipe.inherited) {
    // The shell's `_` is too common a word to look for.
    const bool is_of_session = name == "_" || RE2::FullMatch(name, session_variable());
    if (named.contains(name) || (recipe.build && !is_of_session))
      text += fmt::format("{}{}={}", '\0', name, value);
  }
  return slow_digest(text);
}

}  // namespace headroom
