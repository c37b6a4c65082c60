#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep::tflite {

/// Makes each row leave out the versions of its operator that are newer than the one it was compared with.
void limitToKnownVersions(Dialect& tflite);

/// The first version of a new node's operator that does what the node asks. `inputs` has a fact for each port.
int firstVersionFor(const Source& source, const std::vector<Fact>& inputs, const Fact& result, bool hasScalesAlongAxis);

}  // namespace graphstep::tflite
