#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

// The inputs here must be of a computeType(). Floats are added and multiplied in double.

enum class Reduction { Sum, Mean, Product, Min, Max, L1, L2, SumSquare, LogSum, LogSumExp };

/// `output` has the input's rank, with 1 on the axes to reduce, and any real type. Min and Max keep NaN, and of no
/// elements they are the far end of the output type's range.
void reduce(Reduction reduction, const View& input, const Target& output);

/// Writes the Int64 position along `axis`, which is not empty, of the largest or smallest element. NaN beats all.
void argExtreme(bool largest, bool preferLast, const View& input, int axis, const Target& output);

struct Accumulation {
    bool product = false;
    bool exclusive = false;  ///< Leaves each element out of its own result.
    bool reverse = false;
};

/// Running sums or products along `axis`, in the input's type.
void accumulate(const Accumulation& how, const View& input, int axis, const Target& output);

}  // namespace graphstep::kernels
