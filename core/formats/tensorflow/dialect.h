#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep {

const Dialect& tensorflowDialect();

namespace tensorflow {

/// The attribute that states the element type at one of this dialect's input ports. Empty if there is none.
std::string_view typeAttributeOf(const PortSpec& port);

// A row names an input port and then its type: "perm:Tperm" for an attribute, "size:int32" for a fixed type, and
// "handle:" for neither. A port without a colon has the attribute T. Output ports have TensorFlow's own names where
// there are several, since a function's nodes refer to them by name.
void bindControl(Dialect& dialect);
void bindLayers(Dialect& dialect);
void bindMovement(Dialect& dialect);
void bindPointwise(Dialect& dialect);
void bindSignals(Dialect& dialect);

/// Reads a quantized type as the integers that hold it.
Codec<DType> typeCodec();
/// For Row::when: the attribute is absent or false.
std::function<bool(NodeReader&)> isOff(const char* attribute);

}  // namespace tensorflow

}  // namespace graphstep
