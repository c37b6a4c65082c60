#pragma once

#include "core/formats/io/wire.h"
#include "core/formats/onnx/schema.h"
#include "core/ir/source.h"

namespace graphstep::onnx {

/// The kind that ONNX wants for an attribute, however its value was typed: `alpha: 1` is a float.
AttributeKind kindOf(const Source& source, const Attribute& attribute);

/// An attribute that holds numbers or text. Throws Error if the value is not of that kind.
wire::Message plainAttribute(std::string_view name, const AttributeValue& value, AttributeKind kind);

}  // namespace graphstep::onnx
