#pragma once

#include <string>

namespace headroom {

// A JSON Schema of expectation files, for editors: schema.json, with the compilers and metrics
// filled in.
std::string expectation_schema();

}  // namespace headroom
