#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep::tflite {

/// Which operators the runtime can run on int8 values, and with which scales.
QuantizedKernels int8Kernels();

}  // namespace graphstep::tflite
