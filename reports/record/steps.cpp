#include "reports/record/steps.hpp"

#include <algorithm>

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
  Activities take() { return std::move(rows_); }

 private:
  std::map<std::tuple<const Place*, std::string, std::string, Bytes>, std::size_t> indices_;
  Activities rows_;
};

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

Activities Steps::steady_step(std::int64_t loop, Deed::Account account) {
  const std::vector<Mark>& marks = marks_[loop];
  const auto step_before = [&](std::size_t at) {
    return std::span(deeds_).subspan(marks[at - 1].deeds, marks[at].deeds - marks[at - 1].deeds);
  };
  std::map<std::size_t, int> counts;  // By the amount that a step does.
  std::span<const Id> steady = deeds_;
  int most = 0;
  for (std::size_t at = 1; at < marks.size(); ++at) {
    const int count = ++counts[step_before(at).size()];
    if (count >= most) steady = step_before(at);
    most = std::max(most, count);
  }
  Rows rows;
  for (const Id number : steady) {
    const Deed& deed = *kinds_[number];
    if (deed.account != account) continue;
    const std::array<std::string, 3> kinds{"kernels", "syncs", deed.name};
    rows.add(kinds.at(account), *deed.place, deed.name, deed.shape, deed.size);
  }
  return rows.take();
}

}  // namespace headroom::record
