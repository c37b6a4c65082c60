#pragma once

#include "core/formats/io/wire.h"
#include "core/ir/attribute.h"
#include "core/ir/fact.h"

// An attribute's value says which kind it is, so that it can be edited and can pass through .graph.json. An element
// type that we have no name for is text such as "DT_QUINT8", and so is each one in a list. A shape is text such as
// "shape(?, 224, 3)", or "shape(...)" if its rank is unknown.

namespace graphstep::tensorflow {

AttributeValue typeOfCode(std::int64_t code);
/// Nothing if the value is no type that TensorFlow has.
std::optional<std::int64_t> codeOfType(const AttributeValue& type);
/// How the elements are stored, which for a quantized type is as integers. Unknown for a handle or no value.
DType elementType(const AttributeValue* type);

std::optional<Shape> readShape(std::string_view record);
wire::Message shapeMessage(const std::optional<Shape>& shape);
/// A symbolic size is written as an unknown one.
std::string textOfShape(const std::optional<Shape>& shape);
bool isShapeText(std::string_view text);
/// No value is a shape of unknown rank. Throws Error if the value is no shape.
std::optional<Shape> shapeIn(const AttributeValue* value);

/// Null if the elements are handles. Throws Error if the shape is impossible.
WeightPtr readTensor(const SharedBytes& record);
wire::Message tensorMessage(const Tensor& tensor, std::int64_t typeCode);

/// std::monostate for a function, and for what only the record can hold.
AttributeValue readValue(const SharedBytes& record);
/// For all but tensors and graphs. Throws Error for what TensorFlow cannot spell.
wire::Message valueMessage(const AttributeValue& value);

}  // namespace graphstep::tensorflow
