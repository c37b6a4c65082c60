#pragma once

#include "core/kernels/window.h"

#include <optional>

namespace graphstep::kernels {

enum class PoolKind : std::uint8_t { Max, Average, Sum, Lp };

struct PoolOptions {
    Window window;
    PoolKind kind = PoolKind::Max;
    /// Whether an average's divisor counts padding. It never counts what hangs over the padding's end.
    bool countsPadding = false;
    double power = 2;
    /// Whether indices number the spatial axes with the first one varying fastest.
    bool columnMajorIndices = false;
    /// Whether Lp raises the elements themselves to the power, instead of their absolute values.
    bool keepsSigns = false;
    /// What a max starts from. Only a larger element replaces it, so NaN is skipped.
    std::optional<double> initialMax;
};

/// Float32 or float64. `indices`, if present, is int64 and receives where in the flattened input each maximum lies.
/// A window that holds a NaN gives NaN, unless there is an `initialMax`.
void pool(const View& input, const PoolOptions& options, const Target& output, const Target& indices = {});

}  // namespace graphstep::kernels
