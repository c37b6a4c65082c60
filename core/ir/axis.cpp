#include "core/ir/axis.h"

#include "core/ir/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace graphstep {

int Axis::resolve(int rank) const {
    if (m_value < -rank || m_value >= rank) throw Error("there is no axis {} in a tensor of rank {}", m_value, rank);
    return static_cast<int>(m_value < 0 ? m_value + rank : m_value);
}

Permutation::Permutation(const std::vector<std::int64_t>& order) {
    std::vector<bool> seen(order.size());
    for (const std::int64_t spelled : order) {
        const int axis = Axis(spelled).resolve(static_cast<int>(order.size()));
        if (seen[axis]) throw Error("the axis order ({}) names axis {} twice", fmt::join(order, ", "), axis);
        seen[axis] = true;
        m_order.push_back(axis);
    }
}

Permutation Permutation::identity(int rank) {
    Permutation result;
    result.m_order.resize(rank);
    std::iota(result.m_order.begin(), result.m_order.end(), 0);
    return result;
}

Permutation Permutation::reversal(int rank) {
    Permutation result = identity(rank);
    std::ranges::reverse(result.m_order);
    return result;
}

bool Permutation::isIdentity() const {
    return std::ranges::is_sorted(m_order);
}

Permutation Permutation::inverse() const {
    Permutation result = *this;
    for (int axis = 0; axis < rank(); ++axis) result.m_order[m_order[axis]] = axis;
    return result;
}

Permutation Permutation::then(const Permutation& next) const {
    Permutation result;
    result.m_order = next.apply(m_order);
    return result;
}

Axis Permutation::moved(Axis axis) const {
    return Axis(std::ranges::find(m_order, axis.resolve(rank())) - m_order.begin());
}

}  // namespace graphstep
