#include "core/ir/input_default.h"

#include "core/ir/error.h"

namespace graphstep {
namespace {

/// A list of dims, or `true` if the rank is open.
constexpr const char* defaultedInputAttribute = "input";

Dim declaredDim(const std::string& text) {
    try {
        return text == "?" ? Dim() : Dim::parse(text);
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

std::shared_ptr<const Source> markedAsInputDefault(Source variable, const std::optional<Shape>& declared) {
    Strings dims;
    for (const Dim& dim : declared.value_or(Shape())) dims.push_back(dim.text());
    variable.set(defaultedInputAttribute, declared ? AttributeValue(dims) : AttributeValue(true));
    return std::make_shared<const Source>(std::move(variable));
}

bool isInputDefault(const Value& value) {
    return value.kind == Value::Kind::Weight && value.weight && value.source && value.source->dialect == "onnx" &&
           value.source->find(defaultedInputAttribute);
}

std::optional<Shape> shapeOfDefaultedInput(const Value& value) {
    const AttributeValue& mark = *value.source->find(defaultedInputAttribute);
    if (std::holds_alternative<bool>(mark)) return std::nullopt;
    Shape declared;
    if (const auto* dims = std::get_if<Strings>(&mark))
        std::ranges::transform(*dims, std::back_inserter(declared), declaredDim);
    const Extents& extents = value.weight->extents;
    const auto fits = [](const Dim& dim, std::int64_t extent) { return dim.constant().value_or(extent) == extent; };
    return std::ranges::equal(declared, extents, fits) ? declared : Shape(extents.begin(), extents.end());
}

}  // namespace graphstep
