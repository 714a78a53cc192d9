// A snapshot has the allocator's state at the end, and its last events. The state at the start
// follows from undoing those. An event has only the size that was requested, so the size of its
// block follows from the allocator's rule and from the room that there was:
//
//   segment   | in use |  request, rounded  | rest | in use |
//                                            ^ stays with a large block unless it is over 1 MiB

#include "reports/torch/allocator.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "reports/limits.hpp"

namespace headroom::torch {
namespace {

using Address = std::int64_t;
constexpr Bytes mebibyte = 1 << 20;
constexpr Bytes smallest_block = 512;

Address address_in(const Pickled& number) {
  return at_most(number.number(), std::int64_t{1} << 60, "an address");
}

Bytes bytes_in(const Pickled& number) { return at_most(number.number(), limits::bytes, "a size"); }

Bytes rounded_up(Bytes size, Bytes unit) { return (size + unit - 1) / unit * unit; }

bool is_private(const Pickled& pool) {
  return std::ranges::any_of(pool.items().first(std::min<std::size_t>(pool.items().size(), 2)),
                             [](const Pickled& part) { return part.number() != 0; });
}

// What the allocator can give back by itself: a segment, or a page of an expandable one.
struct Piece {
  Bytes size = 0;
  bool is_page = false;
  bool is_private = false;  // A CUDA graph's pool keeps it, even while it is empty.
  Id blocks = 0;

  bool is_held() const { return blocks > 0 || is_private; }
};

class Replay {
 public:
  Replay(const Pickled& snapshot, std::size_t device)
      : settings_(snapshot["allocator_settings"]), largest_split_(settings_["max_split_size"]) {
    const std::span<const Pickled> traces = snapshot["device_traces"].items();
    if (device < traces.size()) events_ = traces[device].items();
    for (const Pickled& segment : snapshot["segments"].items()) {
      if (segment["device"].number() == static_cast<std::int64_t>(device)) add_last(segment);
    }
    for (auto event = events_.rbegin(); event != events_.rend(); ++event) undo(*event);
  }

  AllocatorHistory run() {
    for (const auto& [address, block] : at_start_) in_use_[address] = no_id;
    for (const auto& [address, block] : at_start_) {
      const Bytes requested = bytes_in(block[block["requested_size"] ? "requested_size" : "size"]);
      allocate(block, address, requested,
               block["state"] ? bytes_in(block["size"]) : block_size(address, requested));
    }
    note_peaks();
    for (const Pickled& event : events_) apply(event);
    for (AllocatorHistory::Block& block : history_.blocks) {
      if (!block.is_freed) block.life.end = history_.steps;
    }
    return std::move(history_);
  }

 private:
  // A few bytes of a file can stand for very many pages or blocks.
  void count_work() { at_most(++work_, 50 * limits::snapshot_allocations, "the work to read it"); }

  void add_pieces(Address start, Bytes size, bool are_pages, bool are_private) {
    const Bytes page = size % (20 * mebibyte) == 0 ? 20 * mebibyte : 2 * mebibyte;
    const Bytes each = are_pages ? page : size;
    for (Address at = start; at < start + size; at += each) {
      count_work();
      at_most(std::ssize(pieces_), 1 << 20, "the number of segments and pages");
      const Piece piece{each, are_pages, are_private || private_.contains(at)};
      if (piece.is_private) private_.insert(at);
      if (!pieces_.emplace(at, piece).second) continue;
      add_bytes(reserved_, each, "a segment's size");
      held_ += piece.is_private ? each : 0;
    }
  }

  void remove_pieces(Address start, Bytes size) {
    auto piece = pieces_.lower_bound(start);
    for (; piece != pieces_.end() && piece->first < start + size; piece = pieces_.erase(piece)) {
      reserved_ -= piece->second.size;
      held_ -= piece->second.is_held() ? piece->second.size : 0;
    }
  }

  void add_last(const Pickled& segment) {
    Address address = address_in(segment["address"]);
    add_pieces(address, bytes_in(segment["total_size"]), segment["is_expandable"].number() != 0,
               is_private(segment["segment_pool_id"]));
    for (const Pickled& block : segment["blocks"].items()) {
      count_work();
      if (block["state"].string() == "active_allocated") at_start_[address] = block;
      address = at_most(address + bytes_in(block["size"]), std::int64_t{1} << 60, "an address");
    }
  }

  // Returns whether the event was about segments.
  bool change_segments(const Pickled& event, std::string_view action, bool is_undone) {
    if (!action.starts_with("segment_")) return false;
    const Address start = address_in(event["addr"]);
    if ((action == "segment_alloc" || action == "segment_map") == is_undone) {
      remove_pieces(start, bytes_in(event["size"]));
    } else {
      add_pieces(start, bytes_in(event["size"]), action.ends_with("map"),
                 is_private(event["pool_id"]));
    }
    return true;
  }

