#include "reports/record/allocations.hpp"

#include <algorithm>
#include <map>

#include "reports/limits.hpp"

namespace headroom::record {
namespace {

bool leaves_untouched(const Work& work) {
  return work.operation == "empty" || work.operation == "empty_strided";
}

}  // namespace

Allocations::Allocation& Allocations::operator[](std::int64_t number) {
  return all_[index_below(number, all_.size(), "an allocation")];
}

void Allocations::add(Id device, Address address, const Work* work) {
  counts_.resize(std::max<std::size_t>(counts_.size(), device + 1));
  at_most(counts_[device] + 1, limits::snapshot_allocations, "the number of allocations");
  live_[address] = count();
  all_.push_back(
      {{work, work}, now_, {}, device, counts_[device]++, work && leaves_untouched(*work)});
}

void Allocations::note_age(Allocation& allocation) const {
  allocation.died = now_;
  allocation.facts.next_forward = now_.forwards > allocation.born.forwards;
  allocation.facts.backward = now_.backwards > allocation.born.backwards;
  allocation.facts.two_steps = now_.updates > allocation.born.updates + 1;
}

Id Allocations::release(Address address) {
  const auto entry = live_.extract(address);
  if (!entry) return no_id;
  Allocation& allocation = all_[entry.mapped()];
  note_age(allocation);
  allocation.facts.end = false;
  return entry.mapped();
}

void Allocations::give_role(std::int64_t number, Role role) {
  if (std::ranges::count(role_names, role.role) == 0)
    throw DecodeError("'{}' is no role", role.role);
  (*this)[number].facts.role = &*roles_.insert(std::move(role)).first;
}

void Allocations::add_pair(Device::Pairs Device::*pairs, Id first, Id second) {
  // Only a split needs the pairs, and a split starts from a script on one GPU.
  if (first >= count() || all_[first].device != all_[second].device || record_.device_count > 1)
    return;
  (record_.devices.at(all_[first].device).*pairs)
      .push_back({all_[first].position, all_[second].position});
}

void Allocations::note_operation(const Work& work, std::span<const Id> inputs,
                                 std::span<const Id> outputs) {
  // The arguments of a kernel that is not PyTorch's are unknown.
  const bool is_opaque = work.operation == "kernel";
  if (is_opaque) unused_.clear();
  for (const Id input : inputs) unused_.erase(input);
  const Place& place = *work.place;
  const auto note_read = [&](Id read) {
    if (!is_opaque && place.scope != Place::optimizer_scope && read + 1 != count())
      add_pair(&Device::reads, count() - 1, read);
  };
  if (place.stage == "forward") std::ranges::for_each(inputs, note_read);
  for (const Id output : outputs) {
    if (std::ranges::find(inputs, output) == inputs.end()) continue;
    if (std::exchange(all_[output].is_untouched, false)) all_[output].facts.writer = &work;
    if (place.stage != "forward") note_read(output);
  }
}

void Allocations::note_forward(bool is_module) {
  ++now_.forwards;
  if (is_module) call_ = count();
}

void Allocations::note_return() {
  for (Id number = call_; number < count(); ++number) {
    const Facts& facts = all_[number].facts;
    const Place* place = facts.work != nullptr ? facts.work->place : nullptr;
    if (facts.end && place != nullptr && place->is_in_module() && place->stage == "forward")
      returned_.push_back({call_, number});
  }
  call_ = count();
}

void Allocations::note_step(bool is_update) {
  ++now_.steps;
  if (!is_update) return;
  for (const Id number : std::exchange(unused_, {}))
    all_[number].facts.is_idle = all_[number].facts.end;
  if (++now_.updates > 1) return;
  for (const auto& [address, number] : live_) {
    const Facts& facts = all_[number].facts;
    if (facts.shape && !facts.role && facts.work && facts.work->place->purpose.empty())
      unused_.insert(number);
  }
}

void Allocations::describe() {
  for (const auto& [address, number] : live_) note_age(all_[number]);
  for (const auto& [call, number] : returned_) {
    if (!all_[number].facts.backward) add_pair(&Device::returns, call, number);
  }
  std::map<Facts, Id> known;
  std::vector<std::size_t> next_event(record_.devices.size());
  for (const Allocation& each : all_) {
    const auto [entry, is_new] = known.try_emplace(each.facts, record_.tensors.size());
    if (is_new) record_.tensors.push_back(tensor_of(each.facts));
    std::vector<AllocatorEvent>& events = record_.devices[each.device].events;
    std::size_t& at = next_event[each.device];
    while (events[at].action != AllocatorEvent::alloc) ++at;
    events[at++].tensor = entry->second;
  }
}

}  // namespace headroom::record
