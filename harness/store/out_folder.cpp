#include "harness/store/out_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "harness/files/atomic_file.hpp"
#include "harness/files/folders.hpp"
#include "harness/files/listing.hpp"
#include "harness/files/paths.hpp"
#include "harness/store/result_json.hpp"
#include "harness/text/digest.hpp"
#include "harness/text/shell_words.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// In cases/. No case's folder starts with a dot.
constexpr const char* requests_name = ".requests.json";
constexpr const char* rosters_name = ".unfinished";

Origin origin_of(const fs::path& root) {
  struct stat marker {};
  if (stat((root / "cases" / cases_marker_name).c_str(), &marker) != 0)
    return {file_identity(root), ""};
  return {file_identity(root),
          short_digest(fmt::format("{} {} {}", marker.st_ino, marker.st_mtim.tv_sec,
                                   marker.st_mtim.tv_nsec))};
}

std::optional<Roster> load_roster(const fs::path& file) {
  if (file.extension() != ".json") return std::nullopt;
  try {
    const auto document = load_stored_json(file);
    return document ? std::optional(reading_results(file, [&] { return roster_from(*document); }))
                    : std::nullopt;
  } catch (const InputError&) {
    // Its run may have finished this moment.
    if (std::error_code error; fs::exists(file, error) || error) throw;
    return std::nullopt;
  }
}

}  // namespace

OutFolder::OutFolder(const fs::path& root)
    : root_(fs::absolute(root.empty() ? "." : root)), origin_(origin_of(root_)) {}

// By the file's place from here, so that a project that moves with its results finds them again.
CaseFolder OutFolder::folder_for(const Procedure& procedure, const Variant& variant) const {
  return CaseFolder(
      cases() / file_name_for(variant.name, procedure.identity.lexically_relative(origin_.folder)));
}

CaseFolder OutFolder::folder_for_turns(const fs::path& place) const {
  return CaseFolder(cases() / (".turns-" + short_digest(file_identity(place / "").native())));
}

