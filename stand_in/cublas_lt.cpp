// cuBLASLt, whose products take their sizes and types from descriptors.

#include <cstring>
#include <utility>

#include "stand_in/calls.hpp"
#include "stand_in/products.hpp"

namespace stand_in {
namespace {

// Each member of these two has the size that NVIDIA documents for its attribute.
struct ProductDescriptor {
  std::int32_t compute = CUBLAS_COMPUTE_32F;
  std::int32_t transpose_a = CUBLAS_OP_N;
  std::int32_t transpose_b = CUBLAS_OP_N;
};

struct MatrixLayout {
  std::int32_t type = CUDA_R_32F;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t leading_dimension = 0;
  std::int32_t order = CUBLASLT_ORDER_COL;
  std::int32_t batch = 1;
};

template <typename Member>
int set_attribute(Member& member, const void* value, std::size_t size) {
  if (value == nullptr || size != sizeof member) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&member, value, size);
  return success;
}

// A matrix that is stored by rows is its own transpose stored by columns.
Operand operand_of(const MatrixLayout& matrix, int transpose, const MatrixLayout& result) {
  const bool is_flipped =
      (matrix.order == CUBLASLT_ORDER_ROW) != (result.order == CUBLASLT_ORDER_ROW);
  if (is_flipped) transpose = transpose == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N;
  return {matrix.type, matrix.leading_dimension, transpose};
}

}  // namespace

STAND_IN_CALL cublasLtMatmulDescCreate(ProductDescriptor** made, int compute) {
  return give(made, new ProductDescriptor{compute});
}
STAND_IN_CALL cublasLtMatmulDescDestroy(const ProductDescriptor* descriptor) {
  return destroy(descriptor);
}
STAND_IN_CALL cublasLtMatmulDescSetAttribute(ProductDescriptor* descriptor, int attribute,
                                             const void* value, std::size_t size) {
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE:
      return set_attribute(descriptor->compute, value, size);
    case CUBLASLT_MATMUL_DESC_TRANSA:
      return set_attribute(descriptor->transpose_a, value, size);
    case CUBLASLT_MATMUL_DESC_TRANSB:
      return set_attribute(descriptor->transpose_b, value, size);
    default:
      return success;
  }
}

STAND_IN_CALL cublasLtMatrixLayoutCreate(MatrixLayout** made, int type, std::int64_t rows,
                                         std::int64_t columns, std::int64_t leading_dimension) {
  return give(made, new MatrixLayout{type, rows, columns, leading_dimension});
}
STAND_IN_CALL cublasLtMatrixLayoutDestroy(const MatrixLayout* layout) { return destroy(layout); }
STAND_IN_CALL cublasLtMatrixLayoutSetAttribute(MatrixLayout* layout, int attribute,
                                               const void* value, std::size_t size) {
  switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE:
      return set_attribute(layout->type, value, size);
    case CUBLASLT_MATRIX_LAYOUT_ORDER:
      return set_attribute(layout->order, value, size);
    case CUBLASLT_MATRIX_LAYOUT_ROWS:
      return set_attribute(layout->rows, value, size);
    case CUBLASLT_MATRIX_LAYOUT_COLS:
      return set_attribute(layout->columns, value, size);
    case CUBLASLT_MATRIX_LAYOUT_LD:
      return set_attribute(layout->leading_dimension, value, size);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT:
      return set_attribute(layout->batch, value, size);
    default:
      return success;
  }
}

STAND_IN_CALL cublasLtMatmulAlgoGetHeuristic(Unread /*handle*/, Unread /*descriptor*/, Unread /*a*/,
                                             Unread /*b*/, Unread /*c*/, Unread /*d*/,
                                             Unread /*preference*/, int /*wanted*/,
                                             ProductAlgorithm* algorithms, int* count) {
  give(algorithms, ProductAlgorithm{{}, 0, success, 1, {}});
  return give(count, 1);
}

// The result is d, and c is only added to it.
STAND_IN_CALL cublasLtMatmul(Unread /*handle*/, const ProductDescriptor* descriptor,
                             Unread /*alpha*/, Unread /*a_data*/, const MatrixLayout* a,
                             Unread /*b_data*/, const MatrixLayout* b, Unread /*beta*/,
                             Unread /*c_data*/, Unread /*c*/, Unread /*d_data*/,
                             const MatrixLayout* d, Unread /*algorithm*/, Unread /*workspace*/,
                             std::size_t /*workspace_size*/, Stream stream) {
  Product product{.m = d->rows,
                  .n = d->columns,
                  .k = descriptor->transpose_a == CUBLAS_OP_N ? a->columns : a->rows,
                  .a = operand_of(*a, descriptor->transpose_a, *d),
                  .b = operand_of(*b, descriptor->transpose_b, *d),
                  .c = {d->type, d->leading_dimension},
                  .compute = descriptor->compute,
                  .batch = d->batch};
  // Stored by columns, such a result is the product of the transposes in the other order.
  if (d->order == CUBLASLT_ORDER_ROW) {
    std::swap(product.m, product.n);
    std::swap(product.a, product.b);
  }
  return multiply({.stream = stream}, product);
}

}  // namespace stand_in
