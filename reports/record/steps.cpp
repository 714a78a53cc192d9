#include "reports/record/steps.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace headroom::record {
namespace {

// The first mark is left out. The rest are cut in half, and the lowest level of each half stands
// for that half, so that a batch that is larger than the last is no growth.
Bytes growth_over(std::span<const Steps::Mark> marks, Bytes Steps::Mark::*level) {
  const std::size_t half = (marks.size() - 1) / 2;
  const auto lowest = [&](auto some) { return std::ranges::min(some, {}, level).*level; };
  const Bytes rise = lowest(marks.last(half)) - lowest(marks.last(2 * half).first(half));
  return std::max<Bytes>(rise / static_cast<Bytes>(half), 0);
}

// Equal rows are added up, in the order in which they first come.
class Rows {
 public:
  void add(const std::string& kind, const Place& place, const std::string& name,
           const std::string& shape, Bytes size) {
    const auto [entry, is_new] = indices_.try_emplace({&place, name, shape, size}, indices_.size());
    if (is_new) rows_.list.push_back({kind, name_of({place.scope, name}), shape, place.source, {}});
    rows_.list[entry->second].times += 1;
    rows_.list[entry->second].amount += static_cast<double>(size);
  }
  Activities take(std::size_t steps = 1) {
    for (Activity& row : rows_.list) {
      row.times /= static_cast<double>(steps);
      row.amount = std::ceil(row.amount / static_cast<double>(steps));
    }
    return std::move(rows_);
  }

 private:
  std::map<std::tuple<const Place*, std::string, std::string, Bytes>, std::size_t> indices_;
  Activities rows_;
};

struct Stretch {
  std::size_t first = 0;
  std::size_t steps = 1;

  auto operator<=>(const Stretch&) const = default;
};

// The steps whose mean stands for something that each does `counts` times. What keeps coming back
// is taken over its whole rounds. What came once, or has stayed away for a round, is left out.
Stretch stretch_for(std::span<const std::size_t> counts, std::size_t steady) {
  std::vector<std::size_t> odd;
  std::size_t round = 0;
  for (std::size_t at = 0; at < counts.size(); ++at) {
    if (counts[at] == counts[steady]) continue;
    if (!odd.empty()) round = std::max(round, at - odd.back());
    odd.push_back(at);
  }
  if (odd.empty() || counts.size() - odd.back() > round) return {steady};
  return {odd.front() + 1, odd.back() - odd.front()};
}

}  // namespace

void Steps::add(Deed deed, std::size_t times) {
  if (deed.place->is_compiling()) return;
  const auto [entry, is_new] = numbers_.try_emplace(std::move(deed), kinds_.size());
  if (is_new) kinds_.push_back(&entry->first);
  deeds_.insert(deeds_.end(), times, entry->second);
}

void Steps::mark(std::int64_t loop, Mark mark) {
  mark.deeds = deeds_.size();
  marks_[loop].push_back(mark);
}

std::optional<Bytes> Steps::growth(std::int64_t loop) {
  const std::span<const Mark> marks = marks_[loop];
  if (marks.size() < 3) return std::nullopt;
  const Bytes requested = growth_over(marks, &Mark::requested);
  // A few scalars that came to stay once, such as the first epoch's metrics, are no leak.
  constexpr Bytes few_bytes = 1024;
  const auto later = marks.subspan(marks.size() / 2);
  const bool has_stopped = later.size() > 2 && growth_over(later, &Mark::requested) == 0;
  if (requested == 0 || (has_stopped && requested < few_bytes)) return 0;
  // Blocks are a little larger than was asked, by an amount that varies from step to step.
  return std::max(requested, growth_over(marks, &Mark::allocated));
}

Activities Steps::left_behind(std::int64_t loop, Allocations& allocations) {
  if (growth(loop).value_or(0) == 0) return {};
  const auto marks = std::span(marks_[loop]).last(3);
  Rows rows;
  for (Id number = marks[0].allocations; number < marks[1].allocations; ++number) {
    const Facts& facts = allocations[number].facts;
    if (facts.work == nullptr || (!facts.end && allocations[number].died.steps <= marks[2].steps))
      continue;
    const Shape shape = facts.shape != nullptr ? *facts.shape : Shape();
    rows.add("left_behind", *facts.work->place, facts.writer->operation, shape.text, shape.bytes);
  }
  return rows.take();
}

std::vector<std::span<const Id>> Steps::deeds_by_step(std::int64_t loop) {
  const std::vector<Mark>& marks = marks_[loop];
  if (marks.size() < 2) return {deeds_};
  std::vector<std::span<const Id>> steps;
  for (std::size_t at = 1; at < marks.size(); ++at)
    steps.emplace_back(deeds_.data() + marks[at - 1].deeds, deeds_.data() + marks[at].deeds);
  return steps;
}

Activities Steps::steady_step(std::int64_t loop, Deed::Account account) {
  const std::vector<std::span<const Id>> steps = deeds_by_step(loop);
  std::map<std::size_t, int> alike;  // By the amount that a step does.
  std::size_t steady = 0;
  // By place and name, since the size of a collective may change from step to step.
  using Task = std::pair<const Place*, std::string_view>;
  std::map<Task, std::vector<std::size_t>> counts;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const int count = ++alike[steps[at].size()];
    if (count >= alike[steps[steady].size()]) steady = at;
    if (account == Deed::kernel) continue;
    for (const Id number : steps[at]) {
      if (const Deed& deed = *kinds_[number]; deed.account == account)
        ++counts.try_emplace({deed.place, deed.name}, steps.size()).first->second[at];
    }
  }
  std::map<Stretch, std::set<Task>> by_stretch{{{steady}, {}}};
  for (const auto& [task, each] : counts) by_stretch[stretch_for(each, steady)].insert(task);
  Activities result;
  for (const auto& [stretch, tasks] : by_stretch) {
    Rows rows;
    for (const std::span<const Id> step : std::span(steps).subspan(stretch.first, stretch.steps)) {
      for (const Id number : step) {
        const Deed& deed = *kinds_[number];
        if (deed.account != account) continue;
        if (account != Deed::kernel && !tasks.contains({deed.place, deed.name})) continue;
        const std::array<std::string, 3> kinds{"kernels", "syncs", deed.name};
        rows.add(kinds.at(account), *deed.place, deed.name, deed.shape, deed.size);
      }
    }
    std::ranges::move(rows.take(stretch.steps).list, std::back_inserter(result.list));
  }
  return result;
}

}  // namespace headroom::record
