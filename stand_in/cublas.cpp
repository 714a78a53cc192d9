// cuBLAS takes its workspace from PyTorch's allocator, so a product needs nothing of its own.

#include <array>

#include "stand_in/calls.hpp"

namespace stand_in {
namespace {

// cublasLtMatmulHeuristicResult_t
struct Algorithm {
  std::array<std::uint64_t, 8> opaque{};
  std::size_t workspace = 0;
  int status = success;
  float waves = 1;
  std::array<int, 4> reserved{};
};

}  // namespace

STAND_IN_CREATES(cublasCreate_v2)
STAND_IN_CREATES(cublasLtCreate)
STAND_IN_CREATES(cublasLtMatmulDescCreate)
STAND_IN_CREATES(cublasLtMatmulPreferenceCreate)
STAND_IN_CREATES(cublasLtMatrixLayoutCreate)
STAND_IN_ACCEPTS(cublasDestroy_v2)
STAND_IN_ACCEPTS(cublasLtDestroy)
STAND_IN_ACCEPTS(cublasLtMatmulDescDestroy)
STAND_IN_ACCEPTS(cublasLtMatmulPreferenceDestroy)
STAND_IN_ACCEPTS(cublasLtMatrixLayoutDestroy)
STAND_IN_ACCEPTS(cublasLtMatmulDescSetAttribute)
STAND_IN_ACCEPTS(cublasLtMatmulPreferenceSetAttribute)
STAND_IN_ACCEPTS(cublasLtMatrixLayoutSetAttribute)
STAND_IN_ACCEPTS(cublasSetMathMode)
STAND_IN_ACCEPTS(cublasSetPointerMode_v2)
STAND_IN_ACCEPTS(cublasSetSmCountTarget)
STAND_IN_ACCEPTS(cublasSetStream_v2)
STAND_IN_ACCEPTS(cublasSetWorkspace_v2)

// Callers read a mode only in order to put it back.
STAND_IN_CALL cublasGetMathMode(void* /*handle*/, int* mode) { return give(mode, 0); }
STAND_IN_CALL cublasGetPointerMode_v2(void* /*handle*/, int* mode) { return give(mode, 0); }

STAND_IN_CALL cublasLtMatmulAlgoGetHeuristic(void* /*handle*/, void* /*operation*/, void* /*a*/,
                                             void* /*b*/, void* /*c*/, void* /*d*/,
                                             void* /*preference*/, int /*wanted*/,
                                             Algorithm* algorithms, int* count) {
  give(algorithms, Algorithm());
  return give(count, 1);
}

STAND_IN_LAUNCHES(cublasLtMatmul)
STAND_IN_LAUNCHES(cublasGemmEx)
STAND_IN_LAUNCHES(cublasSgemmEx)
STAND_IN_LAUNCHES(cublasGemmStridedBatchedEx)
STAND_IN_LAUNCHES(cublasDotEx)
STAND_IN_LAUNCHES(cublasSdot_v2)
STAND_IN_LAUNCHES(cublasDdot_v2)
STAND_IN_LAUNCHES(cublasCdotc_v2)
STAND_IN_LAUNCHES(cublasCdotu_v2)
STAND_IN_LAUNCHES(cublasZdotc_v2)
STAND_IN_LAUNCHES(cublasZdotu_v2)

#define STAND_IN_BLAS(type)                           \
  STAND_IN_LAUNCHES(cublas##type##gemm_v2)            \
  STAND_IN_LAUNCHES(cublas##type##gemmStridedBatched) \
  STAND_IN_LAUNCHES(cublas##type##gemv_v2)            \
  STAND_IN_LAUNCHES(cublas##type##trsm_v2)            \
  STAND_IN_LAUNCHES(cublas##type##trsmBatched)        \
  STAND_IN_LAUNCHES(cublas##type##getrfBatched)       \
  STAND_IN_LAUNCHES(cublas##type##getrsBatched)
STAND_IN_BLAS(S)
STAND_IN_BLAS(D)
STAND_IN_BLAS(C)
STAND_IN_BLAS(Z)

}  // namespace stand_in
