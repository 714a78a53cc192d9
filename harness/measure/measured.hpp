#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/breakdown/snapshot.hpp"
#include "checks/metrics/measure.hpp"
#include "checks/solver/split.hpp"
#include "reports/compiler.hpp"

namespace headroom {

// What a compiler says of itself and of the module that it built. Empty text is unknown.
struct ModuleLabel {
  std::string name;
  std::string compiler_version;
  std::string instrumentation;
  // The rest is known only where a case holds several modules.
  std::string signature{};  // A digest of its arguments' shapes.
  int ordinal = 0;          // From 1, among several of its name, in the order of their compiles.
  int compiles = 0;         // Of this very program.

  // "jit_step", or "jit_step#2".
  std::string key() const { return ordinal == 0 ? name : name + "#" + std::to_string(ordinal); }
};

struct MeasuredStages {
  Split split;
  std::vector<Bytes> actual;  // Each stage's memory.max_tile from its own build, or nothing.
};

struct MeasuredModule {
  std::string compiler;
  std::string target;
  ModuleLabel label;
  Measurements measurements;
  Snapshot snapshot;
  std::optional<MeasuredStages> stages;
  std::string
      former_target{};  // What an earlier release filed its baseline under, if that differs.
};

// A Doubt, with its lines named the same way on every machine.
struct NamedDoubt {
  std::string kind;
  std::string message;
  std::string source;
  std::string library;

  static NamedDoubt of(const Doubt& doubt, const SourceNamer& namer) {
    return {doubt.kind, doubt.message, namer(doubt.source), namer(doubt.source.in_library())};
  }
  // One line, for people.
  std::string text() const;
};

// All that judging needs of one case's build. Nothing in it depends on what the case expects or on
// a baseline, so it can be stored and judged again.
struct Measured {
  std::vector<MeasuredModule> modules;  // Largest first; none without a compiler.
  Metrics metrics;                      // The build's own: build.*, log.* and perf.*.
  Metrics spread;                       // Standard deviations, with `build.runs`.
  Settings options;  // As the file wrote them; an inherited one has a digest for its value.
  std::vector<std::string> notes;
  std::vector<NamedDoubt> doubts{};

  // The first module, or an empty one whose compiler and target are "none".
  const MeasuredModule& main() const;
  std::span<const MeasuredModule> other_modules() const {
    return std::span(modules).subspan(modules.empty() ? 0 : 1);
  }
  // Those of the first module and of the build. `capacity` takes the place of the report's.
  Metrics all_metrics(std::optional<Bytes> capacity) const;
};

}  // namespace headroom
