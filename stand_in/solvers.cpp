// cuFFT, and as much of cuSOLVER as the QR factorisation of an orthogonal initialiser needs. Their
// workspaces are unknown, as cuDNN's are.

#include <map>
#include <mutex>

#include "stand_in/calls.hpp"
#include "stand_in/launches.hpp"

namespace stand_in {
namespace {

using Size = long long;

// cuFFT names a plan by a number, where the other libraries have a pointer.
struct FftPlans {
  std::mutex mutex;
  std::map<int, Stream> streams;
  int count = 0;
};

FftPlans& fft_plans() {
  static auto* const all = new FftPlans;
  return *all;
}

Stream stream_of_plan(int plan) {
  const std::lock_guard lock(fft_plans().mutex);
  return fft_plans().streams[plan];
}

}  // namespace

STAND_IN_CALL cufftCreate(int* plan) {
  const std::lock_guard lock(fft_plans().mutex);
  return give(plan, ++fft_plans().count);
}
STAND_IN_CALL cufftDestroy(int plan) {
  const std::lock_guard lock(fft_plans().mutex);
  fft_plans().streams.erase(plan);
  return success;
}
STAND_IN_CALL cufftSetStream(int plan, Stream stream) {
  const std::lock_guard lock(fft_plans().mutex);
  return give(&fft_plans().streams[plan], stream);
}
STAND_IN_CALL cufftXtExec(int plan) {
  notify("workspace", "cuFFT");
  return launch_call(stream_of_plan(plan), "cufftXtExec");
}
STAND_IN_CALL cufftXtMakePlanMany(int /*plan*/, int /*rank*/, Unread /*sizes*/, Unread /*in_embed*/,
                                  Size /*in_stride*/, Size /*in_distance*/, int /*in_type*/,
                                  Unread /*out_embed*/, Size /*out_stride*/, Size /*out_distance*/,
                                  int /*out_type*/, Size /*batch*/, std::size_t* workspace) {
  return give(workspace, 0);
}

STAND_IN_CALL cusolverDnXgeqrf_bufferSize(Unread /*handle*/, Unread /*parameters*/, Size /*rows*/,
                                          Size /*columns*/, int /*type*/, Unread /*matrix*/,
                                          Size /*stride*/, int /*tau_type*/, Unread /*tau*/,
                                          int /*compute_type*/, std::size_t* on_device,
                                          std::size_t* on_host) {
  give(on_host, 0);
  return give(on_device, 0);
}
STAND_IN_CALL cusolverDnSorgqr_bufferSize(Unread /*handle*/, int /*rows*/, int /*columns*/,
                                          int /*reflections*/, Unread /*matrix*/, int /*stride*/,
                                          Unread /*tau*/, int* workspace) {
  return give(workspace, 0);
}

}  // namespace stand_in
