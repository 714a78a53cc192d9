#pragma once

#include <map>
#include <string>

#include "reports/source_line.hpp"
#include "reports/torch/pickle.hpp"

namespace headroom::torch {

// What a list of frames, innermost first, says about an allocation.
struct Stack {
  enum Stage : std::uint8_t { unknown, making_module, forward, backward, update };

  SourceLine source;
  std::string function;   // Of `source`.
  std::string operation;  // Known only where the frames of C++ were recorded too.
  Stage stage = unknown;
};

// It reads each list once, however many events share it. Throws DecodeError.
class Stacks {
 public:
  const Stack& of(const Pickled& frames);

 private:
  std::map<const void*, Stack> known_;
};

// Cut short, since a pickle can repeat long text at no cost.
std::string text_in(const Pickled& value);

}  // namespace headroom::torch
