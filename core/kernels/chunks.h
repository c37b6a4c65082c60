#pragma once

// How the element-by-element kernels stay small: operands are broadcast and converted a cache-sized chunk at a
// time, so each function needs one dense loop for each compute type and knows nothing of shapes or narrow types.

#include "core/kernels/cast.h"

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <limits>

#if defined(__clang__)
#define GRAPHSTEP_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define GRAPHSTEP_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace graphstep::kernels {

constexpr std::int64_t chunkSize = 1024;
/// Less light work than this is not worth waking a thread for.
constexpr std::int64_t elementsPerTask = 32 * chunkSize;

struct ChunkBuffer {
    alignas(64) std::byte bytes[chunkSize * byteSize(DType::Complex128)];
};

inline const void* elementAt(const void* data, DType type, std::int64_t index) {
    return static_cast<const std::byte*>(data) + index * byteSize(type);
}
inline void* elementAt(void* data, DType type, std::int64_t index) {
    return static_cast<std::byte*>(data) + index * byteSize(type);
}

/// Calls `body` with a value of the C++ type for computeType(type).
template <class Body>
void withComputeType(DType type, Body body) {
    switch (computeType(type)) {
    case DType::Float32: return body(float{});
    case DType::Float64: return body(double{});
    case DType::UInt64: return body(std::uint64_t{});
    default: return body(std::int64_t{});
    }
}

/// Toward zero, saturating, and 0 for NaN.
template <class Integer, class Float>
Integer truncated(Float value) {
    using Limits = std::numeric_limits<Integer>;
    if (value >= static_cast<Float>(Limits::max())) return Limits::max();
    if (value <= static_cast<Float>(Limits::min())) return Limits::min();
    return static_cast<Integer>(__builtin_isnan(value) ? 0 : value);
}

/// `output` may be `input`.
template <class In, class Out, class Function>
[[gnu::flatten]] void mapChunk(const In* input, Out* output, std::int64_t count, Function function) {
    GRAPHSTEP_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < count; ++i) output[i] = static_cast<Out>(function(input[i]));
}

/// An array, and the type in which a kernel wants to read it.
struct Operand {
    View view;
    DType as;
};

struct Chunk {
    static constexpr int maxOperands = 3;

    const void* inputs[maxOperands];
    void* result;
    std::int64_t count;

    template <class T>
    const T* input(int index) const {
        return static_cast<const T*>(inputs[index]);
    }
    template <class T>
    T* output() const {
        return static_cast<T*>(result);
    }
};

/// Calls `body`, on several threads, for each chunk of `output`, with the operands broadcast to it. The body writes
/// elements of `resultType`. An operand of the output's type and extents may share its memory.
void forEachChunk(std::initializer_list<Operand> operands, const Target& output, DType resultType,
                  const std::function<void(const Chunk&)>& body, const CastOptions& options = {});

}  // namespace graphstep::kernels
