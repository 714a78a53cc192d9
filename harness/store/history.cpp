#include "harness/store/history.hpp"

#include <algorithm>
#include <cmath>

#include "harness/files/folders.hpp"
#include "reports/support/glob.hpp"
#include "reports/support/mapped_file.hpp"
#include "reports/support/sqlite.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

constexpr std::int64_t history_format = 1;
constexpr std::int64_t application_id = 0x4844524d;  // "HDRM"

constexpr const char* history_schema = R"(
CREATE TABLE results (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL,  -- Shared by the cases of one run.
  time INTEGER NOT NULL,  -- When the case started, in microseconds since 1970.
  commit_id TEXT NOT NULL,
  machine TEXT NOT NULL,
  case_name TEXT NOT NULL,
  target TEXT NOT NULL,
  status TEXT NOT NULL,
  compiler_version TEXT NOT NULL,
  UNIQUE (case_name, target, time, session)
);
CREATE TABLE metrics (
  result INTEGER NOT NULL REFERENCES results (id),
  name TEXT NOT NULL,
  value REAL NOT NULL,
  better TEXT,  -- Where the expectation file says which way is better.
  PRIMARY KEY (result, name)
) WITHOUT ROWID;
)";

// Returns whether the database has its tables yet.
bool check_history_format(const Database& database, const fs::path& file) {
  if (database.integer("SELECT count(*) FROM sqlite_master") == 0) return false;
  if (database.integer("PRAGMA application_id") != application_id) {
    throw InputError("{}: this database is not a Headroom history, and is left as it is",
                     file.string());
  }
  if (const auto version = database.integer("PRAGMA user_version"); version > history_format) {
    throw InputError("{}: its format version is {}, and this Headroom reads up to {}; upgrade it",
                     file.string(), version, history_format);
  }
  return true;
}

template <typename Use>
void naming_the_file(const fs::path& file, Use use) {
  try {
    use();
  } catch (const DecodeError& error) {
    throw InputError("{}: this is not a Headroom history, or it is damaged: {}", file.string(),
                     error.what());
  } catch (const SystemError& error) {
    throw SystemError("{}: cannot use the history: {}", file.string(), error.what());
  }
}

// The rollback journal, unlike a write-ahead log, works from several machines and leaves one file.
template <typename Write>
void in_transaction(const fs::path& file, Write write) {
  naming_the_file(file, [&] {
    make_folders(folder_of(file));
    const Database database(file, Database::Access::create);
    database.execute("BEGIN IMMEDIATE");
    if (!check_history_format(database, file)) {
      database.execute(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                   history_schema, application_id, history_format));
    }
    write(database);
    database.execute("COMMIT");
  });
}

bool matches_any(const std::vector<std::string>& globs, const std::string& name) {
  return globs.empty() || std::any_of(globs.begin(), globs.end(),
                                      [&](auto& glob) { return matches_glob(glob, name); });
}

// `commits` are the times at which each commit was first run, in order.
bool is_retired(const Database& database, const std::vector<std::int64_t>& commits,
                const std::string& name, const std::string& target) {
  std::ptrdiff_t longest_pause = 3;
  auto last = commits.end();
  Statement row =
      database.query("SELECT time FROM results WHERE case_name = ? AND target = ? ORDER BY time");
  for (row.bind(name).bind(target); row.next();) {
    const auto after = std::ranges::upper_bound(commits, row.integer(0));
    if (last != commits.end()) longest_pause = std::max(longest_pause, after - last - 1);
    last = after;
  }
  return commits.end() - last > longest_pause;
}

std::map<std::string, MetricSeries> read_case(const Database& database, const HistoryQuery& query,
                                              const std::string& name, const std::string& target) {
  Statement row = database.query(R"(
    SELECT name, value, better, commit_id, machine, compiler_version, time
    FROM (SELECT * FROM results WHERE case_name = ? AND target = ? AND ? IN ('', machine)
          AND EXISTS (SELECT 1 FROM metrics WHERE result = id) ORDER BY time DESC, id DESC LIMIT ?)
    JOIN metrics ON result = id ORDER BY time, id)");
  row.bind(name)
      .bind(target)
      .bind(query.machine)
      .bind(query.last ? static_cast<std::int64_t>(*query.last) : -1);
  std::map<std::string, MetricSeries> all;
  while (row.next()) {
    const std::string metric = row.text(0);
    if (!matches_any(query.metrics, metric) || !std::isfinite(row.real(1))) continue;
    MetricSeries& series =
        all.try_emplace(metric, MetricSeries{name, target, metric}).first->second;
    if (const MetricInfo* info = find_metric(metric)) series.better = info->better;
    for (const Direction direction : {Direction::lower, Direction::higher, Direction::identity}) {
      if (row.bytes(2) == direction_name(direction)) series.better = direction;
    }
    series.values.push_back(row.real(1));
    series.samples.push_back({row.text(3), row.text(4), row.text(5), row.integer(6)});
  }
  return all;
}

}  // namespace

