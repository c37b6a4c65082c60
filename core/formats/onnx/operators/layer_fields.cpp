#include "core/formats/onnx/operators/layer_fields.h"

#include <cmath>

namespace graphstep {

Codec<bool> nonZero() {
    return {[](const AttributeValue& value) { return toInteger(value) != 0; }, plainCodec<bool>().encode};
}

std::function<bool(NodeReader&)> isZeroOrAbsent(std::string_view attribute) {
    return [attribute](NodeReader& reader) {
        const AttributeValue* value = reader.attribute(attribute);
        return !value || toInteger(*value) == 0;
    };
}

kernels::Activation onnxActivation(const std::string& name, const std::function<double(int, double)>& parameter) {
    struct Form {
        const char* name;
        kernels::UnaryFunction function;
        Reals defaults;
    };
    using enum kernels::UnaryFunction;
    static const std::vector<Form> forms{{"Relu", Relu},
                                         {"Tanh", Tanh},
                                         {"Sigmoid", Sigmoid},
                                         {"Softsign", Softsign},
                                         {"Softplus", Softplus},
                                         {"HardSwish", HardSwish},
                                         {"LeakyRelu", LeakyRelu, {0.01}},
                                         {"ThresholdedRelu", ThresholdedRelu, {1}},
                                         {"Elu", Elu, {1}},
                                         {"Selu", Selu, {1.67326319217681884765625, 1.05070102214813232421875}},
                                         {"Affine", Affine, {1, 0}},
                                         {"ScaledTanh", ScaledTanh, {1, 1}},
                                         {"HardSigmoid", HardSigmoid, {0.2, 0.5}},
                                         {"Clip", Clip, {-HUGE_VAL, HUGE_VAL}}};
    std::vector<std::string> spellings(forms.size());
    std::ranges::transform(forms, spellings.begin(), &Form::name);
    const Form& form = forms[detail::indexOfName(spellings, name)];
    kernels::Activation activation{form.function};
    if (!form.defaults.empty()) activation.alpha = parameter(0, form.defaults[0]);
    if (form.defaults.size() > 1) activation.beta = parameter(1, form.defaults[1]);
    return activation;
}

void understandOnly(NodeReader& reader, std::string_view name, std::initializer_list<std::string_view> harmless) {
    for (const Attribute& attribute : reader.node().source->attributes)
        if (attribute.name == name && std::ranges::count(harmless, textOf(attribute.value)) > 0) reader.attribute(name);
}

Reals realsAt(NodeReader& reader, std::string_view attribute) {
    const AttributeValue* value = reader.attribute(attribute);
    return value ? toReals(*value) : Reals();
}

}  // namespace graphstep
