#include <algorithm>

#include "harness/build/environment_digest.hpp"
#include "harness/build/log_tail.hpp"
#include "harness/files/paths.hpp"
#include "harness/launch/slurm.hpp"
#include "harness/phases/phases.hpp"
#include "harness/run/executor.hpp"
#include "harness/suite/placeholders.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// For how long squeue may fail, as it does while the controller restarts.
constexpr double longest_silence_seconds = 600;
// For how long a finished job's result may take to show on a network file system.
constexpr double longest_lag_seconds = 60;
// For how long a submit limit may hold while none of this run's own jobs counts towards it.
constexpr double longest_refusal_seconds = 3600;

class SlurmExecutor : public Executor {
 public:
  explicit SlurmExecutor(RunContext& context) : context_(context) {}

  void run(const std::vector<const Case*>& cases, const Finish& finish) override {
    finish_ = finish;
    std::span<const Case* const> waiting = cases;
    const std::string why_stopped = submit_and_wait(waiting);
    for (const auto& [id, job] : jobs_) {
      if (auto result = node_result(*job.source); result && result->is_measured()) {
        take(*job.source, std::move(*result));
      } else {
        fail(*job.source, fmt::format("{}, and Slurm job {} was cancelled", why_stopped, id));
      }
    }
    for (const Case* source : waiting) fail(*source, why_stopped + " before this case started");
  }

 private:
  struct Submitted {
    const Case* source = nullptr;
    double lag = 0;
  };

  // Returns why it stopped early, if it did. By then the jobs that were left are cancelled.
  std::string submit_and_wait(std::span<const Case* const>& waiting) {
    SlurmQueue queue("headroom-" + context_.settings.session, context_.interrupt);
    double pause = 0;
    double silence = 0;
    while (context_.interrupt.signal() == 0 && (!waiting.empty() || !jobs_.empty())) {
      if (!waiting.empty() && jobs_.size() < context_.settings.jobs &&
          submit(*waiting.front(), queue)) {
        waiting = waiting.subspan(1);
        pause = 0;
        continue;
      }
      // Asks less and less often while nothing changes, to spare the controller.
      context_.interrupt.sleep(pause = std::clamp(pause * 1.2, 0.25, 10.0));
      context_.progress.tick();
      refused_seconds_ = is_refused_ && jobs_.empty() ? refused_seconds_ + pause : 0;
      try {
        collect(queue.states(), pause);
        silence = 0;
      } catch (const SystemError& error) {
        if ((silence += pause) >= longest_silence_seconds)
          return fmt::format("squeue keeps failing: {}", error.what());
      }
    }
    return "the run was interrupted";
  }

  fs::path job_log(const Case& source) const {
    return context_.out.folder_for(source).path().string() + ".slurm.log";
  }

  std::vector<std::string> node_command(const Case& source) const {
    constexpr std::array<const char*, 3> keep_names{"all", "failed", "none"};
    return {
        fs::read_symlink("/proc/self/exe"),
        "run-on-node",
        "--session=" + context_.settings.session,
        "--out=" + context_.out.root().string(),
        "--case=" + source.name,
        fmt::format("--keep={}", keep_names.at(static_cast<std::size_t>(context_.settings.keep))),
        fs::absolute(source.suite->file)};
  }

  // False if the case has to wait for a submit limit.
  bool submit(const Case& source, SlurmQueue& queue) {
    if (source.skip) {
      settle(source, context_.result_of(source, Verdict::skipped(*source.skip)));
      return true;
    }
    std::vector<std::string> arguments;
    for (const std::string& word : source.suite->slurm_arguments)
      arguments.push_back(fill(word, source.parameters));
    const auto& flags = context_.settings.slurm_arguments;
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    try {
      const std::string id = queue.submit(arguments, node_command(source), job_log(source));
      jobs_[id] = {&source, 0};
      context_.progress.start(source.name, fmt::format("submitted job {} for", id));
      is_refused_ = false;
    } catch (const SubmitLimit& error) {
      if (!std::exchange(is_refused_, true))
        context_.progress.note(fmt::format("waiting for Slurm's submit limit, at {}", source.name));
      if (refused_seconds_ < longest_refusal_seconds) return false;
      fail(source, error.what());
    } catch (const SystemError& error) {
      fail(source, error.what());
    }
    return true;
  }

  void collect(const Settings& states, double waited) {
    std::erase_if(jobs_, [&](auto& entry) {
      const std::string state = states.contains(entry.first) ? states.at(entry.first) : "";
      if (!state.empty() && !SlurmQueue::has_ended(state)) return false;
      return conclude(entry.first, state, jobs_[entry.first], waited);
    });
  }

  // Headroom on the node exits 0 whatever the verdict, so any other ending is Slurm's doing.
  bool conclude(const std::string& id, const std::string& state, Submitted& job, double waited) {
    const Case& source = *job.source;
    if (state == "COMPLETED" || state.empty()) {
      if (auto result = node_result(source)) {
        take(source, std::move(*result));
        return true;
      }
      if ((job.lag += waited) < longest_lag_seconds) return false;
    }
    fail(source,
         state == "COMPLETED" || state == "FAILED" || state.empty()
             ? fmt::format("Slurm job {} ended{} without a result; the node must see Headroom, the "
                           "expectation file and --out at the same paths. Its output is in {}",
                           id, state.empty() ? "" : " as " + state, shown_path(job_log(source)))
             : fmt::format("Slurm killed job {}: {}", id, state));
    return true;
  }

  std::optional<CaseResult> node_result(const Case& source) const {
    auto result = context_.out.folder_for(source).load();
    return result && result->attempt.session == context_.settings.session ? result : std::nullopt;
  }

  // The file may have been edited while the job waited, and the node then built something else.
  void take(const Case& source, CaseResult result) {
    if (result.attempt.inputs.recipe != recipe_digest(source)) {
      return fail(source, shown_path(source.suite->file) + " was changed while the job waited");
    }
    // Slurm derives the job's environment from this one, which is what a later run can compare.
    if (Dependencies& dependencies = result.attempt.inputs.dependencies;
        !dependencies.environment.empty()) {
      dependencies.environment = environment_digest(Recipe::of(source, context_.inherited),
                                                    dependencies.session_variables);
    }
    judge_result(result, source, context_.baselines.at(source.suite.get()), context_.out);
    settle(source, result);
  }

  void fail(const Case& source, const std::string& message) {
    CaseResult result = context_.result_of(source, Verdict::broken(message, source.line));
    Attempt& attempt = result.attempt;
    if (const auto partial = node_result(source)) {
      std::tie(attempt.command, attempt.log, attempt.log_tail) =
          std::tie(partial->attempt.command, partial->attempt.log, partial->attempt.log_tail);
    }
    if (attempt.log.empty())
      attempt.log_tail =
          log_tail(job_log(source), Secrets::in_output_of(Recipe::of(source, context_.inherited)));
    settle(source, result);
  }

  void settle(const Case& source, const CaseResult& result) {
    finish_(source, context_.saved(source, result));
  }

  RunContext& context_;
  Finish finish_;
  std::map<std::string, Submitted> jobs_;  // By id.
  bool is_refused_ = false;                // By a submit limit, the last time.
  double refused_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Executor> slurm_executor(RunContext& context) {
  return std::make_unique<SlurmExecutor>(context);
}

}  // namespace headroom
