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

// The same, for a long run in which many buffers share a name, and many steps an operation.
struct PackedTimeline {
  struct Buffer {
    Id name = 0;
    std::uint8_t category = 0;
    std::uint8_t space = 0;
    Bytes bytes = 0;
    Bytes padding = 0;
    std::optional<StepRange> life;
  };
  struct Entry {
    std::string_view type;
    Id operation = 0;
    PackedList buffers;
    bool is_kernel = true;
  };

  std::vector<std::string> spaces;
  std::vector<std::string> categories;
  std::vector<Buffer> buffers{};
  std::vector<Entry> steps{};
  std::vector<std::string> names{};
  Operations operations{};
  std::vector<OperationFlow> flow{};

  void add_name(std::string name, VariableOrigin origin);
  void add_operation(Operation operation, OperationFlow its_flow);
  void add_buffer(Id name, std::string_view category, Id space, Bytes bytes,
                  std::optional<StepRange> life, Bytes padding);
};

// Gives the report its spaces, programs, operations and counts. A space is taken to have no gaps:
// its allocated bytes and its categories are those at its peak. Throws DecodeError.
void add_timeline(Timeline timeline, Report& report);
void add_timeline(PackedTimeline timeline, Report& report);

}  // namespace headroom
