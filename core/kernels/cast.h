#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

bool canCast(DType from, DType to);
/// Converts each element. Floats are truncated toward zero, and anything but zero is true.
void cast(const View& input, const Target& output);

}  // namespace graphstep::kernels
