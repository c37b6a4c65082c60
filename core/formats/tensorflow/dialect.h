#pragma once

#include "core/formats/binding.h"

namespace graphstep {

const Dialect& tensorflowDialect();

}  // namespace graphstep
