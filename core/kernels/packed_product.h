#pragma once

#include <cstdint>

namespace graphstep::kernels {

/// A matrix of weights of 2, 4 or 8 bits with a row for each unit. A row has whole blocks, with the low bits first.
struct PackedMatrix {
    const std::uint8_t* codes = nullptr;
    /// One for each block of each row.
    const float* scales = nullptr;
    const float* zeroPoints = nullptr;  ///< Null stands for the middle of the codes' range.
    std::int64_t units = 0;
    std::int64_t features = 0;
    int bits = 4;
    int blockSize = 32;
};

/// Writes the real values, as units by features.
void unpackMatrix(const PackedMatrix& matrix, float* reals);

/// Whether multiplyPacked() takes the matrix.
bool canMultiplyPacked(const PackedMatrix& matrix);
/// Multiplies `rows` rows of features by the transposed matrix, without unpacking it in memory. For a few rows that is
/// faster than a product of reals, which waits for the memory.
void multiplyPacked(const float* data, std::int64_t rows, const PackedMatrix& matrix, float* result);

}  // namespace graphstep::kernels
