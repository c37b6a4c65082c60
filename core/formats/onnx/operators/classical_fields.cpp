#include "core/formats/onnx/operators/classical_fields.h"

namespace graphstep {

Tensor listedTensor(const AttributeValue* list) {
    if (!list) return {};
    if (const auto* texts = std::get_if<Strings>(list)) return Tensor::ofStrings({std::ssize(*texts)}, *texts);
    if (const auto* text = std::get_if<std::string>(list)) return Tensor::ofStrings({1}, {*text});
    const auto* stored = std::get_if<WeightPtr>(list);
    const Tensor numbers = stored ? (*stored)->load() : toTensor(*list);
    return (!stored && isFloat(numbers.dtype()) ? numbers.cast(DType::Float32) : numbers).reshaped({numbers.count()});
}

Codec<ScoreTransform> scoreTransforms() {
    using enum ScoreTransform;
    return names<ScoreTransform>({{"NONE", None},
                                  {"SOFTMAX", Softmax},
                                  {"LOGISTIC", Logistic},
                                  {"SOFTMAX_ZERO", SoftmaxOfNonzero},
                                  {"PROBIT", Probit},
                                  {"0", None},
                                  {"1", Softmax},
                                  {"2", Logistic},
                                  {"3", SoftmaxOfNonzero},
                                  {"4", Probit}});
}

}  // namespace graphstep
