#pragma once

#include <cstdint>
#include <vector>

namespace graphstep {

/// An axis as a file spells it: negative ones count from the end.
class Axis {
public:
    constexpr Axis() = default;
    constexpr explicit Axis(std::int64_t value) : m_value(value) {}

    constexpr std::int64_t value() const { return m_value; }
    /// In [0, rank). Throws Error if there is no such axis.
    int resolve(int rank) const;
    bool operator==(const Axis&) const = default;

private:
    std::int64_t m_value = 0;
};

/// A reordering of axes: axis i of the result is axis order()[i] of the original.
class Permutation {
public:
    Permutation() = default;
    /// Throws Error unless each axis is named once. Negative axes count from the end.
    explicit Permutation(const std::vector<std::int64_t>& order);
    static Permutation identity(int rank);
    static Permutation reversal(int rank);

    int rank() const { return static_cast<int>(m_order.size()); }
    const std::vector<int>& order() const { return m_order; }
    std::vector<std::int64_t> integers() const { return {m_order.begin(), m_order.end()}; }
    bool isIdentity() const;
    Permutation inverse() const;
    /// This reordering followed by `next`.
    Permutation then(const Permutation& next) const;
    /// Where an axis of the original ends up.
    Axis moved(Axis axis) const;

    /// Reorders a list that has one item for each axis.
    template <class T>
    std::vector<T> apply(const std::vector<T>& items) const {
        std::vector<T> result;
        result.reserve(m_order.size());
        for (const int axis : m_order) result.push_back(items.at(axis));
        return result;
    }

    bool operator==(const Permutation&) const = default;

private:
    std::vector<int> m_order;
};

}  // namespace graphstep
