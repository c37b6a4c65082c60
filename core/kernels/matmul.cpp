#include "core/kernels/matmul.h"

#include "core/kernels/gemm.h"
#include "core/kernels/scratch.h"

namespace graphstep::kernels {
namespace {

/// The matrix of `operand` that matrix `index` of the output reads.
template <class T>
MatrixRef<T> operandMatrix(const View& operand, bool transposed, const View& output, std::int64_t index) {
    const std::int64_t width = operand.extents.back();
    std::int64_t stride = width * operand.extents[operand.rank() - 2];
    const T* data = operand.as<T>();
    for (int back = 3; back <= operand.rank(); ++back) {
        const std::int64_t extent = operand.extents[operand.rank() - back];
        const std::int64_t outputExtent = output.extents[output.rank() - back];
        if (extent != 1) data += index % outputExtent * stride;
        index /= outputExtent;
        stride *= extent;
    }
    return transposed ? MatrixRef<T>{data, 1, width} : MatrixRef<T>{data, width, 1};
}

void multiplyIntegers(const ProductSize& size, const MatrixRef<std::uint64_t>& left,
                      const MatrixRef<std::uint64_t>& right, const MatMulOptions& options, std::uint64_t* result) {
    for (std::int64_t m = 0; m < size.rows; ++m) {
        for (std::int64_t n = 0; n < size.columns; ++n, ++result) {
            std::uint64_t sum = 0;
            for (std::int64_t k = 0; k < size.depth; ++k)
                sum += left.data[m * left.rowStride + k * left.columnStride] *
                       right.data[k * right.rowStride + n * right.columnStride];
            if (options.scale != 1) {
                const double scaled = options.scale * double(std::int64_t(sum));
                sum = scaled > -9e18 && scaled < 9e18 ? std::int64_t(scaled) : 0;
            }
            const std::uint64_t bias = options.bias.present() ? options.bias.as<std::uint64_t>()[n] : 0;
            *result = sum + (options.accumulate ? *result : bias);
        }
    }
}

}  // namespace

std::int64_t packedRightCount(const View& right, bool transposed) {
    return packedWholeCount(right.extents[transposed ? 1 : 0], right.extents[transposed ? 0 : 1]);
}

void packRight(const View& right, bool transposed, float* packed) {
    packWhole(operandMatrix<float>(right, transposed, right, 0), right.extents[transposed ? 1 : 0],
              right.extents[transposed ? 0 : 1], packed);
}

void matMul(const View& left, const View& right, const MatMulOptions& options, const Target& output) {
    if (output.count() == 0) return;
    ProductSize size{output.extents[output.rank() - 2], output.extents.back(),
                     left.extents[left.rank() - (options.transposeLeft ? 2 : 1)]};
    // A stack of matrices times a single one is one tall product, which packs the right operand once.
    if (!options.transposeLeft && right.count() == size.depth * size.columns) size.rows = output.count() / size.columns;
    const std::int64_t area = size.rows * size.columns;
    const std::int64_t count = output.count() / area;
    if (output.dtype == DType::Int64) {
        for (std::int64_t i = 0; i < count; ++i)
            multiplyIntegers(size, operandMatrix<std::uint64_t>(left, options.transposeLeft, output, i),
                             operandMatrix<std::uint64_t>(right, options.transposeRight, output, i), options,
                             output.as<std::uint64_t>() + i * area);
        return;
    }
    withReal(output, [&]<class T>(T) {
        multiplyAll<T>(size, count, [&](std::int64_t i) {
            return Product<T>{.left = operandMatrix<T>(left, options.transposeLeft, output, i),
                              .right = operandMatrix<T>(right, options.transposeRight, output, i),
                              .packed = reinterpret_cast<const T*>(options.packedRight),
                              .result = output.as<T>() + i * area,
                              .resultStride = size.columns,
                              .scale = T(options.scale),
                              .columnBias = options.bias.as<T>(),
                              .accumulate = options.accumulate,
                              .clamp = options.clamp};
        });
    });
}

}  // namespace graphstep::kernels
