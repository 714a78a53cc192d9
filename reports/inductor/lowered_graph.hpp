#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "reports/inductor/execution.hpp"
#include "reports/source_line.hpp"

namespace headroom::inductor {

// The graph that Inductor generated code from. Its nodes have what the code leaves out: the types
// of a library's results, and in older versions the user's lines.
class LoweredGraph {
 public:
  struct Result {
    std::string type;                // "f32"
    std::vector<std::string> sizes;  // Expressions, where they are dynamic.
    std::vector<std::string> strides;

    // An expression may have any value.
    bool may_have(const Sizes& known_sizes) const;
    bool operator==(const Result&) const = default;
  };
  struct Node {
    std::string function;
    SourceLine source;
    std::map<std::optional<std::int64_t>, Result> results;  // By member.
    std::vector<Id> readers;
    bool is_taken = false;
    bool is_in_subgraph = false;  // So it may stand for several calls.
  };

  explicit LoweredGraph(std::string_view text);

  // The first node of this function with such a result that has not been taken yet. Failing that,
  // one in a subgraph that has, or `no_id`.
  Id take(const std::string& function, const Execution::Array& result);
  // The nodes of one function, in order.
  std::span<const Id> nodes_of(const std::string& function) { return by_function_[function]; }
  bool is_empty() const { return nodes_.empty(); }
  // A node or an argument of the outermost graph, or `no_id`.
  Id find(const std::string& name) const {
    return by_name_.contains(name) ? by_name_.at(name) : no_id;
  }
  const Node& operator[](Id node) const { return nodes_[node]; }

 private:
  void add_node(std::string_view line, const SourceLine& source);

  std::vector<Node> nodes_;
  std::string scope_;  // Starts the names in the subgraph that is being read, since they repeat.
  std::map<std::string, Id> by_name_;  // A member's name stands for its tuple.
  std::map<std::string, std::vector<Id>> by_function_;
};

}  // namespace headroom::inductor
