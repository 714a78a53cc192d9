#include "harness/build/blank_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/files/paths.hpp"
#include "harness/text/wording.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// Trackers that are not here write local files unless they are given a server.
void turn_trackers_off(Settings& environment, const Settings& all) {
  const std::vector<Settings> trackers{
      {{"WANDB_MODE", "disabled"}},
      {{"COMET_AUTO_LOG_DISABLE", "1"}, {"COMET_START_ONLINE", "0"}},
      // Neptune's two clients have no other quiet mode in common.
      {{"NEPTUNE_MODE", "offline"}},
      {{"CLEARML_OFFLINE_MODE", "1"}},
      {{"SWANLAB_MODE", "disabled"}}};
  for (const Settings& tracker : trackers) {
    if (std::ranges::none_of(tracker, [&](const auto& each) { return all.contains(each.first); }))
      environment.insert(tracker.begin(), tracker.end());
  }
}

// Of downloads and of bytecode, which cannot hold a blank result.
std::vector<fs::path> harmless_caches(const Settings& all) {
  const fs::path home = all.contains("HOME") ? all.at("HOME") : "/";
  const auto folder = [&](const std::string& variable, const fs::path& usual) {
    const std::string value = all.contains(variable) ? all.at(variable) : "";
    return value.empty()             ? usual
           : value.starts_with("~/") ? home / value.substr(2)
                                     : fs::path(value);
  };
  const fs::path cache = folder("XDG_CACHE_HOME", home / ".cache");
  const fs::path hugging_face = folder("HF_HOME", cache / "huggingface");
  return {folder("HF_HUB_CACHE", folder("HUGGINGFACE_HUB_CACHE", hugging_face / "hub")),
          folder("HF_XET_CACHE", hugging_face / "xet"),
          folder("TORCH_HOME", cache / "torch") / "hub",
          folder("PYTHONPYCACHEPREFIX", "__pycache__")};
}

fs::path folder_without_links(const fs::path& path) {
  std::error_code error;
  const fs::path plain = fs::weakly_canonical(path, error);
  return error ? path : plain.has_filename() ? plain : plain.parent_path();
}

}  // namespace

void guard_blank_run(Job& job, const Settings& inherited, const std::vector<fs::path>& writable) {
  Settings all = job.environment;
  all.insert(inherited.begin(), inherited.end());
  turn_trackers_off(job.environment, all);
  if (std::ranges::count(writable, fs::path("/")) != 0) return;
  job.is_shielded = true;
  const fs::path directory = folder_without_links(job.directory);
  for (const fs::path& path : writable) job.writable.push_back(directory / path);
  for (const fs::path& cache : harmless_caches(all)) {
    // A folder that has the project in it is more than a cache.
    if (!is_within(directory, folder_without_links(directory / cache)))
      job.writable.push_back(directory / cache);
  }
}

std::string set_aside_note(const std::vector<std::string>& paths, const fs::path& directory) {
  constexpr std::size_t most_named = 3;
  const std::string prefix = folder_without_links(directory).string() + '/';
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string& path : paths)
    names.push_back(path.starts_with(prefix) && path != prefix ? path.substr(prefix.size()) : path);
  std::stable_partition(names.begin(), names.end(),
                        [](const auto& name) { return !name.starts_with('/'); });
  names.resize(std::min(names.size(), most_named));
  const std::size_t others = paths.size() - names.size();
  return fmt::format("set aside the build's changes to {}{}", fmt::join(names, ", "),
                     others == 0 ? "" : " and " + counted(others, "other path"));
}

}  // namespace headroom
