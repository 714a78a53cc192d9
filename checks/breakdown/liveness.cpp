#include "checks/breakdown/liveness.hpp"

#include <algorithm>

#include "reports/support/parallel.hpp"

namespace headroom {
namespace {

// The variables that come and go on a few tiles, grouped by tile. All tiles at once would take as
// much memory as the report's own columns, and looking each variable up would miss the cache.
class TileBatch {
 public:
  struct Piece {
    Id lifetime = 0;
    Bytes bytes = 0;
  };

  explicit TileBatch(const Variables& variables) : variables_(variables) {
    for (const Lifetime& lifetime : variables.lifetimes)
      is_ranged_.push_back(lifetime.kind == Lifetime::ranged ? 1 : 0);
  }

  void load(Id first, Id count) {
    pieces_.resize(count);
    for (auto& pieces : pieces_) pieces.clear();
    // Picking the ids without a branch is several times as fast, since tiles come in no order.
    constexpr Id batch = 4096;
    std::array<Id, batch> picked{};
    for (Id start = 0; start < variables_.size(); start += batch) {
      const Id end = std::min<Id>(start + batch, variables_.size());
      std::size_t found = 0;
      for (Id id = start; id < end; ++id) {
        picked[found] = id;
        found += variables_.tile[id] - first < count ? 1U : 0U;
      }
      for (const Id id : std::span(picked).first(found)) {
        if (const Id lifetime = variables_.lifetime[id]; is_ranged_[lifetime] != 0)
          pieces_[variables_.tile[id] - first].push_back({lifetime, variables_.bytes[id]});
      }
    }
  }

  std::span<const Piece> on(Id tile_in_batch) const { return pieces_[tile_in_batch]; }

 private:
  const Variables& variables_;
  std::vector<std::uint8_t> is_ranged_;
  std::vector<std::vector<Piece>> pieces_;
};

}  // namespace

Id fullest_tile(const Report& report) {
  const ByTile& bytes = report.memory().allocated;
  return static_cast<Id>(std::max_element(bytes.begin(), bytes.end()) - bytes.begin());
}

Id step_count(const Report& report) {
  return static_cast<Id>(report.liveness()->by_device.front().size());
}

DevicePeak find_device_peak(const Report& report) {
  DevicePeak best{0, {-1, 0}};
  const auto& curves = report.liveness()->by_device;
  for (Id device = 0; device < curves.size(); ++device) {
    const auto busiest = std::max_element(curves[device].begin(), curves[device].end());
    const Bytes bytes =
        *busiest + tiles_of_device(report.target, device).sum(report.memory().always_live);
    if (bytes > best.peak.bytes) {
      best = {device, {bytes, static_cast<Id>(busiest - curves[device].begin())}};
    }
  }
  return best;
}

std::vector<Bytes> live_by_step(const Report& report, TileRange tiles) {
  const Variables& variables = *report.variables();
  std::vector<Bytes> by_lifetime(variables.lifetimes.size());
  for (Id id = 0; id < variables.size(); ++id) {
    if (tiles.contains(variables.tile[id]))
      by_lifetime[variables.lifetime[id]] += variables.bytes[id];
  }
  std::vector<Bytes> live(step_count(report) + 1);
  for (std::size_t id = 0; id < by_lifetime.size(); ++id) {
    const Lifetime& lifetime = variables.lifetimes[id];
    if (lifetime.kind == Lifetime::always) live[0] += by_lifetime[id];
    if (lifetime.kind != Lifetime::ranged) continue;
    for (const StepRange range : lifetime.ranges) {
      live[range.first] += by_lifetime[id];
      live[range.end] -= by_lifetime[id];
    }
  }
  live.pop_back();
  std::partial_sum(live.begin(), live.end(), live.begin());
  return live;
}

std::vector<std::vector<Peak>> find_tile_peaks(const Report& report,
                                               const std::vector<StepRange>& spans) {
  const Variables& variables = *report.variables();
  const Id tiles = report.target.tiles;
  const Id steps = step_count(report);
  constexpr std::size_t most_batches = 8;
  constexpr std::size_t variables_in_batch = 500'000;
  const std::size_t batches =
      std::clamp<std::size_t>(variables.size() / variables_in_batch, 1, most_batches);
  std::vector peaks(spans.size(), std::vector<Peak>(tiles));
  in_parallel(batches, 1, [&](std::size_t first_batch, std::size_t end_batch) {
    PeakFinder finder(variables.lifetimes, steps);
    TileBatch batch(variables);
    for (std::size_t number = first_batch; number < end_batch; ++number) {
      const auto first = static_cast<Id>(tiles * number / batches);
      const auto end = static_cast<Id>(tiles * (number + 1) / batches);
      batch.load(first, end - first);
      for (Id tile = first; tile < end; ++tile) {
        for (std::size_t span = 0; span < spans.size(); ++span) {
          // A peak that lies within a narrower span is that span's too.
          const StepRange wide = spans.front();
          if (span > 0 && wide.first <= spans[span].first && spans[span].end <= wide.end &&
              spans[span].contains(peaks[0][tile].step)) {
            peaks[span][tile] = peaks[0][tile];
            continue;
          }
          for (const auto& piece : batch.on(tile - first)) finder.add(piece.lifetime, piece.bytes);
          peaks[span][tile] = finder.take(spans[span]);
          peaks[span][tile].bytes += report.memory().always_live[tile];
        }
      }
    }
  });
  return peaks;
}

std::vector<Peak> thin(const std::vector<Bytes>& by_step, std::size_t most) {
  const std::size_t count = std::min(most, by_step.size());
  std::vector<Peak> points;
  for (std::size_t point = 0; point < count; ++point) {
    const auto start = [&](std::size_t index) {
      return by_step.begin() + static_cast<std::ptrdiff_t>(by_step.size() * index / count);
    };
    const auto highest = std::max_element(start(point), start(point + 1));
    points.push_back({*highest, static_cast<Id>(highest - by_step.begin())});
  }
  return points;
}

}  // namespace headroom
