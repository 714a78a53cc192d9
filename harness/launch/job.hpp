#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/compiler.hpp"

namespace headroom {

// One command to run.
struct Job {
  std::string program;                 // A path.
  std::vector<std::string> arguments;  // With the program's name first.
  std::string directory;
  Settings environment;  // Over the inherited one.
  std::string log;  // Takes standard output and error. A file, so that nothing can block on it.
  std::optional<double> timeout;
  // Not to be run now, but when the launcher goes away, however it does.
  bool is_farewell = false;
};

struct Outcome {
  enum Ending : std::uint8_t { exited, signalled, timed_out, interrupted, not_started };
  Ending ending = not_started;
  int code = 0;  // The exit status, or the signal.
  double seconds = 0;
  Bytes max_rss = 0;
  std::string why_not_started{};

  bool succeeded() const { return ending == exited && code == 0; }
};

// Between a launcher and its keeper. Each gives false, or nothing, once the other end has gone.
bool send_job(int socket, const Job& job);
std::optional<Job> receive_job(int socket);
bool send_outcome(int socket, const Outcome& outcome);
std::optional<Outcome> receive_outcome(int socket);

}  // namespace headroom
