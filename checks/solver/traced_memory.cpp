#include "checks/solver/traced_memory.hpp"

#include <algorithm>
#include <numeric>

namespace headroom {
namespace {

struct Interval {
  StepRange life;
  Bytes bytes = 0;
  std::string_view role;
};

RoleBytes peak_of(const std::vector<Interval>& intervals, StepRange steps) {
  std::vector<Bytes> live(steps.size() + 1);
  const auto index = [&](Id step) {
    return std::clamp(step, steps.first, steps.end) - steps.first;
  };
  for (const Interval& each : intervals) {
    live[index(each.life.first)] += each.bytes;
    live[index(each.life.end)] -= each.bytes;
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  const Id peak = steps.first + static_cast<Id>(std::ranges::max_element(live) - live.begin());
  RoleBytes bytes;
  for (const Interval& each : intervals) {
    if (each.life.contains(peak)) bytes.add(each.role, each.bytes);
  }
  return bytes;
}

// "head.weight" for "head.weight.grad", and "head" for that.
std::string without_last_part(const std::string& name) { return name.substr(0, name.rfind('.')); }

bool can_have_gradient(std::string_view shape) {
  return !shape.starts_with('s') && !shape.starts_with('u') && !shape.starts_with("pred");
}

}  // namespace

void RoleBytes::add(std::string_view role, Bytes bytes) {
  of.at(static_cast<std::size_t>(std::ranges::find(role_names, role) - role_names.begin())) +=
      bytes;
}

RoleBytes RoleBytes::plus(const RoleBytes& other, Bytes times) const {
  RoleBytes both = *this;
  for (std::size_t role = 0; role < of.size(); ++role) both.of[role] += times * other.of[role];
  return both;
}

bool TracedMemory::Owned::is_in(LayerRange stage) const {
  return layers.empty() || std::ranges::any_of(layers, [&](Id at) { return stage.contains(at); });
}

TracedMemory::TracedMemory(const Report& report, const TracedPass& pass)
    : report_(report),
      pass_(pass),
      allocations_(traced_allocations(report)),
      stays_(allocations_.size()),
      crossing_(pass.layers.size() + 1),
      crossing_back_(crossing_.size()) {
  find_readers();
  find_results();
  // An optimiser makes its state in its first update.
  const Id moment = std::max(pass.steps().end, pass.update.end) - 1;
  find_weights(moment);
  find_residents(moment);
  share_out_update();
  for (const auto& [step, readers] : readers_) {
    if (step < pass.steps().first || stays_[step]) continue;
    const TracedAllocation& each = allocations_[step];
    for (Id cut = pass.layer_at(step) + 1; cut <= readers.back(); ++cut) {
      crossing_[cut] += each.bytes;
      if (!pass.backward.empty() && can_have_gradient(each.shape))
        crossing_back_[cut] += each.bytes;
    }
  }
}

void TracedMemory::find_readers() {
  for (Id step = pass_.steps().first; step < pass_.forward.back().end; ++step) {
    for (const Id read : reads_at(step)) {
      if (read < pass_.forward.back().end) readers_[read].push_back(pass_.layer_at(step));
    }
  }
}

// What the last layer has made before step `cut`, and reads from there on.
std::set<Id> TracedMemory::read_across(Id cut) const {
  std::set<Id> found;
  for (Id step = cut; step < pass_.forward.back().end; ++step) {
    for (const Id read : reads_at(step)) {
      if (read >= pass_.forward.back().first && read < cut) found.insert(read);
    }
  }
  return found;
}

// A script that calls its layers one by one has a call for each, of which the last one counts. What
// it then does with a weight, outside any module, leaves a result that nothing reads.
void TracedMemory::add_returned(StepRange steps) {
  const std::vector<OperationFlow>& flow = *report_.operations->flow_by_step;
  Id last_call = 1;
  for (Id step = steps.first; step < steps.end; ++step)
    last_call = std::max(last_call, flow[step].returned_by);
  for (Id step = steps.first; step < steps.end; ++step) {
    const TracedAllocation& each = allocations_[step];
    const bool is_left = flow[step].returned_by == last_call || !readers_.contains(step);
    if (is_left && each.end >= steps.end && !each.shape.empty()) results_.insert(step);
  }
}

void TracedMemory::find_results() {
  const StepRange forward{pass_.steps().first, pass_.forward.back().end};
  const auto reads_weight = [&](Id step) {
    return std::ranges::any_of(reads_at(step),
                               [&](Id read) { return allocations_[read].role == "parameter"; });
  };
  const bool trains = !pass_.backward.empty();
  // In training, a weight that is read outside any module may be for a penalty on the loss.
  const auto is_of_model = [&](Id step) {
    return !operation(step).layer.empty() || (!trains && reads_weight(step));
  };
  Id cut = forward.end;
  while (cut > forward.first && !is_of_model(cut - 1)) --cut;
  results_ = read_across(cut);
  if (!trains) {
    add_returned({forward.first, cut});
    return;
  }
  // A model may compute its own loss, after its last weight. A pipeline keeps what that is given.
  while (cut > forward.first && !reads_weight(cut - 1)) --cut;
  const auto bytes_of = [&](const std::set<Id>& steps) {
    Bytes bytes = 0;
    for (const Id step : steps) bytes += allocations_[step].bytes;
    return bytes;
  };
  results_ = std::max(results_, read_across(cut),
                      [&](const auto& a, const auto& b) { return bytes_of(a) < bytes_of(b); });
}

void TracedMemory::find_weights(Id moment) {
  // A compiled module's kernels do not say what they read.
  std::map<std::string, Id> layer_of_module;
  for (Id step = pass_.steps().first; step < pass_.forward.back().end; ++step)
    layer_of_module.emplace(operation(step).layer, pass_.layer_at(step));
  layer_of_module.erase("");
  for (Id step = 0; step <= moment; ++step) {
    if (allocations_[step].role != "parameter" || allocations_[step].end <= moment) continue;
    std::vector<Id> layers = readers_.contains(step) ? readers_.at(step) : std::vector<Id>();
    if (pass_.named_layer[step] != no_id) layers.push_back(pass_.named_layer[step]);
    if (layers.empty() && layer_of_module.contains(operation(step).layer))
      layers.push_back(layer_of_module.at(operation(step).layer));
    // Weights of no module share one name, so their state is counted in every stage.
    if (!operation(step).layer.empty()) layers_by_weight_[operation(step).name] = layers;
    residents_.push_back({step, std::move(layers)});
    stays_[step] = true;
  }
}

std::vector<Id> TracedMemory::named_layers(Id step) const {
  const Id layer = pass_.named_layer[step];
  return layer == no_id ? std::vector<Id>() : std::vector{layer};
}

// For a gradient or an optimiser's state.
std::vector<Id> TracedMemory::layers_of_weight(Id step) const {
  const auto found = layers_by_weight_.find(without_last_part(operation(step).name));
  return found == layers_by_weight_.end() ? named_layers(step) : found->second;
}

// The first layer to need a workspace makes it, and the later ones then use it too. So a layer
// needs none only if the script had run it, in turn, and gone on to the next before any was made.
void TracedMemory::add_workspace(Id made) {
  if (workspaces_ == 0) {
    for (Id step = 0, next = 0; step < made; ++step) {
      if (allocations_[step].is_work() && pass_.named_layer[step] == next)
        first_with_workspace_ = next++;
    }
  }
  workspaces_ += allocations_[made].bytes;
}

void TracedMemory::find_residents(Id moment) {
  const StepRange steps = pass_.steps();
  for (Id step = 1; step <= moment; ++step) {
    const TracedAllocation& each = allocations_[step];
    const bool is_in_module = !operation(step).layer.empty();
    const bool outlives = step < steps.end && each.end >= steps.end;
    if (each.role == "parameter") continue;
    if (each.role == "gradient") {
      if (outlives) gradients_.push_back({step, layers_of_weight(step)});
      continue;
    }
    if (each.role == "optimizer") {
      if (each.end <= moment) continue;
      residents_.push_back({step, layers_of_weight(step)});
    } else if (step >= steps.first && (each.role != "other" || !outlives)) {
      continue;
    } else if (readers_.contains(step)) {
      (is_in_module ? residents_ : batch_).push_back({step, readers_.at(step)});
    } else if (outlives && (each.role == "other" || !is_in_module)) {
      if (each.shape.empty()) {
        add_workspace(step);
      } else {
        residents_.push_back({step, named_layers(step)});
      }
    }
    stays_[step] = true;
  }
}

// An optimiser's temporaries have no layer. But each of its lines makes one for every weight in
// turn, with that weight's dimensions.
void TracedMemory::share_out_update() {
  std::map<std::vector<std::int64_t>, std::vector<const Owned*>> by_dimensions;
  for (const Owned& gradient : gradients_)
    by_dimensions[dimensions_in(allocations_[gradient.step].shape)].push_back(&gradient);
  std::map<std::tuple<std::string, std::int64_t, std::string_view>, std::size_t> made;
  for (Id step = pass_.update.first; step < pass_.update.end; ++step) {
    const TracedAllocation& each = allocations_[step];
    if (each.role != "temporary" || each.end > pass_.update.end) continue;
    const std::vector<const Owned*>& weights = by_dimensions[dimensions_in(each.shape)];
    const std::size_t turn =
        made[{operation(step).name, operation(step).source.library_line, each.shape}]++;
    update_.push_back(
        {step, weights.empty() ? std::vector<Id>() : weights[turn % weights.size()]->layers});
  }
}

// Autograd adds a gradient to the one before as soon as its module's backward pass is over.
Id TracedMemory::step_after_module(Id gradient) const {
  const std::string& name = operation(gradient).name;
  const std::string module = allocations_[gradient].role == "gradient"
                                 ? without_last_part(without_last_part(name))
                                 : name.substr(0, name.find('/'));
  Id step = gradient + 1;
  while (step < pass_.steps().end && (operation(step).name.starts_with(module + "/") ||
                                      operation(step).name.starts_with(module + ".")))
    ++step;
  return step;
}

void TracedMemory::add_passes(LayerRange layers, MicrobatchMemory& memory) const {
  const bool trains = !pass_.backward.empty();
  const StepRange forward{pass_.forward[layers.first].first, pass_.forward[layers.last].end};
  const StepRange backward =
      trains ? StepRange{pass_.backward[layers.last].first, pass_.backward[layers.first].end}
             : StepRange{no_id, no_id};
  std::vector<Interval> made;
  std::vector<Interval> first;
  for (Id step = forward.first; step < forward.end; ++step) {
    const TracedAllocation& each = allocations_[step];
    if (stays_[step]) continue;
    const bool is_result = results_.contains(step) && layers.last + 1 == pass_.layers.size();
    const bool is_sent = readers_.contains(step) && readers_.at(step).back() > layers.last;
    const bool is_kept = is_result || (is_sent && report_.stage_traits.keeps_buffers);
    const Id end = is_kept ? no_id : each.end;
    made.push_back({{step, end}, each.bytes, each.role});
    if (is_result) memory.result += each.bytes;
    if (is_kept || end > backward.first) {
      memory.saved.add(each.role, each.bytes);
      first.push_back(made.back());
    } else if (is_sent) {
      memory.unsaved_output += each.bytes;
    }
  }
  memory.forward = peak_of(made, forward);
  if (!trains) return;

  // In the whole model, autograd adds to a later layer's gradient in place. A stage's buffer for
  // that gradient is still held, so there the sum is a new tensor.
  std::set<Id> replaced;
  for (Id step = backward.first; step < backward.end; ++step) {
    for (const Id written : reads_at(step)) {
      const TracedAllocation& each = allocations_[written];
      if (written >= pass_.backward.back().first && written < backward.first &&
          each.role == "temporary" && replaced.insert(written).second)
        first.push_back({{step, each.end}, each.bytes, each.role});
    }
  }
  // A weight that an earlier stage shares gets its gradient there. Until then, this stage's part
  // of that gradient waits as a temporary, and in a stage of its own it is the gradient.
  std::set<Id> parts;
  std::vector<Interval> later = first;
  for (const Owned& gradient : gradients_) {
    if (!gradient.is_in(layers) || backward.contains(gradient.step)) continue;
    const TracedAllocation& whole = allocations_[gradient.step];
    Id step = backward.first;
    while (step < backward.end &&
           (allocations_[step].shape != whole.shape || allocations_[step].role != "temporary" ||
            allocations_[step].end < backward.end || parts.contains(step)))
      ++step;
    if (step < backward.end) {
      parts.insert(step);
    } else {
      first.push_back({backward, whole.bytes, "gradient"});
    }
  }
  for (Id step = backward.first; step < backward.end; ++step) {
    const TracedAllocation& each = allocations_[step];
    if (stays_[step]) continue;
    const bool is_gradient = each.role == "gradient" || parts.contains(step);
    first.push_back({{step, each.end}, each.bytes, is_gradient ? "gradient" : each.role});
    later.push_back(is_gradient ? Interval{{step, step_after_module(step)}, each.bytes, "temporary"}
                                : first.back());
  }
  memory.first_backward = peak_of(first, backward);
  memory.later_backward = peak_of(later, backward);
}

MicrobatchMemory TracedMemory::of(LayerRange layers) const {
  MicrobatchMemory memory;
  if (layers.last >= first_with_workspace_) memory.everywhere = workspaces_;
  for (const Owned& each : residents_) {
    const TracedAllocation& allocation = allocations_[each.step];
    if (each.layers.empty()) {
      memory.everywhere += allocation.bytes;
    } else if (each.is_in(layers)) {
      memory.resident.add(allocation.role, allocation.bytes);
    }
  }
  for (const Owned& each : gradients_) {
    if (each.is_in(layers)) memory.gradients.add("gradient", allocations_[each.step].bytes);
  }
  for (const Owned& each : batch_) {
    if (each.is_in(layers)) memory.batch += allocations_[each.step].bytes;
  }
  std::vector<Interval> temporaries;
  for (const Owned& each : update_) {
    const TracedAllocation& allocation = allocations_[each.step];
    if (each.is_in(layers))
      temporaries.push_back({{each.step, allocation.end}, allocation.bytes, allocation.role});
  }
  memory.update = peak_of(temporaries, pass_.update);
  memory.input = crossing_[layers.first];
  memory.input_gradient = crossing_back_[layers.first];
  memory.output = crossing_[layers.last + 1];
  memory.output_gradient = crossing_back_[layers.last + 1];
  add_passes(layers, memory);
  return memory;
}

std::string TracedMemory::why_incomplete() const {
  if (!report_.process->run->compiles.list.empty())
    return "the script uses torch.compile, whose kernels do not say what crosses a cut";
  if (report_.is_refused) return "the script stopped for want of memory";
  const std::vector<Bytes>& live = report_.liveness()->by_device.front();
  Bytes seen = 0;
  for (const StepRange steps : {pass_.steps(), pass_.update}) {
    for (Id step = steps.first; step < steps.end; ++step) seen = std::max(seen, live[step]);
  }
  // The blocks of equal tensors differ a little in size from pass to pass.
  if (seen + seen / 100 >= report_.memory().allocated.front()) return "";
  return "the script's peak lies outside the pass that the forecast is made from";
}

}  // namespace headroom
