#include "reports/inductor/lowered_graph.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "reports/inductor/lines.hpp"

namespace headroom::inductor {

LoweredGraph::LoweredGraph(std::string_view text) {
  static const RE2 place(R"(# File: (.*?):(\d{1,9}) in )", RE2::Latin1);
  static const RE2 placeholder(R"(, (\w+): ")", RE2::Latin1);
  SourceLine source;
  while (!text.empty()) {
    const std::string_view line = unindented(take_line(text));
    re2::StringPiece rest(line.data(), line.size());
    if (line.starts_with("class ") && !nodes_.empty()) {
      scope_ = fmt::format("{}.", nodes_.size());
    } else if (line.starts_with("def forward(")) {
      for (std::string name; RE2::FindAndConsume(&rest, placeholder, &name); nodes_.emplace_back())
        by_name_[scope_ + name] = static_cast<Id>(nodes_.size());
    } else if (line.starts_with('#')) {
      RE2::Consume(&rest, place, &source.file, &source.line);
    } else {
      add_node(line.substr(0, line.find(";  ")), source);
    }
  }
}

// addmm: "f32[256, 512][512, 1]cpu" = torch.ops.aten.addmm.default(primals_5, add_1, permute)
// getitem: "f32[256, 1][1, 1]cpu" = var_mean[0]
void LoweredGraph::add_node(std::string_view line, const SourceLine& source) {
  static const RE2 assignment(R"((\w+)(?:: "(?:(\w+)\[([^\]]*)\](?:\[([^\]]*)\])?)?[^"]*")? = )",
                              RE2::Latin1);
  static const RE2 member(R"((\w+)\[(\d{1,9})\])", RE2::Latin1);
  static const RE2 function(R"(torch\.ops\.\w+\.(\w+)[\w.]*\()", RE2::Latin1);
  static const RE2 word(R"((\w+))", RE2::Latin1);
  re2::StringPiece rest(line.data(), line.size());
  std::string name;
  std::string sizes;
  std::string strides;
  Result result;
  if (!RE2::Consume(&rest, assignment, &name, &result.type, &sizes, &strides)) return;
  if (!sizes.empty()) boost::iter_split(result.sizes, sizes, boost::first_finder(", "));
  if (!strides.empty()) boost::iter_split(result.strides, strides, boost::first_finder(", "));
  std::string other;
  if (std::int64_t place = 0;
      RE2::FullMatch(rest, member, &other, &place) && find(scope_ + other) != no_id) {
    nodes_[by_name_[scope_ + name] = find(scope_ + other)].results[place] = std::move(result);
    return;
  }
  const auto id = static_cast<Id>(nodes_.size());
  Node node{"", source, {}, {}, false, !scope_.empty()};
  if (!result.type.empty()) node.results[std::nullopt] = std::move(result);
  RE2::Consume(&rest, function, &node.function);
  while (RE2::FindAndConsume(&rest, word, &other)) {
    if (const Id read = find(scope_ + other); read != no_id) nodes_[read].readers.push_back(id);
  }
  by_name_[scope_ + name] = id;
  by_function_[node.function].push_back(id);
  nodes_.push_back(std::move(node));
}

bool LoweredGraph::Result::may_have(const Sizes& known_sizes) const {
  return std::ranges::equal(sizes, known_sizes, [](const std::string& text, std::int64_t size) {
    return text == std::to_string(size) || !boost::all(text, boost::is_digit());
  });
}

Id LoweredGraph::take(const std::string& function, const Execution::Array& result) {
  Id repeated = no_id;
  for (const Id id : by_function_[function]) {
    Node& node = nodes_[id];
    const auto found = node.results.find(result.member);
    if (found == node.results.end() || !result.sizes || !found->second.may_have(*result.sizes))
      continue;
    if (!std::exchange(node.is_taken, true)) return id;
    if (node.is_in_subgraph) repeated = id;
  }
  return repeated;
}

}  // namespace headroom::inductor
