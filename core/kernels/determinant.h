#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

/// One determinant for each square Float64 matrix on the last two axes.
void determinant(const View& matrices, const Target& output);

}  // namespace graphstep::kernels
