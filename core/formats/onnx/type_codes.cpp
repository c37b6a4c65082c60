#include "core/formats/onnx/type_codes.h"

#include "core/formats/onnx/types.h"

namespace graphstep {
namespace {

DType decodeOnnxType(const AttributeValue& value) {
    if (const auto* spelled = std::get_if<std::string>(&value)) {
        std::string name = *spelled;
        for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
        if (const auto dtype = dtypeNamed(name == "float" ? "float32" : name == "double" ? "float64" : name))
            return *dtype;
    }
    const std::int64_t code = toInteger(value);
    if (code != 0 && dtypeOfOnnx(code) == DType::Unknown) throw Error("the element type {} is not known", code);
    return dtypeOfOnnx(code);
}

}  // namespace

Codec<DType> onnxTypeCodec() {
    return {decodeOnnxType, [](const DType& dtype) {
                return AttributeValue(dtype == DType::Unknown ? std::int64_t{0} : onnxCodeOf(dtype));
            }};
}

}  // namespace graphstep
