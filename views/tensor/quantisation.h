#pragma once

#include "core/ir/axis.h"
#include "views/tensor/origin.h"

namespace graphstep {

/// What a tensor's levels stand for: (level - zero point) × scale.
struct Quantisation {
    NodeId node;  ///< The one that says so.
    Tensor scale;
    Tensor zeroPoint;  ///< None stands for 0.
    Axis axis;         ///< Along which the scales lie, if there are several.
    std::int64_t blockSize = 0;

    /// As float32. Throws Error.
    Tensor realValues(const Tensor& levels) const;
};

/// From the node that makes these levels, or else one that reads them. None if no node tells, or if its scale needs a
/// run. Looks at every node, so not for the GUI thread.
std::optional<Quantisation> quantisationOf(const TensorOrigin& origin, const Tensor& levels, const Progress& progress);

}  // namespace graphstep
