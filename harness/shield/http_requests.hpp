#pragma once

#include <string>

namespace headroom {

// If these bytes begin an HTTP request that would create or change something on a hub, a tracker or
// a store: its method and its path, without the query, which may hold a secret. Otherwise "".
std::string changing_request_in(const std::string& bytes);

}  // namespace headroom
