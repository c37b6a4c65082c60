#include "core/formats/tflite/port_notes.h"

#include "core/ir/error.h"
#include <set>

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

bool takesTypeFromOutput(const std::string& type) {
    static const std::set<std::string> types{"BITCAST",        "CAST",     "DEQUANTIZE",
                                             "MULTINOMIAL",    "QUANTIZE", "RANDOM_STANDARD_NORMAL",
                                             "RANDOM_UNIFORM", "TOPK_V2"};
    return types.contains(type);
}

QuantizationPtr notedQuantization(const Source& source, const std::string& prefix) {
    const AttributeValue* scale = source.find(prefix + "scale");
    if (!scale) return nullptr;
    const AttributeValue* zeroPoint = source.find(prefix + "zero_point");
    const AttributeValue* axis = source.find(prefix + "axis");
    return makeQuantization(toTensor(*scale).reals(), zeroPoint ? toTensor(*zeroPoint).integers() : Ints(),
                            Axis(axis ? toInteger(*axis) : 0));
}

void noteQuantization(const Quantization& quantization, Source& source, const std::string& prefix) {
    const bool perAxis = quantization.scale.count() > 1;
    const Ints zeroPoints = quantization.zeroPoint.integers();
    source.set(prefix + "scale",
               perAxis ? quantization.scale.reals() : AttributeValue(toReal(scaleText(quantization))));
    source.set(prefix + "zero_point", zeroPoints.size() > 1 ? zeroPoints : AttributeValue(zeroPoints[0]));
    if (perAxis) source.set(prefix + "axis", quantization.axis.value());
}

DType notedType(const Source& source, const std::string& prefix) {
    const AttributeValue* value = source.find(prefix + "dtype");
    if (!value) return DType::Unknown;
    if (const auto dtype = dtypeNamed(textOf(*value))) return *dtype;
    throw Error("the attribute '{}dtype': expected an element type, not '{}'", prefix, textOf(*value));
}

}  // namespace graphstep::tflite
