#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep::tflite {

/// Makes each row leave out the versions of its operator that are newer than the one it was compared with.
void limitToKnownVersions(Dialect& tflite);

}  // namespace graphstep::tflite
