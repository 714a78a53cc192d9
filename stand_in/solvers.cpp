// cuFFT, and as much of cuSOLVER as the QR factorisation of an orthogonal initialiser needs. Their
// workspaces are unknown, as cuDNN's are.

#include "stand_in/calls.hpp"

namespace stand_in {

using Size = long long;
using Data = const void*;

STAND_IN_CALL cufftCreate(int* plan) { return give(plan, 1); }
STAND_IN_ACCEPTS(cufftDestroy)
STAND_IN_ACCEPTS(cufftSetAutoAllocation)
STAND_IN_ACCEPTS(cufftSetStream)
STAND_IN_ACCEPTS(cufftSetWorkArea)
STAND_IN_CALL cufftXtMakePlanMany(int /*plan*/, int /*rank*/, Data /*sizes*/, Data /*in_embed*/,
                                  Size /*in_stride*/, Size /*in_distance*/, int /*in_type*/,
                                  Data /*out_embed*/, Size /*out_stride*/, Size /*out_distance*/,
                                  int /*out_type*/, Size /*batch*/, std::size_t* workspace) {
  return give(workspace, 0);
}
STAND_IN_LAUNCHES_WITH_WORKSPACE(cufftXtExec, "cuFFT")

STAND_IN_CREATES(cusolverDnCreate)
STAND_IN_CREATES(cusolverDnCreateParams)
STAND_IN_ACCEPTS(cusolverDnDestroy)
STAND_IN_ACCEPTS(cusolverDnDestroyParams)
STAND_IN_ACCEPTS(cusolverDnSetStream)
STAND_IN_CALL cusolverDnXgeqrf_bufferSize(Data /*handle*/, Data /*parameters*/, Size /*rows*/,
                                          Size /*columns*/, int /*type*/, Data /*matrix*/,
                                          Size /*stride*/, int /*tau_type*/, Data /*tau*/,
                                          int /*compute_type*/, std::size_t* on_device,
                                          std::size_t* on_host) {
  give(on_host, 0);
  return give(on_device, 0);
}
STAND_IN_LAUNCHES_WITH_WORKSPACE(cusolverDnXgeqrf, "cuSOLVER")
STAND_IN_CALL cusolverDnSorgqr_bufferSize(Data /*handle*/, int /*rows*/, int /*columns*/,
                                          int /*reflections*/, Data /*matrix*/, int /*stride*/,
                                          Data /*tau*/, int* workspace) {
  return give(workspace, 0);
}
STAND_IN_LAUNCHES_WITH_WORKSPACE(cusolverDnSorgqr, "cuSOLVER")

}  // namespace stand_in
