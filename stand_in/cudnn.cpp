// cuDNN offers one engine for everything, and that needs no workspace. A real one often does, and
// only a real GPU can say how much, so the observer is told of each use.

#include "stand_in/calls.hpp"

namespace stand_in {
namespace {

constexpr int heuristic_results = 202;
constexpr int engine_of_configuration = 300;
constexpr int configuration_of_plan = 401;
constexpr int engines_of_graph = 802;
constexpr int type_int64 = 3;
constexpr int type_int32 = 23;

}  // namespace

STAND_IN_CALL cudnnGetStream(const LibraryHandle* handle, Stream* stream) {
  return give(stream, handle->stream);
}

STAND_IN_CALL cudnnBackendCreateDescriptor(int /*type*/, void** descriptor) {
  return give(descriptor, new_handle());
}

// A descriptor that is asked for has been made by the caller, and stays as it is. Lists of notes
// and knobs are empty.
STAND_IN_CALL cudnnBackendGetAttribute(void* /*descriptor*/, int attribute, int type,
                                       std::int64_t room, std::int64_t* count, void* values) {
  const bool is_number = type == type_int64 || type == type_int32;
  if (room > 0 && type == type_int64)
    give(static_cast<std::int64_t*>(values), attribute == engines_of_graph);
  if (room > 0 && type == type_int32) give(static_cast<std::int32_t*>(values), 0);
  return give(count, is_number || attribute == heuristic_results ||
                         attribute == engine_of_configuration ||
                         attribute == configuration_of_plan);
}

STAND_IN_CALL cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    Unread /*handle*/, int /*mode*/, int /*operations*/, Unread /*x*/, Unread /*z*/, Unread /*y*/,
    Unread /*scale*/, Unread /*activation*/, std::size_t* size) {
  notify("workspace", "cuDNN");
  return give(size, 0);
}
STAND_IN_CALL cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    Unread /*handle*/, int /*mode*/, int /*operations*/, Unread /*x*/, Unread /*y*/, Unread /*dy*/,
    Unread /*dz*/, Unread /*dx*/, Unread /*scale*/, Unread /*activation*/, std::size_t* size) {
  return give(size, 0);
}
STAND_IN_CALL cudnnGetBatchNormalizationTrainingExReserveSpaceSize(Unread /*handle*/, int /*mode*/,
                                                                   int /*operations*/,
                                                                   Unread /*activation*/,
                                                                   Unread /*x*/,
                                                                   std::size_t* size) {
  return give(size, 0);
}

}  // namespace stand_in
