#pragma once

#include <set>

#include "checks/solver/forecast.hpp"
#include "checks/solver/traced_passes.hpp"

namespace headroom {

// Bytes by role, in the order of `role_names`.
struct RoleBytes {
  std::array<Bytes, role_names.size()> of{};

  void add(std::string_view role, Bytes bytes);
  RoleBytes plus(const RoleBytes& other, Bytes times = 1) const;
  Bytes sum() const { return total(of); }
};

// What a run of layers needs for one microbatch. A schedule decides how these add up.
struct MicrobatchMemory {
  RoleBytes resident;    // Weights, their optimiser's state, and the modules' buffers.
  Bytes everywhere = 0;  // What belongs to no layer and stays, such as cuBLAS's workspaces.
  RoleBytes gradients;
  Bytes batch = 0;  // The script's own inputs and targets that these layers read.

  // What crosses the two ends in the forward pass, and its gradients.
  Bytes input = 0;
  Bytes input_gradient = 0;
  Bytes output = 0;
  Bytes output_gradient = 0;
  Bytes unsaved_output = 0;  // The outputs that the backward pass has no use for.
  Bytes result = 0;          // The model's own output.

  RoleBytes saved;  // From the end of the forward pass to the backward pass.
  // Peaks, each with what is then left of `saved`.
  RoleBytes forward;
  RoleBytes first_backward;  // With the gradients that it has made so far.
  RoleBytes later_backward;  // It adds each gradient to an earlier one, and frees it.
  RoleBytes update;
};

// Shares out the allocations of one pass among its layers.
class TracedMemory {
 public:
  // Both must outlive it.
  TracedMemory(const Report& report, const TracedPass& pass);

  MicrobatchMemory of(LayerRange layers) const;
  // Why the pass may not show all that a stage needs, or "".
  std::string why_incomplete() const;

 private:
  // An allocation, with the layers that need it. With none, every stage does.
  struct Owned {
    Id step = 0;
    std::vector<Id> layers;

    bool is_in(LayerRange stage) const;
  };

  const Operation& operation(Id step) const {
    return report_.operations->operations[report_.operations->of_program[step]];
  }
  // Of a step of the backward pass, only what it changes in place is known.
  const std::vector<Id>& reads_at(Id step) const {
    return (*report_.operations->flow_by_step)[step].producers;
  }
  std::set<Id> read_across(Id cut) const;
  void find_readers();
  void add_returned(StepRange steps);
  void find_results();
  void find_weights(Id moment);
  void add_workspace(Id made);
  void find_residents(Id moment);
  void share_out_update();
  std::vector<Id> named_layers(Id step) const;
  std::vector<Id> layers_of_weight(Id step) const;
  Id step_after_module(Id gradient) const;
  void add_passes(LayerRange layers, MicrobatchMemory& memory) const;

  const Report& report_;
  const TracedPass& pass_;
  std::vector<TracedAllocation> allocations_;
  std::map<Id, std::vector<Id>> readers_;  // By step: the layers that read it, in order.
  std::set<Id> results_;                   // What the model returns.
  std::vector<bool> stays_;                // By step: it is a resident or a workspace.
  std::map<std::string, std::vector<Id>> layers_by_weight_;
  Bytes workspaces_ = 0;
  Id first_with_workspace_ = 0;  // A stage that ends before this layer has none.
  std::vector<Owned> residents_;
  std::vector<Owned> batch_;
  std::vector<Owned> gradients_;
  std::vector<Owned> update_;
  // By cut; cut n lies before layer n.
  std::vector<Bytes> crossing_;
  std::vector<Bytes> crossing_back_;
};

}  // namespace headroom
