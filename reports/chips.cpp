#include "reports/chips.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>

#include "reports/support/error.hpp"

namespace headroom {
namespace {

constexpr Bytes mib = 1 << 20;
constexpr Id most_devices = 32768;  // A JAX script gets a CPU device for each.

constexpr std::array tpu_table{TpuChip{"v4", "v4", 3, 31'485 * mib, false, 4096},
                               TpuChip{"v5e", "v5e", 4, 16'126 * mib, true, 256},
                               TpuChip{"v5p", "v5p", 4, 98'041 * mib, false, 8960},
                               TpuChip{"v6e", "v6e", 5, 31'996 * mib, true, 256},
                               TpuChip{"7x", "tpu7x", 6, 97'020 * mib, false, 9216, 2}};

// clang-format off
constexpr std::array gpu_table{
    GpuChip{"a100", "NVIDIA A100-SXM4-40GB", 8, 0, 108, 42'331'013'120, 40 * mib, 164, 1555.2, 1.41, 64},
    GpuChip{"a100-80gb", "NVIDIA A100-SXM4-80GB", 8, 0, 108, 85'100'068'864, 40 * mib, 164, 2039.04, 1.41, 64},
    GpuChip{"h100", "NVIDIA H100 80GB HBM3", 9, 0, 132, 84'929'347'584, 50 * mib, 228, 3352.32, 1.98},
    GpuChip{"h200", "NVIDIA H200", 9, 0, 132, 143'073 * mib, 50 * mib, 228, 4800, 1.98},
    GpuChip{"b200", "NVIDIA B200", 10, 0, 148, 191'502'876'672, 132'644'864, 228, 7672.32, 1.965},
    GpuChip{"l4", "NVIDIA L4", 8, 9, 58, 22'528 * mib, 48 * mib, 100, 300, 2.04, 128, 1536}};
// clang-format on

constexpr Id gpus_on_a_host = 8;

Id counted_per_chip(const TpuChip& chip) { return chip.is_flat ? 1 : 2; }

bool comes_in(const TpuChip& chip, Id chips) {
  if (chips == 0 || chips > chip.most_chips) return false;
  if (chips < 4) return chips == 1 && (chip.is_flat || chip.devices_per_chip > 1);
  return std::has_single_bit(chips) || (!chip.is_flat && chips % 64 == 0);
}

Machine tpu_machine(const TpuChip& chip, Id chips, Id slices) {
  const Id hosts = chip.is_flat && chips <= 8 ? 1 : std::max<Id>(chips / 4, 1);
  return {name_tpus(chip, chips, slices),         &chip,         nullptr, chips, slices,
          chips * chip.devices_per_chip * slices, hosts * slices};
}

Machine gpu_machine(const GpuChip& chip, Id devices) {
  return {fmt::format("gpu-{}-{}", chip.name, devices), nullptr, &chip, devices, 1, devices,
          std::max<Id>(devices / gpus_on_a_host, 1)};
}

}  // namespace

std::span<const TpuChip> tpu_chips() { return tpu_table; }

std::vector<Machine> usual_machines() {
  std::vector<Machine> machines;
  for (const TpuChip& chip : tpu_table) {
    for (Id chips = 1; chips <= chip.most_chips; chips *= 2) {
      if (comes_in(chip, chips)) machines.push_back(tpu_machine(chip, chips, 1));
    }
  }
  for (const GpuChip& chip : gpu_table) {
    for (Id devices = 1; devices <= 2 * gpus_on_a_host; devices *= 2)
      machines.push_back(gpu_machine(chip, devices));
  }
  return machines;
}

Machine find_machine(std::string_view spelling) {
  static const RE2 pattern(R"(\s*(?:[tg]pu-?)*([a-z0-9-]+?)-(\d{1,5})(?:x([1-9]\d{0,3}))?\s*)");
  static const std::map<std::string, std::string> other_names{{"v5litepod", "v5e"},
                                                              {"v5lite", "v5e"},
                                                              {"v7x", "7x"},
                                                              {"a100-40gb", "a100"},
                                                              {"h100-80gb", "h100"}};
  std::string name;
  Id count = 0;
  std::string slices;
  RE2::FullMatch(boost::to_lower_copy(std::string(spelling)), pattern, &name, &count, &slices);
  if (other_names.contains(name)) name = other_names.at(name);

  if (const auto* chip = std::ranges::find(tpu_table, name, &TpuChip::name);
      chip != tpu_table.end()) {
    const Id each = counted_per_chip(*chip);
    if (count % each != 0 || !comes_in(*chip, count / each)) {
      throw DecodeError(
          "there is no {} of size {}; its sizes are {} up to {}", name, count,
          chip->is_flat ? "1, 4, and the powers of two" : "8, 16, 32, 64, and the multiples of 128",
          chip->most_chips * each);
    }
    Machine machine =
        tpu_machine(*chip, count / each, slices.empty() ? 1 : static_cast<Id>(std::stoi(slices)));
    if (machine.devices <= most_devices) return machine;
    throw DecodeError("'{}' has more than the limit of {} devices", spelling, most_devices);
  }
  if (const auto* chip = std::ranges::find(gpu_table, name, &GpuChip::name);
      chip != gpu_table.end()) {
    const bool fills_hosts = count <= gpus_on_a_host || count % gpus_on_a_host == 0;
    if (count > 0 && count <= most_devices && fills_hosts && slices.empty())
      return gpu_machine(*chip, count);
    throw DecodeError("'{}' must end in a count of GPUs: 1 to 8, or a multiple of 8 up to {}",
                      spelling, most_devices);
  }
  throw DecodeError(
      "unknown target '{}'; name a chip and a size, as in tpu-v5e-8 or gpu-h100-8. `headroom "
      "targets` lists them",
      spelling);
}

std::string name_tpus(const TpuChip& chip, std::int64_t chips, std::int64_t slices) {
  return fmt::format("tpu-{}-{}{}", chip.name, chips * counted_per_chip(chip),
                     slices > 1 ? fmt::format("x{}", slices) : "");
}

std::string name_gpus(const std::string& description, Id devices) {
  const auto* chip = std::ranges::find(gpu_table, description, &GpuChip::description);
  std::string name =
      chip != gpu_table.end() ? std::string(chip->name) : boost::to_lower_copy(description);
  static const RE2 maker("^nvidia ", RE2::Latin1);
  static const RE2 gap("[^a-z0-9]+", RE2::Latin1);
  RE2::Replace(&name, maker, "");
  RE2::GlobalReplace(&name, gap, "-");
  return fmt::format("gpu-{}-{}", name, devices);
}

}  // namespace headroom
