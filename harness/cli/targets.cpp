#include "harness/cli/shared.hpp"
#include "harness/output/console.hpp"
#include "reports/registry/compilers.hpp"

namespace headroom {

int targets_command(Format format) {
  Table table{"Targets", {"name", "compiler", "chip", "devices", "hosts", "capacity"}};
  std::vector<const Compiler*> with_targets;
  for (const Compiler* compiler : compilers()) {
    if (compiler->capacity_on == nullptr) continue;
    if (!with_targets.empty()) table.columns.push_back(fmt::format("{}_capacity", compiler->name));
    with_targets.push_back(compiler);
  }
  for (const Machine& machine : usual_machines()) {
    const std::string chip = machine.gpu != nullptr ? std::string(machine.gpu->description)
                                                    : fmt::format("TPU {}", machine.tpu->name);
    table.rows.push_back({machine.name, with_targets.front()->name, chip,
                          Cell::count(machine.devices), Cell::count(machine.hosts)});
    for (const Compiler* compiler : with_targets) {
      const std::optional<Bytes> capacity = compiler->capacity_on(machine);
      table.rows.back().push_back(capacity ? Cell::size(*capacity) : Cell());
    }
  }
  print_table(table, format, "targets");
  if (format == Format::text) {
    put_line(stdout,
             "\nA capacity is one device's, and every GPU also takes `compiler: torch`.\n"
             "Sizes between these work too, as do several slices: tpu-v5p-384, gpu-h100-64, "
             "tpu-v6e-256x2.");
  }
  return 0;
}

}  // namespace headroom
