#include "reports/timeline.hpp"

#include <algorithm>

#include "reports/limits.hpp"

namespace headroom {
namespace {

Variables variables_of_space(const PackedTimeline& timeline, Id space) {
  Variables variables;
  variables.categories = timeline.categories;
  variables.names = timeline.names;
  variables.are_whole = true;
  variables.lifetimes.reserve(timeline.buffers.size());
  for (const PackedTimeline::Buffer& buffer : timeline.buffers) {
    variables.lifetime.push_back(variables.size());
    variables.name.push_back(buffer.name);
    variables.tile.push_back(0);
    variables.bytes.push_back(buffer.space == space ? buffer.bytes : 0);
    variables.padding.push_back(buffer.space == space ? buffer.padding : 0);
    variables.category.push_back(buffer.category);
    Lifetime& lifetime = variables.lifetimes.emplace_back();
    if (!buffer.life) lifetime.kind = Lifetime::always;
    if (buffer.life && buffer.life->first < buffer.life->end) lifetime.ranges = {*buffer.life};
  }
  return variables;
}

MemorySpace summarise_space(const PackedTimeline& timeline, Id space) {
  std::vector<Bytes> live(timeline.steps.size() + 1);
  Bytes always = 0;
  for (const PackedTimeline::Buffer& buffer : timeline.buffers) {
    if (buffer.space != space) continue;
    if (!buffer.life) always += buffer.bytes;
    if (!buffer.life || buffer.life->first >= buffer.life->end) continue;
    live[buffer.life->first] += buffer.bytes;
    live[buffer.life->end] -= buffer.bytes;
  }
  live.pop_back();
  std::partial_sum(live.begin(), live.end(), live.begin());
  const auto peak = static_cast<Id>(std::ranges::max_element(live) - live.begin());

  Memory memory;
  memory.allocated = {always + live[peak]};
  memory.always_live = {always};
  for (const std::string& category : timeline.categories) memory.categories[category] = {0};
  for (const PackedTimeline::Buffer& buffer : timeline.buffers) {
    if (buffer.space == space && (!buffer.life || buffer.life->contains(peak)))
      memory.categories.at(timeline.categories.at(buffer.category))[0] += buffer.bytes;
  }
  return {timeline.spaces[space], std::nullopt, std::move(memory),
          Lazy(Liveness{{std::move(live)}}), Lazy(variables_of_space(timeline, space))};
}

}  // namespace

void PackedTimeline::add_name(std::string name, VariableOrigin origin) {
  names.push_back(std::move(name));
  operations.origins.push_back(std::move(origin));
}

void PackedTimeline::add_operation(Operation operation, OperationFlow its_flow) {
  its_flow.step = static_cast<Id>(steps.size());
  operations.operations.push_back(std::move(operation));
  flow.push_back(std::move(its_flow));
}

void PackedTimeline::add_buffer(Id name, std::string_view category, Id space, Bytes bytes,
                                std::optional<StepRange> life, Bytes padding) {
  const auto index = std::ranges::find(categories, category) - categories.begin();
  buffers.push_back({name, static_cast<std::uint8_t>(index), static_cast<std::uint8_t>(space),
                     bytes, padding, life});
}

void add_timeline(Timeline timeline, Report& report) {
  // A program may only hand back views of its arguments.
  if (timeline.steps.empty())
    timeline.steps.push_back({"return", {"return", {}, {}, false, {}}, {}, {}, false});
  PackedTimeline packed{std::move(timeline.spaces), std::move(timeline.categories)};
  packed.operations = std::move(timeline.operations);
  for (Timeline::Buffer& each : timeline.buffers) {
    packed.add_buffer(static_cast<Id>(packed.names.size()), each.category, each.space, each.bytes,
                      each.life, each.padding);
    packed.add_name(std::move(each.name), std::move(each.origin));
  }
  for (Timeline::Entry& each : timeline.steps) {
    packed.add_operation(std::move(each.operation), std::move(each.flow));
    packed.steps.push_back({each.type, static_cast<Id>(packed.steps.size()),
                            PackedList::of_ids(std::move(each.buffers)), each.is_kernel});
  }
  add_timeline(std::move(packed), report);
}

void add_timeline(PackedTimeline timeline, Report& report) {
  at_most(std::ssize(timeline.steps), limits::steps, "the number of steps");
  Bytes sum = 0;
  for (const PackedTimeline::Buffer& buffer : timeline.buffers)
    add_bytes(sum, buffer.bytes, "a buffer's size");
  report.spaces.clear();
  for (Id space = 0; space < timeline.spaces.size(); ++space)
    report.spaces.push_back(summarise_space(timeline, space));
  report.graph["steps"] = std::ssize(timeline.steps);
  report.graph["kernels"] =
      std::ranges::count(timeline.steps, true, &PackedTimeline::Entry::is_kernel);
  report.graph["variables"] = std::ssize(timeline.buffers);

  Programs programs;
  Operations& operations = timeline.operations;
  programs.programs.reserve(timeline.steps.size());
  programs.works.reserve(timeline.steps.size());
  for (PackedTimeline::Entry& entry : timeline.steps) {
    const auto step = static_cast<Id>(programs.steps.size());
    programs.steps.push_back({step, no_id});
    programs.programs.push_back({operations.operations[entry.operation].name,
                                 std::string(entry.type),
                                 false,
                                 step,
                                 {},
                                 entry.is_kernel ? "kernels" : ""});
    programs.works.push_back(
        {entry.is_kernel ? Work::compute : Work::other, {}, {}, std::move(entry.buffers)});
    operations.of_program.push_back(entry.operation);
  }
  operations.flow = Lazy(std::move(timeline.flow));
  report.programs = Lazy(std::move(programs));
  report.operations = Lazy(std::move(operations));
}

}  // namespace headroom
