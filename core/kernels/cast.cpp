#include "core/kernels/cast.h"

#include "core/kernels/chunks.h"
#include "core/kernels/small_floats.h"
#include "core/kernels/threads.h"

#include <algorithm>
#include <cstring>

namespace graphstep::kernels {
namespace {

template <class Body>
void withStorageType(DType type, Body body) {
    switch (type) {
    case DType::Int2:
    case DType::Int4:
    case DType::Int8: return body(std::int8_t{});
    case DType::Int16: return body(std::int16_t{});
    case DType::UInt16: return body(std::uint16_t{});
    case DType::Int32: return body(std::int32_t{});
    case DType::UInt32: return body(std::uint32_t{});
    case DType::Int64: return body(std::int64_t{});
    case DType::UInt64: return body(std::uint64_t{});
    case DType::Float32: return body(float{});
    case DType::Float64: return body(double{});
    default: return body(std::uint8_t{});
    }
}

/// static_cast, with a meaning for the floats that it leaves undefined.
template <class To, class From>
To converted(From value) {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
        if (std::is_same_v<To, std::uint64_t> && value >= 0) return static_cast<To>(truncated<std::uint64_t>(value));
        constexpr bool fitsInt32 = sizeof(To) < 4 || std::is_same_v<To, std::int32_t>;
        return static_cast<To>(truncated<std::conditional_t<fitsInt32, std::int32_t, std::int64_t>>(value));
    } else {
        return static_cast<To>(value);
    }
}

template <class From, class To>
void convertPlain(const void* input, void* output, std::int64_t count) {
    mapChunk(static_cast<const From*>(input), static_cast<To*>(output), count,
             [](From value) { return converted<To>(value); });
}

void wrapToBits(DType type, void* elements, std::int64_t count) {
    const int mask = (1 << bitSize(type)) - 1;
    const int sign = isSigned(type) ? 1 << (bitSize(type) - 1) : 0;
    auto* bytes = static_cast<std::uint8_t*>(elements);
    mapChunk(bytes, bytes, count, [=](int value) { return ((value & mask) ^ sign) - sign; });
}

void convertFromComputeType(DType from, const void* input, DType to, void* output, std::int64_t count) {
    withComputeType(from, [&]<class From>(From) {
        if (to == DType::Bool)
            mapChunk(static_cast<const From*>(input), static_cast<std::uint8_t*>(output), count,
                     [](From value) { return value != 0; });
        else
            withStorageType(to, [&]<class To>(To) { convertPlain<From, To>(input, output, count); });
    });
    if (bitSize(to) < 8) wrapToBits(to, output, count);
}

/// The type that a conversion with no loop of its own passes through. The first leg loses nothing that matters.
DType intermediateType(DType from, DType to) {
    return isSmallFloat(to) && !isSmallFloat(from) ? DType::Float64 : computeType(from);
}

}  // namespace

bool canCast(DType from, DType to) {
    const auto isReal = [](DType type) { return type == DType::Bool || isInteger(type) || isFloat(type); };
    return isReal(from) && isReal(to);
}

void convert(DType from, const void* input, DType to, void* output, std::int64_t count, const CastOptions& options) {
    if (from == to) {
        if (count > 0) std::memmove(output, input, count * byteSize(from));
    } else if (isSmallFloat(from) && to == DType::Float32) {
        decodeSmallFloats(from, input, static_cast<float*>(output), count);
    } else if (isSmallFloat(to) && from == DType::Float64) {
        encodeSmallFloats(static_cast<const double*>(input), to, output, count, options);
    } else if (isSmallFloat(to) && from == DType::Float32 && byteSize(to) == 2) {
        encodeHalves(static_cast<const float*>(input), to, static_cast<std::uint16_t*>(output), count);
    } else if (from == computeType(from) && !isSmallFloat(to)) {
        convertFromComputeType(from, input, to, output, count);
    } else if (to == computeType(to) && !isSmallFloat(from)) {
        withStorageType(from, [&]<class From>(From) {
            withComputeType(to, [&]<class To>(To) { convertPlain<From, To>(input, output, count); });
        });
    } else {
        const DType between = intermediateType(from, to);
        ChunkBuffer buffer;
        for (std::int64_t done = 0; done < count; done += chunkSize) {
            const std::int64_t size = std::min(chunkSize, count - done);
            convert(from, elementAt(input, from, done), between, buffer.bytes, size);
            convert(between, buffer.bytes, to, elementAt(output, to, done), size, options);
        }
    }
}

void cast(const View& input, const Target& output, const CastOptions& options) {
    parallelFor(input.count(), elementsPerTask, [&](std::int64_t begin, std::int64_t end) {
        convert(input.dtype, elementAt(input.data, input.dtype, begin), output.dtype,
                elementAt(output.writable(), output.dtype, begin), end - begin, options);
    });
}

}  // namespace graphstep::kernels
