#pragma once

#include "core/ir/axis.h"
#include "core/ir/ids.h"
#include "core/ir/tensor.h"

namespace graphstep {

/// What a tensor's levels stand for: (level - zero point) × scale.
struct Quantization {
    NodeId node;  ///< The one that says so. None if the tensor's own record does.
    Tensor scale;
    Tensor zeroPoint;  ///< None stands for 0.
    Axis axis;         ///< Along which the scales lie, if there are several.
    std::int64_t blockSize = 0;

    /// As float32. Throws Error.
    Tensor realValues(const Tensor& levels) const;
    /// The nearest levels of a type. Throws Error.
    Tensor levels(const Tensor& reals, DType dtype) const;
    bool operator==(const Quantization&) const = default;
};

}  // namespace graphstep
