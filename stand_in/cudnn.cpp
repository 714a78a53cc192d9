// The stand-in's cuDNN offers one engine for everything, which needs no workspace. A real engine
// often needs a workspace whose size only a real GPU knows, so the observer is told of each use.

#include "stand_in/calls.hpp"

namespace stand_in {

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
  const bool is_number = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_INT32;
  if (room > 0 && type == CUDNN_TYPE_INT64)
    give(static_cast<std::int64_t*>(values),
         attribute == CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT);
  if (room > 0 && type == CUDNN_TYPE_INT32) give(static_cast<std::int32_t*>(values), 0);
  return give(count, is_number || attribute == CUDNN_ATTR_ENGINEHEUR_RESULTS ||
                         attribute == CUDNN_ATTR_ENGINECFG_ENGINE ||
                         attribute == CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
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
