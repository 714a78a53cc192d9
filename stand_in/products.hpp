#pragma once

#include <cstdint>

#include "stand_in/calls.hpp"

namespace stand_in {

// A matrix of a product, stored by columns.
struct Operand {
  int type;                        // A DataType.
  std::int64_t leading_dimension;  // Elements from the start of one column to the next.
  int transpose = CUBLAS_OP_N;
};

// c[m, n] = a[m, k] b[k, n], `batch` times, where a and b are taken after their transposes.
struct Product {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  Operand a;
  Operand b;
  Operand c;
  int compute;  // A ComputeType, or the DataType that older calls give in its place.
  std::int64_t batch = 1;
};

// Records the product on the handle's stream and in the handle's math mode.
int multiply(const LibraryHandle& handle, const Product& product);

}  // namespace stand_in
