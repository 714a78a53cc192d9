#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/sizes.hpp"
#include "reports/support/error.hpp"

namespace headroom::inductor {

using Sizes = std::vector<std::int64_t>;

// Throw when the trace may be sound, but the memory of a graph cannot be told from it.
class UnknownMemory : public Error {
  using Error::Error;
};

// What running the generated code of a forward graph, and then of its backward graph, would do.
struct Execution {
  // One use of a block of memory. When Inductor reuses the block, that is another array.
  struct Array {
    enum Role : std::uint8_t { input, constant, temporary, saved, output };
    Role role = temporary;
    std::string name{};  // In the generated code, for what a graph is given.
    std::string type{};  // "float32". A library's result may not have one yet.
    std::string device{};
    std::optional<Sizes> sizes{};  // Absent for a library's result that the code says nothing of.
    std::int64_t elements = 0;     // Of the whole block.
    StepRange life{};              // Not for inputs and constants, which are always live.
    Id writer = no_id;             // A call.
    std::optional<std::int64_t>
        member{};           // Its place among the writer's results, if that has several.
    Id former = no_id;      // The array that had the block before.
    bool is_tuple = false;  // It only holds members.
    // It is its former array again, in a later branch than the one that freed that.
    bool is_resumed = false;
  };

  // An argument: a view of an array, or a number, or a list of numbers.
  struct Operand {
    std::string keyword;
    Id array = no_id;
    Sizes sizes;
    Sizes strides;
    std::vector<double> numbers;
  };

  struct Call {
    std::string function;  // "addmm", or a kernel's whole name.
    bool is_library = false;
    bool is_backward = false;
    std::string handle;  // Into the graph's stack traces.
    std::vector<Operand> operands;
    std::size_t updated = 0;  // How many of the first operands it reads before it writes them.
    std::vector<Id> results;  // The arrays whose writer it is.
  };

  std::vector<Array> arrays;
  std::vector<Call> calls;
  // For each choice that only a run can make, the calls of each branch. Inner choices come first.
  std::vector<std::vector<StepRange>> choices;
};

}  // namespace headroom::inductor
