#pragma once

#include "core/kernels/view.h"

#include <algorithm>
#include <memory>

namespace graphstep::kernels {

/// Uninitialized working memory that starts on a cache line.
template <class T>
class Scratch {
public:
    explicit Scratch(std::int64_t count) : m_memory(std::make_unique_for_overwrite<T[]>(count + line / sizeof(T))) {}
    T* data() const { return m_memory.get() + (-reinterpret_cast<std::uintptr_t>(m_memory.get()) % line) / sizeof(T); }

private:
    static constexpr std::size_t line = 64;
    std::unique_ptr<T[]> m_memory;
};

constexpr std::int64_t dividedUp(std::int64_t count, std::int64_t size) {
    return (count + size - 1) / size;
}

/// How many items, each costing about `cost` simple operations, are worth handing to another thread.
constexpr std::int64_t grainFor(std::int64_t cost) {
    return std::max<std::int64_t>(1, 32768 / std::max<std::int64_t>(1, cost));
}

/// Calls `body` with a zero of the array's type, which is float32 or float64.
template <class Body>
void withReal(const View& array, const Body& body) {
    if (array.dtype == DType::Float64)
        body(0.0);
    else
        body(0.0F);
}

}  // namespace graphstep::kernels
