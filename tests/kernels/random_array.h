#pragma once

#include "core/kernels/view.h"

#include <cmath>
#include <random>
#include <vector>

namespace graphstep::test {

using Index = std::vector<std::int64_t>;

/// Elements for a kernel, addressed by index as a naive reference would.
template <class T>
struct Array {
    explicit Array(Index shape, T fill = 0)
        : extents(std::move(shape)), elements(kernels::View{{}, extents}.count(), fill) {}
    Array(Index shape, std::vector<T> values) : extents(std::move(shape)), elements(std::move(values)) {}
    Array(Index shape, std::mt19937& random) : Array(std::move(shape)) {
        for (T& element : elements) element = T(int(random() % 65) - 32) / T(std::is_integral_v<T> ? 1 : 16);
    }
    kernels::View view() const { return {dtypeOf<T>(), extents, elements.data()}; }
    kernels::Target target() { return {view()}; }
    std::int64_t offsetOf(const Index& index) const {
        std::int64_t offset = 0;
        for (std::size_t a = 0; a < extents.size(); ++a) offset = offset * extents[a] + index[a];
        return offset;
    }
    T& operator[](const Index& index) { return elements[offsetOf(index)]; }

    Index extents;
    std::vector<T> elements;
};

template <class Body>
void forEachIndex(const Index& extents, const Body& body) {
    Index index(extents.size());
    for (std::int64_t left = kernels::View{DType::Unknown, extents}.count(); left > 0; --left) {
        body(index);
        for (int a = int(index.size()) - 1; a >= 0 && ++index[a] == extents[a]; --a) index[a] = 0;
    }
}

inline std::int64_t between(std::mt19937& random, std::int64_t low, std::int64_t high) {
    return low + std::int64_t(random() % (high - low + 1));
}

template <class T>
bool nearlyEqual(const std::vector<T>& got, const std::vector<T>& wanted) {
    return std::equal(got.begin(), got.end(), wanted.begin(), wanted.end(), [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-5 * (1 + std::abs(b));
    });
}

}  // namespace graphstep::test
