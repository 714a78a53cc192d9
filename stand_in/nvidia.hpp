#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// Every number and struct of NVIDIA's interfaces that the stand-in relies on, so that building
// Headroom needs no toolkit. Enumerators and members have NVIDIA's names, and the comment after a
// struct's name gives NVIDIA's type. tests/stand_in/test_headers.py reads this file, and compiles a
// check of each entry against the headers of CUDA 12 and 13.
namespace stand_in {

// The driver gives its errors the same numbers.
enum RuntimeError : int {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorNotReady = 600,
  cudaErrorNotSupported = 801,
};

enum SpecialStream : std::uintptr_t {
  cudaStreamPerThread = 2,
};

enum CaptureStatus : int {
  cudaStreamCaptureStatusNone = 0,
  cudaStreamCaptureStatusActive = 1,
};

enum CaptureMode : int {
  cudaStreamCaptureModeGlobal = 0,
};

enum DataType : int {
  CUDA_R_32F = 0,
  CUDA_R_64F = 1,
  CUDA_R_16F = 2,
  CUDA_R_8I = 3,
  CUDA_C_32F = 4,
  CUDA_C_64F = 5,
  CUDA_C_16F = 6,
  CUDA_R_8U = 8,
  CUDA_R_32I = 10,
  CUDA_R_16BF = 14,
  CUDA_R_8F_E4M3 = 28,
  CUDA_R_8F_E5M2 = 29,
  CUDA_R_6F_E2M3 = 31,
  CUDA_R_6F_E3M2 = 32,
  CUDA_R_4F_E2M1 = 33,
};

struct Dimensions {  // dim3
  unsigned x;
  unsigned y;
  unsigned z;
};

struct RuntimeLaunch {  // The start of cudaLaunchConfig_t
  Dimensions gridDim;
  Dimensions blockDim;
  std::size_t dynamicSmemBytes;
  const void* stream;
};

struct DriverLaunch {  // The start of CUlaunchConfig
  unsigned gridDimX;
  unsigned gridDimY;
  unsigned gridDimZ;
  unsigned blockDimX;
  unsigned blockDimY;
  unsigned blockDimZ;
  unsigned sharedMemBytes;
  const void* hStream;
};

enum BlasError : int {
  CUBLAS_STATUS_INVALID_VALUE = 7,
};

enum Transpose : int {
  CUBLAS_OP_N = 0,
  CUBLAS_OP_T = 1,
  CUBLAS_OP_C = 2,
};

enum MathMode : int {
  CUBLAS_DEFAULT_MATH = 0,
  CUBLAS_TF32_TENSOR_OP_MATH = 3,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
};

enum PointerMode : int {
  CUBLAS_POINTER_MODE_HOST = 0,
};

enum ComputeType : int {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC = 65,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC = 69,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_64F_PEDANTIC = 71,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32I_PEDANTIC = 73,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
  CUBLAS_COMPUTE_32F_EMULATED_16BFX9 = 78,      // Since CUDA 13
  CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT = 79,  // Since CUDA 13
};

enum ProductAttribute : int {
  CUBLASLT_MATMUL_DESC_COMPUTE_TYPE = 0,
  CUBLASLT_MATMUL_DESC_TRANSA = 3,
  CUBLASLT_MATMUL_DESC_TRANSB = 4,
};

enum LayoutAttribute : int {
  CUBLASLT_MATRIX_LAYOUT_TYPE = 0,
  CUBLASLT_MATRIX_LAYOUT_ORDER = 1,
  CUBLASLT_MATRIX_LAYOUT_ROWS = 2,
  CUBLASLT_MATRIX_LAYOUT_COLS = 3,
  CUBLASLT_MATRIX_LAYOUT_LD = 4,
  CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 5,
};

enum MatrixOrder : int {
  CUBLASLT_ORDER_COL = 0,
  CUBLASLT_ORDER_ROW = 1,
};

struct ProductAlgorithm {  // cublasLtMatmulHeuristicResult_t
  std::array<std::uint64_t, 8> algo;
  std::size_t workspaceSize;
  int state;
  float wavesCount;
  std::array<int, 4> reserved;
};

enum NcclError : int {
  ncclInvalidUsage = 5,
};

enum NcclType : int {
  ncclInt8 = 0,
  ncclUint8 = 1,
  ncclInt32 = 2,
  ncclUint32 = 3,
  ncclInt64 = 4,
  ncclUint64 = 5,
  ncclFloat16 = 6,
  ncclFloat32 = 7,
  ncclFloat64 = 8,
  ncclBfloat16 = 9,
  ncclFloat8e4m3 = 10,
  ncclFloat8e5m2 = 11,
};

enum NcclOperation : int {
  ncclNumOps = 5,
};

struct UniqueId {  // ncclUniqueId
  std::array<char, 128> internal;
};

enum NvmlError : int {
  NVML_ERROR_INVALID_ARGUMENT = 2,
  NVML_ERROR_NOT_SUPPORTED = 3,
};

}  // namespace stand_in
