#pragma once

#include "core/formats/binding.h"

namespace graphstep {

const Dialect& tfliteDialect();

}  // namespace graphstep
