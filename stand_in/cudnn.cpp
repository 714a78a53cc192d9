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

STAND_IN_CREATES(cudnnCreate)
STAND_IN_ACCEPTS(cudnnDestroy)
STAND_IN_ACCEPTS(cudnnSetStream)
STAND_IN_CALL cudnnGetStream(void* /*handle*/, void** stream) { return give(stream, nullptr); }

STAND_IN_CALL cudnnBackendCreateDescriptor(int /*type*/, void** descriptor) {
  return give(descriptor, new_handle());
}
STAND_IN_ACCEPTS(cudnnBackendDestroyDescriptor)
STAND_IN_ACCEPTS(cudnnBackendSetAttribute)
STAND_IN_ACCEPTS(cudnnBackendFinalize)
STAND_IN_LAUNCHES_WITH_WORKSPACE(cudnnBackendExecute, "cuDNN")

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

STAND_IN_LAUNCHES(cudnnBatchNormalizationForwardInference)
STAND_IN_LAUNCHES(cudnnBatchNormalizationForwardTrainingEx)
STAND_IN_LAUNCHES(cudnnBatchNormalizationBackwardEx)

using Handle = const void*;
STAND_IN_CALL cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    Handle /*handle*/, int /*mode*/, int /*operations*/, Handle /*x*/, Handle /*z*/, Handle /*y*/,
    Handle /*scale*/, Handle /*activation*/, std::size_t* size) {
  notify("workspace", "cuDNN");
  return give(size, 0);
}
STAND_IN_CALL cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    Handle /*handle*/, int /*mode*/, int /*operations*/, Handle /*x*/, Handle /*y*/, Handle /*dy*/,
    Handle /*dz*/, Handle /*dx*/, Handle /*scale*/, Handle /*activation*/, std::size_t* size) {
  return give(size, 0);
}
STAND_IN_CALL cudnnGetBatchNormalizationTrainingExReserveSpaceSize(Handle /*handle*/, int /*mode*/,
                                                                   int /*operations*/,
                                                                   Handle /*activation*/,
                                                                   Handle /*x*/,
                                                                   std::size_t* size) {
  return give(size, 0);
}

STAND_IN_CREATES(cudnnCreateSpatialTransformerDescriptor)
STAND_IN_ACCEPTS(cudnnDestroySpatialTransformerDescriptor)
STAND_IN_ACCEPTS(cudnnSetSpatialTransformerNdDescriptor)
STAND_IN_LAUNCHES(cudnnSpatialTfGridGeneratorForward)
STAND_IN_LAUNCHES(cudnnSpatialTfGridGeneratorBackward)
STAND_IN_LAUNCHES(cudnnSpatialTfSamplerForward)
STAND_IN_LAUNCHES(cudnnSpatialTfSamplerBackward)

}  // namespace stand_in
