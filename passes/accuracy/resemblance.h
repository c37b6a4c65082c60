#pragma once

#include "core/ir/layout.h"
#include "core/ir/tensor.h"

#include <cmath>
#include <map>

namespace graphstep::accuracy {

/// How near a tensor of the second model is to one of the first, judged from a sample of the elements.
struct Resemblance {
    /// What turns the first's elements into the order of the second's: the one that fits best.
    LayoutChange arrangement;
    /// The typical difference as a share of the first's spread: 0 for a copy, and about 1.4 for unrelated numbers.
    double distance = HUGE_VAL;
    /// Near 1 if they differ mostly by a factor or by clipping.
    double correlation = 0;
};

/// Remembers which elements to sample for each pair of shapes.
class Sampler {
public:
    /// Both are float32. An overflow to infinity counts as the value that overflowed.
    Resemblance resemblance(const Tensor& second, const Tensor& first);
    /// The median magnitude of the elements that are not zero.
    double typicalMagnitude(const Tensor& reals);

private:
    const Ints& positionsAmong(std::int64_t count);

    std::map<std::int64_t, Ints> m_positions;
    std::map<std::pair<Extents, Extents>, std::vector<std::pair<LayoutChange, Ints>>> m_arrangements;
};

/// The first model's tensor in the order and with the extents of the second's.
Tensor arranged(const Tensor& first, const LayoutChange& arrangement, const Extents& second);
/// The other way.
Tensor unarranged(const Tensor& second, const LayoutChange& arrangement, const Extents& first);

}  // namespace graphstep::accuracy
