#pragma once

#include <map>
#include <memory>

#include "reports/inductor/execution.hpp"

namespace headroom::inductor {

// A block of memory. As in Python, it lives while a value refers to it: its array's life ends when
// it is destroyed.
class Block {
 public:
  Block(Execution& execution, Execution::Array array) : execution_(execution) {
    start(std::move(array));
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { array().life.end = next_step(); }

  Id id() const { return id_; }
  Execution::Array& array() { return execution_.arrays[id_]; }

  // Inductor gives the block to another array.
  void reuse(const Sizes& sizes) {
    if (array().role == Execution::Array::input) return;
    array().life.end = next_step();
    start({.device = array().device,
           .sizes = array().sizes ? std::optional(sizes) : std::nullopt,
           .elements = array().elements,
           .life = {next_step()},
           .former = id_});
  }

  // One of a library's several results. The tuple keeps it alive.
  std::shared_ptr<Block> member(std::int64_t place) {
    array().is_tuple = true;
    if (!members_.contains(place)) {
      members_[place] =
          std::make_shared<Block>(execution_, Execution::Array{.device = array().device,
                                                               .life = array().life,
                                                               .writer = array().writer,
                                                               .member = place});
    }
    return members_.at(place);
  }

 private:
  Id next_step() const { return static_cast<Id>(execution_.calls.size()); }

  void start(Execution::Array array) {
    id_ = static_cast<Id>(execution_.arrays.size());
    execution_.arrays.push_back(std::move(array));
  }

  Execution& execution_;
  Id id_ = 0;
  std::map<std::int64_t, std::shared_ptr<Block>> members_;
};

}  // namespace headroom::inductor
