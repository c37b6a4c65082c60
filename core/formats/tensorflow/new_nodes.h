#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep::tensorflow {

/// What TensorFlow and LiteRT both refuse, although graphstep would read it. Throws Error.
void checkSharedLimits(const Operator& op, const PortFacts& ports);
/// For Dialect::checkNew.
void checkNewNode(const Operator& op, const PortFacts& ports, const Source& source);

}  // namespace graphstep::tensorflow
