#include "core/kernels/packed_product.h"

#include "core/kernels/chunks.h"
#include "core/kernels/threads.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace graphstep::kernels {
namespace {

#if defined(__AVX512F__)
constexpr int packedLanes = 16;
#elif defined(__AVX__)
constexpr int packedLanes = 8;
#else
constexpr int packedLanes = 4;
#endif
using PackedReals [[gnu::vector_size(packedLanes * sizeof(float))]] = float;
using PackedWords [[gnu::vector_size(packedLanes * sizeof(float))]] = std::int32_t;

constexpr int codesInWord = 8;
constexpr int codesInVector = codesInWord * packedLanes;
constexpr int smallestBlock = 32;
constexpr int wordsInBlock = smallestBlock / codesInWord;

std::int64_t blocksInRow(const PackedMatrix& matrix) {
    return (matrix.features + matrix.blockSize - 1) / matrix.blockSize;
}

template <int bits>
void unpackRows(const PackedMatrix& matrix, std::int64_t firstUnit, std::int64_t endUnit, float* reals) {
    constexpr int codesInByte = 8 / bits;
    const std::int64_t blocks = blocksInRow(matrix);
    std::vector<float> row(blocks * matrix.blockSize);
    for (std::int64_t unit = firstUnit; unit < endUnit; ++unit) {
        for (std::int64_t block = unit * blocks; block < (unit + 1) * blocks; ++block) {
            const float scale = matrix.scales[block];
            const float zero = matrix.zeroPoints ? matrix.zeroPoints[block] : 1 << (bits - 1);
            const std::uint8_t* bytes = matrix.codes + block * (matrix.blockSize / codesInByte);
            float* to = row.data() + (block - unit * blocks) * matrix.blockSize;
            GRAPHSTEP_INDEPENDENT_ITERATIONS
            for (int byte = 0; byte < matrix.blockSize / codesInByte; ++byte)
                for (int part = 0; part < codesInByte; ++part)
                    to[byte * codesInByte + part] =
                        (float(bytes[byte] >> (part * bits) & ((1 << bits) - 1)) - zero) * scale;
        }
        std::copy_n(row.data(), matrix.features, reals + unit * matrix.features);
    }
}

template <class Vector>
Vector vectorAt(const void* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

/// One row of data, ordered for vectors of words: the features that meet the first code of each word, then the second…
/// A code is masked but not shifted, so each feature is divided by the code's place value instead.
struct InterleavedRow {
    InterleavedRow(const float* data, std::int64_t count)
        : features((count + codesInVector - 1) / codesInVector * codesInVector), sums(features.size() / codesInWord) {
        for (std::int64_t index = 0; index < count; ++index) {
            const int code = index % codesInWord;
            const float place = code + 1 == codesInWord ? 1 : float(1 << (4 * code));
            features[index / codesInVector * codesInVector + code * packedLanes + index / codesInWord % packedLanes] =
                data[index] / place;
            sums[index / codesInWord] += data[index];
        }
    }

    std::vector<float> features;
    std::vector<float> sums;  ///< For each word, which its zero point multiplies.
};

/// Up to a vector of blocks' parameters, each repeated for the words of its block.
PackedReals spreadOverWords(const float* parameters, std::int64_t firstWord, int wordShift, std::int64_t available) {
    PackedWords places;
    for (int lane = 0; lane < packedLanes; ++lane) places[lane] = lane;
    const std::int64_t first = firstWord >> wordShift;
    places = ((places + std::int32_t(firstWord)) >> wordShift) - std::int32_t(first);
    PackedReals loaded{};
    if (first + packedLanes <= available)
        loaded = vectorAt<PackedReals>(parameters + first);
    else
        std::memcpy(&loaded, parameters + first, (available - first) * sizeof(float));
#if defined(__clang__)
    PackedReals spread;
    for (int lane = 0; lane < packedLanes; ++lane) spread[lane] = loaded[places[lane]];
    return spread;
#else
    return __builtin_shuffle(loaded, places);
#endif
}

float packedRowProduct(const InterleavedRow& row, const PackedMatrix& matrix, std::int64_t unit) {
    const std::int64_t words = matrix.features / codesInWord;
    const std::int64_t blocks = matrix.features / matrix.blockSize;
    const int wordShift = __builtin_ctz(matrix.blockSize / codesInWord);
    // A vector may reach into the next row, where it meets features of 0. Only the last row has nothing after it.
    const std::int64_t wordsLeft = (matrix.units - unit) * words;
    const std::int64_t blocksLeft = (matrix.units - unit) * blocks;
    PackedReals total{};
    for (std::int64_t word = 0; word < words; word += packedLanes) {
        const std::uint8_t* bytes = matrix.codes + (unit * words + word) * sizeof(std::int32_t);
        PackedWords codes{};
        if (word + packedLanes <= wordsLeft)
            codes = vectorAt<PackedWords>(bytes);
        else
            std::memcpy(&codes, bytes, (wordsLeft - word) * sizeof(std::int32_t));
        const float* features = row.features.data() + word * codesInWord;
        const PackedReals zero = matrix.zeroPoints
                                     ? spreadOverWords(matrix.zeroPoints + unit * blocks, word, wordShift, blocksLeft)
                                     : PackedReals{} + 8;
        PackedReals sums[2]{-zero * vectorAt<PackedReals>(row.sums.data() + word), {}};
#pragma GCC unroll 8
        for (int code = 0; code < codesInWord; ++code) {
            const PackedWords one = code + 1 == codesInWord ? codes >> 28 & 15 : codes & (15 << (4 * code));
            sums[code % 2] +=
                __builtin_convertvector(one, PackedReals) * vectorAt<PackedReals>(features + code * packedLanes);
        }
        PackedReals product =
            (sums[0] + sums[1]) * spreadOverWords(matrix.scales + unit * blocks, word, wordShift, blocksLeft);
        // The next row's scale may be NaN.
        if (word + packedLanes > words) {
            PackedWords lanes;
            for (int lane = 0; lane < packedLanes; ++lane) lanes[lane] = lane;
            product = lanes < std::int32_t(words - word) ? product : PackedReals{};
        }
        total += product;
    }
    float parts[wordsInBlock]{};
    for (int lane = 0; lane < packedLanes; ++lane) parts[lane % wordsInBlock] += total[lane];
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

}  // namespace

void unpackMatrix(const PackedMatrix& matrix, float* reals) {
    const auto unpack = matrix.bits == 2 ? unpackRows<2> : matrix.bits == 4 ? unpackRows<4> : unpackRows<8>;
    parallelFor(matrix.units, 1 + elementsPerTask / std::max<std::int64_t>(matrix.features, 1),
                [&](std::int64_t begin, std::int64_t end) { unpack(matrix, begin, end, reals); });
}

bool canMultiplyPacked(const PackedMatrix& matrix) {
    return matrix.bits == 4 && matrix.blockSize >= smallestBlock && (matrix.blockSize & (matrix.blockSize - 1)) == 0 &&
           matrix.features > 0 && matrix.features % matrix.blockSize == 0 && matrix.features <= INT32_MAX;
}

void multiplyPacked(const float* data, std::int64_t rows, const PackedMatrix& matrix, float* result) {
    std::vector<InterleavedRow> interleaved;
    interleaved.reserve(rows);
    for (std::int64_t row = 0; row < rows; ++row)
        interleaved.emplace_back(data + row * matrix.features, matrix.features);
    parallelFor(matrix.units, 1 + 2 * elementsPerTask / matrix.features, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t unit = begin; unit < end; ++unit)
            for (std::int64_t row = 0; row < rows; ++row)
                result[row * matrix.units + unit] = packedRowProduct(interleaved[row], matrix, unit);
    });
}

}  // namespace graphstep::kernels
