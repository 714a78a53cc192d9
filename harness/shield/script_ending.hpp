#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "harness/shield/answer.hpp"

namespace headroom {

// Ends a script that has tried to send after it saved a weight. Only a Python of the build can
// write its figures and knows its line, so each Python is sent a signal, asks here who the sender
// was, and exits. The sender stays stopped meanwhile, so that the script sees no error to act on.
// recorder/core/network.py is the other side of this.
class ScriptEnding {
 public:
  enum Progress : std::uint8_t {
    not_begun,
    under_way,
    // A Python has not asked yet, and may be waiting for the sender in native code. The calls that
    // are held must fail.
    late,
    stuck,
    finished,
  };

  void add_python(pid_t process) { pythons_.insert(process); }
  void on_exit(pid_t process);

  // For each call that would reach `receiver`. The first begins the ending.
  Answer stop_sender(const Caller& caller, const std::string& receiver);
  // "THREAD RECEIVER", for a Python that has had the signal.
  std::string tell_of_sender(pid_t process);
  // Of the lines that Pythons give, that of the sender's nearest ancestor is kept. A Python that
  // records has put its line and a doubt in its record.
  void offer_line(pid_t process, const std::string& line, bool is_recorded);
  // Once the ending has begun, a shell must not go on to its next command.
  bool may_start_program(const Caller& caller) const;
  // Nor may it run a command of its own, such as `echo`, while another Python is still ending.
  bool has_outlived_script(const Caller& caller) const;

  Progress progress() const;
  // For the result, with a path from the build's directory. Empty if the ending has not begun, or
  // if a record says as much.
  std::string note(const std::string& directory) const;

 private:
  std::set<pid_t> pythons_;
  std::set<pid_t> signalled_;
  std::set<pid_t> yet_to_ask_;
  std::map<pid_t, pid_t> starters_;  // By signalled Python: its parent, unless that is one too.
  std::vector<pid_t> lineage_;       // The sender's process, and then its ancestors.
  pid_t sender_ = 0;
  std::string program_;
  std::string receiver_;
  std::string line_;
  bool is_line_recorded_ = false;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace headroom
