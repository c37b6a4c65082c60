#pragma once

// The blocked matrix product behind matMul and the convolutions. Private to the kernels; float and double only.

#include "core/kernels/matmul.h"

#include <functional>

namespace graphstep::kernels {

template <class T>
struct MatrixRef {
    const T* data = nullptr;
    std::int64_t rowStride = 0;
    std::int64_t columnStride = 1;
};

struct ProductSize {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t depth = 0;
};

/// A right operand whose element (k, n) is data[depthOffsets[k] + columnOffsets[n]], as a convolution's patches are.
/// `gatherSlack` elements past any of them must be readable.
struct GatherOffsets {
    const std::int64_t* depthOffsets = nullptr;
    const std::int64_t* columnOffsets = nullptr;
};
constexpr int gatherSlack = 32;

template <class T>
struct Product {
    MatrixRef<T> left;
    /// One of its strides is 1, unless it is gathered.
    MatrixRef<T> right;
    GatherOffsets gather;
    /// All of `right`, as packWhole() gives it. May be null.
    const T* packed = nullptr;
    T* result = nullptr;
    std::int64_t resultStride = 0;
    T scale = 1;
    const T* rowBias = nullptr;
    const T* columnBias = nullptr;
    bool accumulate = false;
    /// Laid out as the result, and added last, before the clamp. May be null.
    const T* addend = nullptr;
    Clamp clamp;
};

std::int64_t packedWholeCount(std::int64_t depth, std::int64_t columns);
void packWhole(const MatrixRef<float>& right, std::int64_t depth, std::int64_t columns, float* packed);

/// On the calling thread.
template <class T>
void multiply(const ProductSize& size, const Product<T>& product);

/// On the calling thread, for operands that are in the cache: only `packed` is read of the right one. `upcoming` is
/// fetched meanwhile.
void multiplyCached(const ProductSize& size, const Product<float>& product, std::span<const float> upcoming);

/// Shares `count` products of one size among the threads, splitting them if they are few.
template <class T>
void multiplyAll(const ProductSize& size, std::int64_t count, const std::function<Product<T>(std::int64_t)>& productAt);

}  // namespace graphstep::kernels