void OutFolder::prepare() {
  make_output_folder(root_);
  make_folders(cases());
  // In this order, since another run writes the marker before anything else.
  std::error_code ignored;
  if (!fs::is_empty(cases(), ignored) && !fs::exists(cases() / cases_marker_name, ignored)) {
    throw InputError(
        "{}: Headroom did not make this folder, and will not delete in it; choose another --out",
        shown_path(cases()));
  }
  if (!Descriptor(
          open((cases() / cases_marker_name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666))) {
    throw SystemError("{}: cannot write in it: {}", shown_path(cases()), errno_text());
  }
  origin_ = origin_of(root_);
}

std::vector<Request> OutFolder::load_requests() const {
  const fs::path file = cases() / requests_name;
  const auto document = load_stored_json(file);
  if (!document) return {};
  return reading_results(file, [&] { return requests_from(document->at("requests")); });
}

void OutFolder::remember(const Request& request) const {
  const Descriptor lock = lock_folder(cases());
  std::vector<Request> requests;
  for (Request& old : load_requests()) {
    for (const StoredPath& path : std::exchange(old.paths, {})) {
      if (const auto today = find(path, old.origin)) old.paths.push_back(StoredPath::of(*today));
    }
    old.origin = origin_;
    if (!old.paths.empty() && !request.covers(old)) requests.push_back(std::move(old));
  }
  requests.push_back(request);
  save_stored_json(cases() / requests_name, {{"requests", requests_json(requests)}});
}

fs::path OutFolder::open_roster(const Roster& roster) const {
  make_folders(cases() / rosters_name);
  fs::path file = cases() / rosters_name / (random_name() + ".json");
  save_stored_json(file, roster_json(roster));
  return file;
}

void OutFolder::close_roster(const fs::path& file, const Roster& roster) const {
  std::error_code ignored;
  fs::remove(file, ignored);
  for (const fs::path& other : entries_of(cases() / rosters_name)) {
    if (const auto earlier = load_roster(other); earlier && roster.covers(*earlier))
      fs::remove(other, ignored);
  }
}

bool OutFolder::has_runs() const {
  std::error_code ignored;
  return fs::exists(cases() / requests_name, ignored) ||
         fs::exists(root_ / "results.json", ignored) ||
         std::ranges::any_of(entries_of(cases()), [](const fs::path& folder) {
           return CaseFolder(folder).load().has_value();
         });
}

StoredRuns OutFolder::load() const {
  StoredRuns stored;
  // Before the results, so that a run that finishes meanwhile shows in one or the other.
  for (const fs::path& file : entries_of(cases() / rosters_name)) {
    if (auto roster = load_roster(file)) stored.unfinished.push_back(std::move(*roster));
  }
  for (const fs::path& path : entries_of(cases())) {
    const CaseFolder folder(path);
    if (auto result = folder.load()) stored.results.push_back({std::move(*result), folder});
  }
  const bool has_no_case = stored.results.empty() && stored.unfinished.empty();
  if (std::error_code ignored; has_no_case && fs::exists(root_ / "results.json", ignored)) {
    return load_results_file(root_ / "results.json");
  }
  stored.requests = load_requests();
  if (has_no_case && stored.requests.empty()) {
    throw InputError("{}: there is no result here; run the cases first, or name their --out",
                     shown_path(root_));
  }
  std::ranges::sort(stored.results, {}, [](const StoredResult& each) {
    return std::tie(each.result.label.name, each.result.attempt.started);
  });
  return stored;
}

bool OutFolder::is_copy_of(const Origin& written) const {
  return written.stamp.empty() || written.stamp != origin_.stamp;
}

std::optional<fs::path> OutFolder::find(const StoredPath& path, const Origin& written) const {
  std::vector<fs::path> places{path.absolute};
  if (!written.folder.empty() && written.folder != origin_.folder && !path.absolute.empty()) {
    const fs::path moved =
        (origin_.folder / file_identity(path.absolute).lexically_relative(written.folder))
            .lexically_normal();
    // A whole project may have been moved or copied, or only its results. The first keeps the name.
    const bool has_same_name =
        fs::path(written.folder).filename() == fs::path(origin_.folder).filename();
    if (has_same_name) places.insert(places.begin(), moved);
  }
  const auto found = std::ranges::find_if(places, [](const fs::path& place) {
    std::error_code error;
    return fs::exists(place, error) || error;
  });
  return found == places.end() ? std::nullopt : std::optional(*found);
}

std::string OutFolder::accept_command(const std::string& name) const {
  std::vector<std::string> words{"headroom", "accept"};
  if (const std::string shown = shown_path(root_); shown != default_out) {
    words.insert(words.end(), {"--out", root_.lexically_normal().string()});
  }
  if (name.starts_with('-')) words.emplace_back("--");
  words.push_back(name);
  return shell_command(words);
}

void make_output_folder(const fs::path& folder) {
  make_folders(folder);
  std::error_code ignored;
  if (fs::exists(folder / ".gitignore", ignored)) return;
  const bool has_our_cases = fs::exists(folder / "cases" / cases_marker_name, ignored);
  for (const fs::path& entry : entries_of(folder)) {
    if (!has_our_cases || !is_output_name(entry.filename())) return;
  }
  // People go on to put their own files into the folder that they work in.
  if (!is_within(file_identity("."), file_identity(folder / "")))
    write_atomically(folder / ".gitignore", own_gitignore, Keeping::scratch);
}

StoredRuns load_results_file(const fs::path& file) {
  const Json document = read_json_file(file);
  check_format_version(document, results_format, file);
  if (!document.contains("cases") || !document["cases"].is_array()) {
    throw InputError("{}: it has no list of cases, so it is not a results.json", file.string());
  }
  StoredRuns stored;
  for (const Json& each : document["cases"])
    stored.results.push_back({result_from(each, file), std::nullopt});
  stored.requests = reading_results(
      file, [&] { return requests_from(document.value("requests", Json::array())); });
  return stored;
}

}  // namespace headroom
