#pragma once

#include "core/base/progress.h"
#include "core/ir/tensor.h"
#include "core/kernels/statistics.h"

#include <optional>

namespace graphstep {

/// A tensor with all that takes a pass over its elements. Made off the GUI thread.
struct TensorSummary {
    TensorSummary() = default;
    TensorSummary(Tensor source, const Progress& progress);

    Tensor tensor;
    kernels::Statistics statistics;
    Ints histogram;  ///< Equal bins from the minimum to the maximum.
    Ints largest;    ///< The offsets of the hundred largest finite elements, largest first.
    std::optional<std::int64_t> firstNan;
    std::optional<std::int64_t> firstInfinity;
};

}  // namespace graphstep
