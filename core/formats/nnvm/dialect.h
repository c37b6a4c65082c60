#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep {

const Dialect& nnvmDialect();

/// The rows, a function for each file.
void bindNnvmLayers(Dialect& nnvm);
void bindNnvmTensors(Dialect& nnvm);

}  // namespace graphstep