void prepare_history(const fs::path& file) {
  in_transaction(file, [](const Database& /*database*/) {});
}

void append_history(const fs::path& file, const std::vector<CaseResult>& results,
                    const std::string& commit, const std::string& machine) {
  in_transaction(file, [&](const Database& database) {
    Statement add_result =
        database.query("INSERT OR IGNORE INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)");
    Statement add_metric = database.query("INSERT INTO metrics VALUES (?, ?, ?, nullif(?, ''))");
    const auto add = [&](const CaseResult& result, const std::string& name,
                         const Metrics& metrics) {
      add_result.bind(result.attempt.session)
          .bind(result.attempt.started)
          .bind(commit)
          .bind(machine.empty() ? result.attempt.machine : machine);
      add_result.bind(name).bind(result.target()).bind(status_name(result.verdict.status));
      const bool has_module = result.measured && !result.measured->modules.empty();
      add_result.bind(has_module ? result.measured->modules.front().label.compiler_version : "")
          .run();
      const std::int64_t id = database.integer("SELECT iif(changes() > 0, last_insert_rowid(), 0)");
      if (id == 0 || !result.is_measured()) return;
      for (const auto& [metric, value] : metrics) {
        add_metric.bind(id).bind(metric).bind(value);
        add_metric.bind(result.label.better.contains(metric) ? result.label.better.at(metric) : "")
            .run();
      }
    };
    for (const CaseResult& result : results) {
      if (result.attempt.session.empty()) continue;
      add(result, result.label.name, result.verdict.metrics);
      if (!result.measured) continue;
      const std::vector<const MeasuredModule*> by_size = result.measured->by_size();
      for (std::size_t at = 1; at < by_size.size(); ++at) {
        add(result, result.label.name + "/" + by_size[at]->label.key(),
            result.measured->metrics_of(*by_size[at], result.verdict.capacity));
      }
    }
  });
}

bool is_history(const fs::path& file) {
  constexpr std::size_t place_of_application_id = 68;
  const std::string header = first_bytes(file, place_of_application_id + 4);
  return header.starts_with("SQLite format 3") && header.ends_with("HDRM");
}

void read_history(const fs::path& file, const HistoryQuery& query,
                  const std::function<void(MetricSeries)>& visit) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
    throw InputError("{}: there is no such history; `headroom run --history FILE` makes one",
                     file.string());
  }
  naming_the_file(file, [&] {
    // Not read-only: the journal of a writer that was killed has to be rolled back first.
    const Database database(file, Database::Access::existing);
    if (!check_history_format(database, file)) return;
    // Listed first, so that writers wait for one case's rows at most.
    std::vector<std::pair<std::string, std::string>> cases;
    // A case that has not run for all of the last N commits is gone, and must not drift for ever.
    const std::int64_t since =
        !query.last ? 0
                    : database.integer(fmt::format("SELECT min(time) FROM results GROUP BY "
                                                   "commit_id ORDER BY 1 DESC LIMIT 1 OFFSET {}",
                                                   *query.last - 1));
    Statement row = database.query(
        "SELECT case_name, target FROM results GROUP BY 1, 2 HAVING max(time) >= ? ORDER BY 1, 2");
    for (row.bind(since); row.next();) {
      if (matches_any(query.cases, row.text(0))) cases.emplace_back(row.text(0), row.text(1));
    }
    row.reset();
    std::vector<std::int64_t> commits;
    Statement commit = database.query(
        "SELECT min(time) FROM results WHERE ? IN ('', machine) GROUP BY iif(commit_id = '', "
        "session, commit_id) ORDER BY 1");
    for (commit.bind(query.machine); commit.next();) commits.push_back(commit.integer(0));
    commit.reset();
    for (const auto& [name, target] : cases) {
      const bool has_retired = is_retired(database, commits, name, target);
      for (auto& [metric, series] : read_case(database, query, name, target)) {
        series.is_retired = has_retired;
        visit(std::move(series));
      }
    }
  });
}

}  // namespace headroom
