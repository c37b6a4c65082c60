#pragma once

#include "core/ir/graph.h"

namespace graphstep {

/// The attribute that marks a weight which a stateful layer overwrites in each call, as TFLite has.
constexpr const char* stateVariableAttribute = "is_variable";

/// The attribute with the name that a signature has for an input or an output.
constexpr const char* signatureNameAttribute = "signature_name";

/// Its weight is only what it holds in the first call.
inline bool isStateVariable(const Value& value) {
    return value.weight && value.source && value.source->find(stateVariableAttribute);
}

}  // namespace graphstep
