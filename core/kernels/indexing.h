#pragma once

#include "core/kernels/view.h"

// The caller has checked that every index and start lies inside its array.
namespace graphstep::kernels {

/// Picks the slices at `indices` along one axis.
void take(const View& input, int axis, std::span<const std::int64_t> indices, const Target& output);

/// Joins the runs of `length` elements that begin at `starts`.
void takeRuns(const View& input, std::span<const std::int64_t> starts, std::int64_t length, const Target& output);

enum class Merge { Replace, Add, Multiply, Minimum, Maximum };

/// Merges consecutive runs of `length` updates into the output at `starts`, in order, and skips a negative start.
/// Any merge but Replace needs Float32, Float64, Int64 or UInt64.
void putRuns(const View& updates, std::span<const std::int64_t> starts, std::int64_t length, Merge merge,
             const Target& output);

}  // namespace graphstep::kernels
