#pragma once

#include "core/ir/tensor.h"

// Elements as files hold them: those narrower than a byte share one, the first in its low bits.

namespace graphstep {

std::uint64_t packedSize(DType dtype, const Extents& extents);
/// Throws Error if the number of bytes is wrong.
Tensor fromPacked(DType dtype, const Extents& extents, const SharedBytes& data);
SharedBytes packedBytes(const Tensor& tensor);

}  // namespace graphstep
