#pragma once

#include "core/kernels/indexing.h"
#include "core/ops/composite.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/pooling.h"

// Parts that the lowerings of several PyTorch operators share.

namespace graphstep::pytorch {

/// `x` with the slices at the list `places` of one axis replaced by those of `slices`, or merged with them.
Term withSlices(const Term& x, int axis, const Term& places, const Term& slices,
                kernels::Merge merge = kernels::Merge::Replace);

/// An attribute by name, or null.
using AttributeSource = std::function<const AttributeValue*(std::string_view)>;
AttributeSource attributesOf(const CompositeCall& call);
/// Reads `stride`, `padding`, `dilation` and `groups`. `axes` is 0 if only the lists tell it.
void readConvolution(const AttributeSource& attributes, int axes, Convolution& op);
/// Reads `kernel_size`, `stride`, `padding`, `dilation` and `ceil_mode`, and for an average `count_include_pad`.
void readPooling(const AttributeSource& attributes, int axes, Pooling& op);

/// Whether all along an axis, which is kept, is -inf. It takes no max, which some runtimes start at the lowest float.
Term isFullyMasked(const Term& x, std::int64_t axis);

/// Whether each position of an axis (rows) lies in each of `windows` evenly spread windows (columns).
Term adaptiveWindows(const Term& size, const Term& windows);

}  // namespace graphstep::pytorch
