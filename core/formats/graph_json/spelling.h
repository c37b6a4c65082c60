#pragma once

#include "core/formats/graph_json/json.h"
#include "core/ir/fact.h"
#include "core/ir/quantization.h"
#include "core/ir/source.h"

/// How the small things in a graph are spelled, both ways.
namespace graphstep::graph_json {

DType readDType(const Json& json);
Layout readLayout(const Json& json);

/// From `dtype`, `shape` and a sequence's `items`.
Fact readFact(const Json& entry);
void addFact(Json& entry, const Fact& fact);

/// By `position`, since tools reorder an object's keys. Members without one follow, as they are written.
std::vector<std::reference_wrapper<const Json>> inOrderOfPosition(const std::vector<Json>& members);

LayoutChange readChange(const Json& json);
Json jsonOf(const LayoutChange& change);
Wrapping readWrapping(const Json& json);
Json jsonOf(const Wrapping& wrapping);
QuantizationPtr readQuantization(const Json& json);
Json jsonOf(const Quantization& quantization);
Metadata readMetadata(const Json* json);
Json jsonOf(const Metadata& metadata);

/// Anything but a tensor or a graph. With `singlePrecision`, reals are those of 32 bits.
AttributeValue readPlainValue(const Json& json, bool singlePrecision);
Json jsonOfPlain(const AttributeValue& value, bool singlePrecision);

/// The elements of a tensor, flat or nested. Without extents, the nesting gives them.
Tensor readElements(const Json& data, DType dtype, std::optional<Extents> extents);
Json jsonOfElements(const Tensor& tensor);

SharedBytes readHex(const Json& json);
Json hexOf(const SharedBytes& bytes);

}  // namespace graphstep::graph_json
