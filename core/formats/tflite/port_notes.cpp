#include "core/formats/tflite/port_notes.h"

#include "core/ir/error.h"

namespace graphstep::tflite {

std::string inputPrefix(std::size_t position) {
    return fmt::format("input{}.", position);
}

std::string outputPrefix(std::size_t position) {
    return fmt::format("output{}.", position);
}

std::string intermediatePrefix(std::size_t position) {
    return fmt::format("intermediate{}.", position);
}

bool isPortNote(std::string_view attribute) {
    const std::size_t digits = attribute.find_first_of("0123456789");
    const std::size_t dot = attribute.find_first_not_of("0123456789", digits);
    const std::string_view side = attribute.substr(0, digits);
    return dot != std::string_view::npos && attribute[dot] == '.' &&
           (side == "input" || side == "output" || side == "intermediate");
}

std::optional<Quantization> notedQuantization(const Source& source, const std::string& prefix) {
    const AttributeValue* scale = source.find(prefix + "scale");
    if (!scale) return std::nullopt;
    const auto asList = [](const AttributeValue& value, DType dtype) {
        const Tensor tensor = toTensor(value).cast(dtype);
        return tensor.reshaped({tensor.count()});
    };
    const AttributeValue* zeroPoint = source.find(prefix + "zero_point");
    const AttributeValue* axis = source.find(prefix + "axis");
    Quantization noted{.scale = asList(*scale, DType::Float32),
                       .zeroPoint = asList(zeroPoint ? *zeroPoint : AttributeValue(std::int64_t{0}), DType::Int64),
                       .axis = Axis(axis ? toInteger(*axis) : 0)};
    const std::int64_t count = noted.scale.count();
    if (count == 0 || (noted.zeroPoint.count() != 1 && noted.zeroPoint.count() != count))
        throw Error("'{0}scale' has {1} entries, but '{0}zero_point' has {2}", prefix, count, noted.zeroPoint.count());
    if (count == 1) noted.axis = Axis();
    return noted;
}

std::optional<Quantization> notedQuantization(const Node& node, ValueId value) {
    if (node.source->dialect != "tflite") return std::nullopt;
    if (const auto found = std::ranges::find(node.outputs, value); found != node.outputs.end())
        return notedQuantization(*node.source, outputPrefix(found - node.outputs.begin()));
    const auto found = std::ranges::find(node.inputs, value);
    if (found == node.inputs.end()) return std::nullopt;
    return notedQuantization(*node.source, inputPrefix(found - node.inputs.begin()));
}

DType notedType(const Source& source, const std::string& prefix) {
    const AttributeValue* value = source.find(prefix + "dtype");
    if (!value) return DType::Unknown;
    if (const auto dtype = dtypeNamed(textOf(*value))) return *dtype;
    throw Error("the attribute '{}dtype': expected an element type, not '{}'", prefix, textOf(*value));
}

}  // namespace graphstep::tflite
