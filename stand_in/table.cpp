// What follows from calls.def: the definitions of the simple calls, and the look-up by name.

#include "stand_in/table.hpp"

#include <unordered_map>

#include "stand_in/calls.hpp"
#include "stand_in/launches.hpp"

namespace stand_in {

// NOLINTBEGIN(bugprone-reserved-identifier)
#define GROUP(description)
#define ACCEPTS(name) \
  STAND_IN_CALL name() { return success; }
#define CREATES(name) \
  STAND_IN_CALL name(void** handle) { return give(handle, new_handle()); }
#define OPENS(name) \
  STAND_IN_CALL name(LibraryHandle** handle) { return give(handle, new LibraryHandle); }
#define SETS_STREAM(name) \
  STAND_IN_CALL name(LibraryHandle* handle, Stream stream) { return give(&handle->stream, stream); }
#define CLOSES(name) \
  STAND_IN_CALL name(const LibraryHandle* handle) { return destroy(handle); }
#define LAUNCHES(name) \
  STAND_IN_CALL name(const LibraryHandle* handle) { return launch_call(handle->stream, #name); }
#define LAUNCHES_WITH_WORKSPACE(name, library)      \
  STAND_IN_CALL name(const LibraryHandle* handle) { \
    notify("workspace", library);                   \
    return launch_call(handle->stream, #name);      \
  }
#define LACKS(name) \
  STAND_IN_CALL name() { return NVML_ERROR_NOT_SUPPORTED; }
#define REFUSES(name) \
  STAND_IN_CALL name() { refuse(#name); }
// Only the address is taken, so the declaration need not have the parameters. For that reason this
// file is compiled apart from the definitions. The test of the parameters compiles all together,
// and defines OWN as nothing.
#ifndef OWN
#define OWN(name) STAND_IN_CALL name();
#endif
#include "stand_in/calls.def"
// NOLINTEND(bugprone-reserved-identifier)

#undef ACCEPTS
#undef CREATES
#undef OPENS
#undef SETS_STREAM
#undef CLOSES
#undef LAUNCHES
#undef LAUNCHES_WITH_WORKSPACE
#undef LACKS
#undef REFUSES
#undef OWN

#define OWN(name) {#name, reinterpret_cast<void*>(name)},
#define ACCEPTS OWN
#define CREATES OWN
#define OPENS OWN
#define SETS_STREAM OWN
#define CLOSES OWN
#define LAUNCHES OWN
#define LAUNCHES_WITH_WORKSPACE(name, library) OWN(name)
#define LACKS OWN
#define REFUSES OWN

void* find_call(std::string_view name) {
  static const auto* const calls = new std::unordered_map<std::string_view, void*>{
#include "stand_in/calls.def"
  };
  const auto found = calls->find(name);
  return found == calls->end() ? nullptr : found->second;
}

}  // namespace stand_in