  void undo(const Pickled& event) {
    const std::string_view action = event["action"].string();
    if (change_segments(event, action, true)) return;
    if (action == "alloc") at_start_.erase(address_in(event["addr"]));
    if (action == "free_requested") at_start_[address_in(event["addr"])] = event;
  }

  Bytes rounded(Bytes requested) const {
    const auto size = static_cast<std::uint64_t>(requested);
    const auto mebibytes = std::clamp<std::uint64_t>(std::bit_floor(size) >> 20, 1, 32768);
    const Bytes divisions =
        settings_["roundup_power2_divisions"][std::to_string(mebibytes)].number();
    const bool is_divided = divisions > 1 && divisions < requested / smallest_block;
    return rounded_up(
        std::max<Bytes>(requested, 1),
        is_divided ? static_cast<Bytes>(std::bit_floor(size)) / divisions : smallest_block);
  }

  Bytes block_size(Address address, Bytes requested) const {
    const Bytes size = rounded(requested);
    auto segment = pieces_.upper_bound(address);
    if (size <= mebibyte || segment == pieces_.begin() || (--segment)->second.is_page) return size;
    Address end = segment->first + segment->second.size;
    if (const auto next = in_use_.upper_bound(address); next != in_use_.end())
      end = std::min(end, next->first);
    const Bytes largest_split = largest_split_.number();
    const bool is_split =
        end - address - size > mebibyte && (largest_split <= 0 || size < largest_split);
    return is_split ? size : std::max(size, end - address);
  }

  void count_in_pieces(Address address, Bytes size, bool is_added) {
    auto piece = pieces_.upper_bound(address);
    if (piece != pieces_.begin()) --piece;
    for (; piece != pieces_.end() && piece->first < address + size; ++piece) {
      count_work();
      Piece& each = piece->second;
      held_ -= each.is_held() ? each.size : 0;
      each.blocks = is_added ? each.blocks + 1 : std::max<Id>(each.blocks, 1) - 1;
      held_ += each.is_held() ? each.size : 0;
    }
  }

  void allocate(const Pickled& event, Address address, Bytes requested, Bytes size) {
    const auto index = static_cast<Id>(history_.blocks.size());
    at_most(index, limits::snapshot_allocations, "the number of allocations");
    at_most(requested, size, "the request for a block");
    history_.blocks.push_back({event, requested, size, {history_.steps - 1}});
    in_use_[address] = index;
    add_bytes(allocated_, size, "a block's size");
    requested_ += requested;
    count_in_pieces(address, size, true);
  }

  // A block that another stream has used is no longer counted, but cannot be reused until that
  // stream has caught up.
  void release(Address address, bool is_complete) {
    const auto found = in_use_.find(address);
    if (found == in_use_.end()) return;
    AllocatorHistory::Block& block = history_.blocks[found->second];
    if (!block.is_freed) {
      block.is_freed = true;
      block.life.end = history_.steps;
      allocated_ -= block.size;
      requested_ -= block.requested;
    }
    if (!is_complete) return;
    count_in_pieces(address, block.size, false);
    in_use_.erase(found);
  }

  void note_peaks() {
    history_.requested = std::max(history_.requested, requested_);
    history_.allocated = std::max(history_.allocated, allocated_);
    history_.held = std::max({history_.held, held_, allocated_});
    history_.reserved = std::max({history_.reserved, reserved_, allocated_});
  }

  void apply(const Pickled& event) {
    const std::string_view action = event["action"].string();
    if (action == "alloc") {
      const Address address = address_in(event["addr"]);
      const Bytes requested = bytes_in(event["size"]);
      // A script may have asked to leave some kinds of event out of its trace.
      release(address, true);
      ++history_.steps;
      allocate(event, address, requested, block_size(address, requested));
    } else if (action == "free_requested" || action == "free_completed") {
      release(address_in(event["addr"]), action == "free_completed");
    } else if (action == "oom") {
      history_.refused = reserved_ + bytes_in(event["size"]);
    } else {
      change_segments(event, action, false);
    }
    note_peaks();
  }

  const Pickled settings_;
  const Pickled largest_split_;
  std::span<const Pickled> events_;
  std::map<Address, Pickled> at_start_;  // Each is a block of the last state, or a later free.
  std::map<Address, Piece> pieces_;
  std::set<Address> private_;
  std::map<Address, Id> in_use_;  // Into the blocks.
  Bytes requested_ = 0;
  Bytes allocated_ = 0;
  Bytes held_ = 0;
  Bytes reserved_ = 0;
  std::int64_t work_ = 0;
  AllocatorHistory history_;
};

}  // namespace

AllocatorHistory replay_allocator(const Pickled& snapshot, std::size_t device) {
  return Replay(snapshot, device).run();
}

}  // namespace headroom::torch
