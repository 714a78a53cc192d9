#include "harness/launch/keeper.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <set>

#include "harness/launch/log_pipe.hpp"
#include "harness/launch/spawn.hpp"
#include "harness/shield/tracer.hpp"
#include "reports/support/descriptor.hpp"
#include "reports/support/mapped_file.hpp"

namespace headroom {
namespace {

using Clock = std::chrono::steady_clock;

// Between TERM and KILL.
constexpr double grace_seconds = 2;
// A process that is stuck in the kernel cannot be killed, and must not hang the run.
constexpr double longest_wait_seconds = 30;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::vector<pid_t> find_descendants() {
  std::multimap<pid_t, pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    // "pid (name) state parent ...", where the name may hold anything.
    const std::string status = first_bytes(entry->path() / "stat", 256);
    const std::size_t parent = status.rfind(')') + 4;
    if (parent < 4 || parent >= status.size()) continue;
    children.emplace(std::stoi(status.substr(parent)), std::stoi(name));
  }
  std::vector<pid_t> found{getpid()};
  for (std::size_t at = 0; at < found.size(); ++at) {
    const auto [first, end] = children.equal_range(found[at]);
    for (auto child = first; child != end; ++child) found.push_back(child->second);
    children.erase(first, end);
  }
  found.erase(found.begin());
  return found;
}

class RunningJob {
 public:
  explicit RunningJob(const Job& job)
      : directory_(job.directory), log_(job.log), watch_(job.guard), leader_(start_leader(job)) {}

  // Waits for the job itself, not for what it leaves behind.
  void wait(int signals, int launcher, std::optional<double> timeout) {
    while (reap() && must_wait()) {
      if (tracer_ && !tracer_->obstacle().empty()) return end_with(Outcome::interrupted, 0);
      const double left = timeout ? *timeout - seconds_since(start_) : 3600;
      if (left <= 0) return end_with(Outcome::timed_out, 0);
      // The launcher says nothing during a job, so anything from it is its going away.
      std::array<pollfd, 3> watched{
          {{signals, POLLIN, 0}, {launcher, POLLIN, 0}, {log_.descriptor(), POLLIN, 0}}};
      const double longest = is_script_ending() ? 0.1 : 3600;
      poll(watched.data(), watched.size(),
           is_behind_ ? 0 : static_cast<int>(std::min(left, longest) * 1000) + 1);
      // This loop turns once for each stopped call, so it makes no call that it can do without.
      if (watched[2].revents != 0) log_.copy();
      std::array<signalfd_siginfo, 4> pending{};
      const bool has_signals = read(signals, pending.data(), sizeof pending) > 0;
      const bool must_stop = watched[1].revents != 0 ||
                             (has_signals && std::ranges::any_of(pending, [](const auto& info) {
                                return info.ssi_signo != 0 && info.ssi_signo != SIGCHLD;
                              }));
      if (must_stop) return end_with(Outcome::interrupted, 0);
    }
  }

  Outcome end_what_is_left() {
    const auto start = Clock::now();
    std::set<pid_t> asked;
    while (reap() && seconds_since(start) < longest_wait_seconds) {
      for (const pid_t pid : find_descendants()) {
        if (!has_grace_ || seconds_since(start) > grace_seconds ||
            (tracer_ && !tracer_->obstacle().empty())) {
          kill(pid, SIGKILL);
        } else if (asked.insert(pid).second) {
          kill(pid, SIGTERM);
          kill(pid, SIGCONT);
        }
      }
      pollfd output{log_.descriptor(), POLLIN, 0};
      poll(&output, 1, tracer_ ? 1 : 10);
      log_.copy();
    }
    log_.copy();
    outcome_.why_log_is_cut = log_.failure();
    if (shield_) {
      outcome_.set_aside = shield_->finish(outcome_.ending == Outcome::exited);
      outcome_.refused_requests = shield_->refused_requests();
      outcome_.ended_for_sending = shield_->ending().note(directory_);
    }
    outcome_.uses = watch_.take_uses();
    outcome_.why_unwatched =
        tracer_ && !tracer_->refusal().empty() ? tracer_->refusal() : watch_.why_partial();
    if (tracer_) outcome_.obstacle = tracer_->obstacle();
    return outcome_;
  }

