#pragma once

#include "reports/report.hpp"

namespace headroom {

// A straight run of operations on one device, and the buffers that they use. It is all that some
// compilers' readers have to work out; the rest of their Report follows from it.
struct Timeline {
  struct Buffer {
    std::string name;
    VariableOrigin origin;
    std::string category;
    Id space = 0;
    Bytes bytes = 0;
    std::optional<StepRange> life;  // Absent if it is always live.
    Bytes padding = 0;              // Of `bytes`.
  };
  struct Entry {
    std::string type;
    Operation operation;
    OperationFlow flow;
    std::vector<Id> buffers;
    bool is_kernel = true;
  };

  std::vector<std::string> spaces;      // The first is the one that limits the model.
  std::vector<std::string> categories;  // Each buffer has one of these.
  std::vector<Buffer> buffers;
  std::vector<Entry> steps;
  Operations operations;  // All but its lists.
};

// Gives the report its spaces, programs, operations and counts. A space is taken to have no gaps:
// its allocated bytes and its categories are those at its peak. Throws DecodeError.
void add_timeline(Timeline timeline, Report& report);

}  // namespace headroom
