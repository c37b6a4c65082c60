#include "core/kernels/sort.h"

#include "core/kernels/threads.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace graphstep::kernels {

std::vector<std::uint64_t> orderKeys(const View& input) {
    constexpr std::uint64_t signBit = std::uint64_t{1} << 63;
    std::vector<std::uint64_t> keys(input.count());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        if (input.dtype == DType::Float64) {
            const double value = input.as<double>()[i];
            const auto bits = std::bit_cast<std::uint64_t>(value);
            keys[i] = std::isnan(value) ? ~std::uint64_t{0} : value < 0 ? ~bits : bits | signBit;
        } else {
            keys[i] = input.as<std::uint64_t>()[i] ^ (input.dtype == DType::Int64 ? signBit : 0);
        }
    }
    return keys;
}

void topPositions(const View& input, int axis, bool largest, const Target& positions) {
    if (positions.count() == 0) return;
    const std::vector<std::uint64_t> keys = orderKeys(input);
    const std::int64_t extent = input.extents[axis];
    const std::int64_t kept = positions.extents[axis];
    const std::int64_t inner = View{input.dtype, input.extents.subspan(axis + 1)}.count();
    parallelFor(input.count() / extent, 4096 / extent + 1, [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::pair<std::uint64_t, std::int64_t>> entries(extent);
        for (std::int64_t line = begin; line < end; ++line) {
            const std::uint64_t* from = keys.data() + line / inner * extent * inner + line % inner;
            for (std::int64_t i = 0; i < extent; ++i) entries[i] = {largest ? ~from[i * inner] : from[i * inner], i};
            std::partial_sort(entries.begin(), entries.begin() + kept, entries.end());
            std::int64_t* to = positions.as<std::int64_t>() + line / inner * kept * inner + line % inner;
            for (std::int64_t i = 0; i < kept; ++i) to[i * inner] = entries[i].second;
        }
    });
}

}  // namespace graphstep::kernels
