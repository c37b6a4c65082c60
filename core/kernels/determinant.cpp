#include "core/kernels/determinant.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace graphstep::kernels {
namespace {

/// Gaussian elimination with partial pivoting. Eigen's would compile a whole matrix product for it.
double eliminate(double* matrix, std::int64_t size) {
    double product = 1;
    for (std::int64_t column = 0; column < size; ++column) {
        double* top = matrix + column * size;
        double* pivot = top;
        for (double* row = top; row < matrix + size * size; row += size)
            if (std::abs(row[column]) > std::abs(pivot[column]) || std::isnan(row[column])) pivot = row;
        if (pivot != top) std::swap_ranges(top, top + size, pivot);
        product *= pivot == top ? top[column] : -top[column];
        if (top[column] == 0) continue;
        for (double* row = top + size; row < matrix + size * size; row += size) {
            const double factor = row[column] / top[column];
            for (std::int64_t i = column + 1; i < size; ++i) row[i] -= factor * top[i];
        }
    }
    return product;
}

}  // namespace

void determinant(const View& matrices, const Target& output) {
    const std::int64_t size = matrices.extents.back();
    std::vector<double> matrix;
    for (std::int64_t i = 0; i < output.count(); ++i) {
        matrix.assign(matrices.as<double>() + i * size * size, matrices.as<double>() + (i + 1) * size * size);
        output.as<double>()[i] = eliminate(matrix.data(), size);
    }
}

}  // namespace graphstep::kernels
