#pragma once

namespace stand_in {

// Whether the address is in host memory that CUDA allocated or registered.
bool is_pinned(const void* address);

}  // namespace stand_in
