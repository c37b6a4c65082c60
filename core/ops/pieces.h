#pragma once

#include "core/ir/axis.h"
#include "core/ir/fact.h"

// Cutting tensors apart and joining them, for loops and sequences, which may have very many pieces.
namespace graphstep {

/// `size` positions of an axis from `start`, which must lie inside it.
Tensor pieceOf(const Tensor& whole, int axis, std::int64_t start, std::int64_t size);
/// One position of an axis, without that axis.
Tensor pieceAt(const Tensor& whole, int axis, std::int64_t index);
/// Each throws Error if there is no piece, or if they do not fit together.
Tensor joinedPieces(std::span<const Tensor> pieces, Axis axis);
Tensor stackedPieces(std::span<const Tensor> pieces, Axis newAxis);

/// The type and shape with one axis more or less. The rank may be unknown.
Fact withAxis(const Fact& item, Axis axis, const Dim& size);
Fact withoutAxis(const Fact& whole, Axis axis);

}  // namespace graphstep
