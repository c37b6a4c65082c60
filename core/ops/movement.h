#pragma once

#include "core/ops/rules.h"

#include <functional>

// What the families that only move elements share.
namespace graphstep {

/// The one element of a port; unknown while it is. Throws Error, naming `what`, if there are more or none.
Size soleInteger(const Port& port, std::string_view what);
Tensor requireOneElement(const Tensor& tensor, std::string_view what);
/// Throws Error if an axis does not exist or comes twice.
std::vector<int> resolvedAxes(const Ints& axes, int rank);
/// 0, 1, … count - 1.
Ints firstIntegers(std::int64_t count);
/// Equates two ports of the same rank on all axes but `changed`.
void equateOtherAxes(Inference& facts, const Port& a, const Port& b, const std::vector<int>& changed,
                     std::string_view reason = "the other axes keep their sizes");
/// Gives a size a fresh symbol, unless something has settled it already.
void leaveToData(Inference& facts, const Size& size, std::string_view label, std::string_view reason);
/// Throws Error for a type that cannot hold indices.
void requireIntegers(const Port& port, std::string_view what);

/// In elements, for a row-major array.
Ints stridesOf(std::span<const std::int64_t> extents);
/// In [0, extent), where a negative index counts from the end. Throws Error if it lies outside.
std::int64_t checkedIndex(std::int64_t index, std::int64_t extent);
/// For each element of `indices`, the offset in an array of `extents` of its own position, with the coordinate on
/// `axis` replaced by its value. Throws Error if that lies outside.
Ints offsetsAlong(const Extents& extents, const Tensor& indices, int axis);
/// The same for each list of leading coordinates along the last axis of `indices`, after `batchAxes` shared ones.
Ints offsetsAt(const Extents& extents, const Tensor& indices, int batchAxes);

using ElementMover = std::function<void(std::span<const kernels::View> inputs, const kernels::Target& output)>;
/// Lets `move` fill an output from the data inputs. Strings reach it as numbers, of which 0 is the empty one.
void moveElements(Execution& io, const ElementMover& move, int output = 0);
/// Fills an output, in order, from a box of input 0.
void moveBox(Execution& io, const Extents& box, std::int64_t offset, const Ints& strides, int output = 0);
/// Sets every element to the one of `value`, converted; to zero if there is no tensor.
void fillWith(const kernels::Target& output, const Tensor& value);
/// Copies `input` so that its origin lands at `origin`, which may lie outside, and leaves the rest of `output` alone.
void placeAt(const kernels::View& input, const Ints& origin, const kernels::Target& output);
/// Picks slices along an axis. The indices are in range.
Tensor slicesAt(const Tensor& input, int axis, const Ints& indices);
/// The same numbers in the widest type of their kind: Float64, Int64 or UInt64.
Tensor widened(const Tensor& tensor);

}  // namespace graphstep
