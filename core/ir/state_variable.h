#pragma once

#include "core/ir/graph.h"

namespace graphstep {

/// The attribute that marks a weight which a stateful layer overwrites in each call, as TFLite has.
constexpr const char* stateVariableAttribute = "is_variable";

/// Its weight is only what it holds in the first call.
inline bool isStateVariable(const Value& value) {
    return value.weight && value.source && value.source->find(stateVariableAttribute);
}

}  // namespace graphstep