 private:
  pid_t start_leader(const Job& job) {
    const Descriptor output = log_.take_writing_end();
    if (!job.shield && !job.is_watched) return spawn(job, {.output = output.get()});
    tracer_.emplace(watch_, job.shield ? &shield_.emplace(*job.shield, watch_) : nullptr);
    try {
      const pid_t child = spawn(
          job, {.output = output.get(), .execute = std::bind_front(&Tracer::execute, &*tracer_)});
      tracer_->follow(child);
      if (!shield_ || tracer_->obstacle().empty()) return child;
      kill(child, SIGKILL);
    } catch (const SystemError&) {
      if (!shield_ || tracer_->refusal().empty()) throw;
    }
    throw SystemError(
        "your files and servers cannot be protected from a script with blank weights, since {}. "
        "Headroom must run outside any debugger, and any sandbox that forbids those calls. To let "
        "the build do as it likes, set `build.writes: [/]` and `build.network: true`",
        tracer_->refusal().empty() ? tracer_->obstacle() : tracer_->refusal());
  }

  bool is_script_ending() {
    return shield_ && shield_->ending().progress() != ScriptEnding::not_begun;
  }

  // A script that is being ended is waited for until its Pythons have written their figures.
  bool must_wait() {
    if (!is_script_ending()) return !has_ended_;
    const ScriptEnding::Progress progress = shield_->ending().progress();
    if (progress == ScriptEnding::late) tracer_->release_held_calls(EACCES);
    if (progress == ScriptEnding::under_way || progress == ScriptEnding::late) return true;
    if (progress == ScriptEnding::stuck) has_ended_ = false;
    end_with(Outcome::exited, progress == ScriptEnding::stuck ? 1 : 0);
    // A thread that is held would wait out the grace, and a shell's trap would only be held too.
    has_grace_ = false;
    return false;
  }

  void end_with(Outcome::Ending ending, int code) {
    if (std::exchange(has_ended_, true)) return;
    outcome_.ending = ending;
    outcome_.code = code;
    outcome_.seconds = seconds_since(start_);
  }

  // Returns whether any process is left.
  bool reap() {
    // A busy build always has another stop, and its log and its timeout must have their turns.
    constexpr int most_at_once = 256;
    is_behind_ = false;
    for (int count = 0; count < most_at_once; ++count) {
      int status = 0;
      rusage usage{};
      const pid_t pid = wait4(-1, &status, WNOHANG | __WALL, &usage);
      if (pid <= 0) return pid == 0;
      if (WIFSTOPPED(status)) {
        tracer_->on_stop(pid, status);
        continue;
      }
      if (tracer_) tracer_->on_exit(pid);
      outcome_.max_rss = std::max<Bytes>(outcome_.max_rss, Bytes{usage.ru_maxrss} * 1024);
      if (pid != leader_) continue;
      if (WIFSIGNALED(status)) end_with(Outcome::signalled, WTERMSIG(status));
      end_with(Outcome::exited, WEXITSTATUS(status));
    }
    return is_behind_ = true;
  }

  std::string directory_;
  LogPipe log_;
  FileWatch watch_;
  std::optional<Shield> shield_;
  std::optional<Tracer> tracer_;
  pid_t leader_;
  Clock::time_point start_ = Clock::now();
  Outcome outcome_;
  bool has_ended_ = false;
  bool is_behind_ = false;
  bool has_grace_ = true;
};

Outcome keep(const Job& job, int signals, int launcher) {
  try {
    RunningJob running(job);
    running.wait(signals, launcher, job.timeout);
    return running.end_what_is_left();
  } catch (const SystemError& error) {
    // The child that could not become the program.
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    return {.why_not_started = error.what()};
  }
}

}  // namespace

int run_keeper() {
  prctl(PR_SET_NAME, "build-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t handled;
  sigemptyset(&handled);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&handled, number);
  sigprocmask(SIG_BLOCK, &handled, nullptr);
  const Descriptor signals(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));

  std::optional<Job> farewell;
  while (auto job = receive_job(STDIN_FILENO)) {
    Outcome outcome{.ending = Outcome::exited};
    if (job->is_farewell) {
      farewell = std::move(job);
    } else {
      outcome = keep(*job, signals.get(), STDIN_FILENO);
    }
    send_outcome(STDIN_FILENO, outcome);
  }
  if (farewell) {
    // A signal meant for the run must not cut short the clearing up after it.
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    signalfd(signals.get(), &handled, 0);
    keep(*farewell, signals.get(), -1);
  }
  return 0;
}

}  // namespace headroom
