#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/shield/file_use.hpp"
#include "harness/shield/shield_rules.hpp"
#include "reports/compiler.hpp"

namespace headroom {

// One command to run.
struct Job {
  std::vector<std::string> arguments;  // The first is the path of the program.
  std::string directory;
  Settings environment;  // Over the inherited one.
  std::string log;       // The file that takes standard output and error.
  std::optional<double> timeout;
  // Not to be run now, but when the launcher goes away, however it does.
  bool is_farewell = false;
  // With these, its changes to files are set aside, and it may only download (see shield.hpp).
  std::optional<ShieldRules> shield{};
  // Its uses of files are noted, where the kernel allows that.
  bool is_watched = false;
  Guard guard{};
};

struct Outcome {
  enum Ending : std::uint8_t { exited, signalled, timed_out, interrupted, not_started };
  Ending ending = not_started;
  int code = 0;  // The exit status, or the signal.
  double seconds = 0;
  Bytes max_rss = 0;
  std::string why_not_started{};
  std::string why_log_is_cut{};          // Empty if the log has all that the job printed.
  std::vector<std::string> set_aside{};  // The paths that a shielded job would have changed.
  // Sentences for the result: which requests of a shielded job were not sent, and where the job was
  // ended for sending, unless its own record says so. Each may be empty.
  std::string refused_requests{};
  std::string ended_for_sending{};
  FileUses uses{};
  std::string why_unwatched{};  // Empty if `uses` is all that a watched job did.
  std::string obstacle{};  // Why it was ended, and can only run unwatched. Empty if it was not.

  bool succeeded() const { return ending == exited && code == 0 && why_log_is_cut.empty(); }
};

// Between a launcher and its keeper. Each gives false, or nothing, once the other end has gone.
bool send_job(int socket, const Job& job);
std::optional<Job> receive_job(int socket);
bool send_outcome(int socket, const Outcome& outcome);
std::optional<Outcome> receive_outcome(int socket);

}  // namespace headroom
