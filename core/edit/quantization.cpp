#include "core/edit/quantization.h"

#include "core/edit/draft.h"
#include "core/edit/edit.h"
#include "core/formats/binding/binding.h"
#include "core/formats/binding/quantization_attributes.h"
#include "core/formats/dialects.h"
#include "core/ir/quantization.h"

#include <cmath>

namespace graphstep {
namespace {

/// No shape depends on a scale, so the stored ones stay.
Model finishedWithQuantization(ModelDraft& draft, ValueId id, QuantizationPtr quantization) {
    draft.value(id).quantization = std::move(quantization);
    std::vector<NodeId> nodes = draft.readersOf(id);
    if (const NodeId producer = draft.value(id).producer) nodes.push_back(producer);
    for (const NodeId each : nodes) {
        Node& node = draft.graph.node(each);
        Meaning meaning = meaningOf(draft.graph, node, draft.model.rules.get());
        // A node that was bound with C++ rules, which the model does not carry, keeps its meaning.
        if (meaning.status != Meaning::Status::Unknown) node.meaning = std::move(meaning);
    }
    return draft.finish();
}

Reals scalesTypedIn(const std::string& text, std::size_t count) {
    Reals scales = toReals(text);
    if (scales.size() != 1 && scales.size() != count)
        throw Error("expected {} scale{}, not {}", count, count == 1 ? "" : "s", scales.size());
    for (const double scale : scales)
        if (const auto single = static_cast<float>(scale); !std::isfinite(single) || single <= 0)
            throw Error("a scale must be a positive float32, not {}", scale);
    scales.resize(count, scales.front());
    return scales;
}

Ints zeroPointsTypedIn(const std::string& text, std::size_t count, DType dtype) {
    Ints zeroPoints = toIntegers(text);
    if (zeroPoints.size() != 1 && zeroPoints.size() != count)
        throw Error("expected {} zero point{}, not {}", count, count == 1 ? "" : "s", zeroPoints.size());
    if (!isInteger(dtype) || bitSize(dtype) > 32) return zeroPoints;
    const std::int64_t values = std::int64_t{1} << bitSize(dtype);
    const std::int64_t min = isSigned(dtype) ? -values / 2 : 0;
    for (const std::int64_t zeroPoint : zeroPoints)
        if (zeroPoint < min || zeroPoint >= min + values)
            throw Error("the zero point {} does not fit {}", zeroPoint, nameOf(dtype));
    return zeroPoints;
}

}  // namespace

Model withQuantization(const Model& model, ValueId value, const std::string& scale, const std::string& zeroPoint) {
    ModelDraft draft(model);
    const Value& tensor = draft.value(value);
    if (!tensor.quantization) throw Error("'{}' has no scale of its own", tensor.name);
    const Quantization& old = *tensor.quantization;
    const DType dtype = tensor.weight ? tensor.weight->dtype : tensor.stored.dtype;
    const auto count = static_cast<std::size_t>(old.scale.count());
    QuantizationPtr edited;
    try {
        edited = makeQuantization(
            scale.empty() ? old.scale.reals() : scalesTypedIn(scale, count),
            zeroPoint.empty() ? old.zeroPoint.integers() : zeroPointsTypedIn(zeroPoint, count, dtype), old.axis);
    } catch (const Error& error) {
        throw Error("{}: {}", tensor.name, error.what());
    }
    return finishedWithQuantization(draft, value, std::move(edited));
}

std::optional<Model> withQuantizationAttribute(const Model& model, NodeId node, const std::string& name,
                                               const std::string& text) {
    const std::optional<QuantizationAttribute> attribute = quantizationAttribute(name);
    if (!attribute) return std::nullopt;
    ModelDraft draft(model);
    const Node& edited = draft.node(node);
    const Dialect* dialect = dialectNamed(edited.source->dialect);
    if (!dialect || !dialect->quantizesValues) return std::nullopt;
    const std::vector<ValueId>& ports = attribute->isInput ? edited.inputs : edited.outputs;
    const ValueId value = attribute->position < ports.size() ? ports[attribute->position] : ValueId();
    if (!value) throw Error("{} has no tensor at the port of '{}'", edited.label(), name);

    // As in the release, a value that cannot run is taken, and empty text removes the attribute.
    const QuantizationPtr old = draft.value(value).quantization;
    Reals scales = old ? old->scale.reals() : Reals();
    Ints zeroPoints = old ? old->zeroPoint.integers() : Ints();
    Axis axis = old ? old->axis : Axis();
    if (attribute->field == "scale")
        scales = toReals(text);
    else if (!old)
        throw Error("'{}' has no scale", draft.value(value).name);
    else if (attribute->field == "zero_point")
        zeroPoints = toIntegers(text);
    else if (attribute->field == "axis")
        axis = Axis(toTexts(text).empty() ? 0 : toInteger(text));
    else
        throw Error("the scheme by which '{}' is quantized cannot be edited", draft.value(value).name);
    return finishedWithQuantization(draft, value, makeQuantization(scales, std::move(zeroPoints), axis));
}

}  // namespace graphstep
