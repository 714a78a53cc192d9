#include "stand_in/products.hpp"

#include <array>
#include <string_view>

#include "recorder/core/writer.hpp"
#include "stand_in/graphs.hpp"
#include "stand_in/streams.hpp"

namespace stand_in {
namespace {

// No figure of memory depends on a product's types, so an unknown type is no reason to refuse.
std::string_view type_name(int type) {
  // clang-format off
  switch (type) {
    case CUDA_R_16F: return "f16";
    case CUDA_R_16BF: return "bf16";
    case CUDA_R_32F: return "f32";
    case CUDA_R_64F: return "f64";
    case CUDA_C_16F: return "c32";
    case CUDA_C_32F: return "c64";
    case CUDA_C_64F: return "c128";
    case CUDA_R_8I: return "s8";
    case CUDA_R_8U: return "u8";
    case CUDA_R_32I: return "s32";
    case CUDA_R_8F_E4M3: return "f8e4m3fn";
    case CUDA_R_8F_E5M2: return "f8e5m2";
    case CUDA_R_6F_E2M3: return "f6e2m3fn";
    case CUDA_R_6F_E3M2: return "f6e3m2fn";
    case CUDA_R_4F_E2M1: return "f4e2m1fn";
    default: return "unknown";
  }
  // clang-format on
}

// The faster modes round operands of 32 bits, and leave narrower operands as they are.
std::string_view compute_name(const Product& product, int math_mode) {
  const bool is_rounded = product.a.type == CUDA_R_32F || product.a.type == CUDA_C_32F;
  const bool allows_tf32 =
      (math_mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == CUBLAS_TF32_TENSOR_OP_MATH;
  // clang-format off
  switch (product.compute) {
    case CUDA_R_32F:
    case CUDA_C_32F:
    case CUBLAS_COMPUTE_32F: return is_rounded && allows_tf32 ? "tf32" : "f32";
    case CUBLAS_COMPUTE_32F_PEDANTIC: return "f32";
    case CUBLAS_COMPUTE_32F_FAST_TF32: return is_rounded ? "tf32" : "f32";
    case CUBLAS_COMPUTE_32F_FAST_16F: return is_rounded ? "f16" : "f32";
    case CUBLAS_COMPUTE_32F_FAST_16BF: return is_rounded ? "bf16" : "f32";
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9: return is_rounded ? "bf16x9" : "f32";
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return "f16";
    case CUDA_C_64F:
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT: return "f64";
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return "s32";
    default: return type_name(product.compute);
  }
  // clang-format on
}

char letter_of(const Operand& operand) {
  return operand.transpose == CUBLAS_OP_N ? 'N' : operand.transpose == CUBLAS_OP_C ? 'C' : 'T';
}

}  // namespace

int multiply(const LibraryHandle& handle, const Product& product) {
  const std::int64_t on = stream_number(handle.stream);
  const auto& [m, n, k, a, b, c, compute, batch] = product;
  const std::array transposes{letter_of(a), letter_of(b)};
  return issue(on, {.lines = recorder::event_line(
                        "Product", on, m, n, k, batch, type_name(a.type), type_name(b.type),
                        type_name(c.type), compute_name(product, handle.math_mode),
                        std::string_view(transposes.data(), transposes.size()), a.leading_dimension,
                        b.leading_dimension, c.leading_dimension),
                    .launches = 1});
}

}  // namespace stand_in
