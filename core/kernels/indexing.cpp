#include "core/kernels/indexing.h"

#include "core/kernels/threads.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace graphstep::kernels {
namespace {

constexpr std::int64_t takenBytesPerTask = 1 << 17;

/// Copies the blocks of `size` bytes that begin at `unit` bytes times each position.
void takeBlocks(const std::byte* input, std::span<const std::int64_t> positions, std::int64_t unit, std::int64_t size,
                std::byte* output) {
    if (size == 4) {
        for (std::size_t i = 0; i < positions.size(); ++i) std::memcpy(output + i * 4, input + positions[i] * unit, 4);
        return;
    }
    for (std::size_t i = 0; i < positions.size(); ++i)
        std::memcpy(output + i * size, input + positions[i] * unit, size);
}

/// Sums and products are made in `Wrapping`, where an integer's overflow is defined.
template <class T, class Wrapping = T>
void mergeRun(const void* updates, std::int64_t length, Merge merge, void* output) {
    const T* from = static_cast<const T*>(updates);
    T* to = static_cast<T*>(output);
    for (std::int64_t i = 0; i < length; ++i) {
        if (merge == Merge::Add)
            to[i] = static_cast<T>(static_cast<Wrapping>(to[i]) + static_cast<Wrapping>(from[i]));
        else if (merge == Merge::Multiply)
            to[i] = static_cast<T>(static_cast<Wrapping>(to[i]) * static_cast<Wrapping>(from[i]));
        else if (!std::isnan(to[i]) && !(merge == Merge::Minimum ? to[i] <= from[i] : to[i] >= from[i]))
            to[i] = from[i];  // A NaN on either side stays.
    }
}

}  // namespace

void take(const View& input, int axis, std::span<const std::int64_t> indices, const Target& output) {
    if (output.count() == 0) return;
    const std::int64_t outer = View{input.dtype, input.extents.first(axis)}.count();
    const std::int64_t size = View{input.dtype, input.extents.subspan(axis + 1)}.count() * byteSize(input.dtype);
    const auto count = static_cast<std::int64_t>(indices.size());
    parallelFor(outer * count, takenBytesPerTask / size + 1, [&](std::int64_t begin, std::int64_t end) {
        while (begin < end) {
            const auto part = indices.subspan(begin % count, std::min(count - begin % count, end - begin));
            takeBlocks(input.as<std::byte>() + begin / count * input.extents[axis] * size, part, size, size,
                       output.as<std::byte>() + begin * size);
            begin += static_cast<std::int64_t>(part.size());
        }
    });
}

void takeRuns(const View& input, std::span<const std::int64_t> starts, std::int64_t length, const Target& output) {
    const int width = byteSize(input.dtype);
    const std::int64_t size = length * width;
    if (size == 0) return;
    parallelFor(std::ssize(starts), takenBytesPerTask / size + 1, [&](std::int64_t begin, std::int64_t end) {
        takeBlocks(input.as<std::byte>(), starts.subspan(begin, end - begin), width, size,
                   output.as<std::byte>() + begin * size);
    });
}

void putRuns(const View& updates, std::span<const std::int64_t> starts, std::int64_t length, Merge merge,
             const Target& output) {
    if (length == 0) return;
    const int width = byteSize(output.dtype);
    const auto merger = output.dtype == DType::Float32   ? mergeRun<float>
                        : output.dtype == DType::Float64 ? mergeRun<double>
                        : output.dtype == DType::Int64   ? mergeRun<std::int64_t, std::uint64_t>
                                                         : mergeRun<std::uint64_t>;
    for (std::size_t i = 0; i < starts.size(); ++i) {
        if (starts[i] < 0) continue;
        const std::byte* from = updates.as<std::byte>() + i * length * width;
        std::byte* to = output.as<std::byte>() + starts[i] * width;
        if (merge == Merge::Replace)
            std::memcpy(to, from, length * width);
        else
            merger(from, length, merge, to);
    }
}

}  // namespace graphstep::kernels
