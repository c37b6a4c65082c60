#pragma once

// What the families of network layers share.

#include "core/ops/activation.h"
#include "core/ops/rules.h"

#include <functional>

namespace graphstep {

/// The same elements in another layout, blocks included. Throws Error as LayoutChange::apply does.
Tensor relaid(const Tensor& tensor, const LayoutChange& change);
/// Axis i of the result is axis order[i].
Tensor transposed(const Tensor& tensor, const std::vector<int>& order);
/// With extents (outer, extent, inner), where the middle one joins the axes [first, end).
Tensor asLines(const Tensor& tensor, int first, int end);
/// One entry of the first axis, valid while the tensor is.
kernels::View itemOf(const Tensor& tensor, std::int64_t index);

/// Float32 if that holds every value of the type, and otherwise Float64.
DType realTypeFor(DType dtype);
/// The type in which a matrix product is made: that, or Int64 for integers.
DType productTypeFor(DType dtype);
/// Converted, or no tensor if there is none.
Tensor castIfPresent(const Tensor& tensor, DType dtype);
/// Where to compute an output: the output's own memory if it has this type.
Tensor workspaceFor(Execution& io, DType dtype, Extents extents, int output = 0);
/// Sets an output, if it is wanted, giving the tensor the output's type and extents.
void deliver(Execution& io, const Tensor& result, int output = 0);
/// What `derive` makes of an input, kept between runs if the input is a constant.
Tensor derivedFrom(const Execution& io, int input, const std::function<Tensor()>& derive);

/// Checks that an operand can be broadcast to these dims without widening them.
void requireBroadcastsTo(Inference& facts, const Port& operand, const Sizes& dims);
/// `whole / parts`, with the check that it divides. Throws Error unless `parts` is positive.
Size exactShare(Inference& facts, const Size& whole, const Size& parts, std::string_view reason);

}  // namespace graphstep
