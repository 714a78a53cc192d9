#include "reports/registry/compilers.hpp"

#include "reports/inductor/inductor.hpp"
#include "reports/poplar/poplar.hpp"
#include "reports/torch/torch.hpp"
#include "reports/vela/vela.hpp"
#include "reports/xla/xla.hpp"

namespace headroom {

std::span<const Compiler* const> compilers() {
  static constexpr std::array all{&xla::compiler, &poplar::compiler, &inductor::compiler,
                                  &vela::compiler, &torch::compiler};
  return all;
}

const Compiler* find_compiler(std::string_view name) {
  for (const Compiler* compiler : compilers()) {
    if (compiler->name == name) return compiler;
  }
  return nullptr;
}

std::string without_counters(std::string_view compiler, std::string_view name) {
  const Compiler* found = find_compiler(compiler);
  return found == nullptr ? as_it_is(name) : found->without_counters(name);
}

std::string readable_name(std::string_view compiler, std::string_view name) {
  const Compiler* found = find_compiler(compiler);
  return found == nullptr ? as_it_is(name) : found->readable_name(name);
}

std::vector<std::string> compiler_names() {
  std::vector<std::string> names;
  for (const Compiler* compiler : compilers()) names.emplace_back(compiler->name);
  names.emplace_back("none");
  return names;
}

}  // namespace headroom
