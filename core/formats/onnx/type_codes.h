#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep {

/// For an attribute that holds an element type's number, or in the first opsets its name.
Codec<DType> onnxTypeCodec();

}  // namespace graphstep
