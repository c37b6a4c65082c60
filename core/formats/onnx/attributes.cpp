#include "core/formats/onnx/attributes.h"

#include "core/formats/onnx/types.h"
#include "core/ir/error.h"

#include <cmath>

namespace graphstep::onnx {
namespace {

struct NamesOfKind {
    AttributeKind kind;
    std::string_view names;  ///< Each between spaces.
};

/// Across the standard operator sets, a name nearly always has one kind. Integers and text need no list.
constexpr NamesOfKind standardAttributeNames[] = {
    {AttributeKind::Float,
     " alpha beta bias clip cubic_coeff_a default_float epsilon extrapolation_value gamma height_scale high lambd low "
     "mask_filter_value max mean min momentum ratio replaced_value_float scale seed softcap spatial_scale threshold "
     "value_float width_scale "},
    {AttributeKind::Floats,
     " activation_alpha activation_beta activation_params base_values class_weights coefficients imputed_value_floats "
     "intercepts kernel_params keys_floats nodes_hitrates nodes_values offset prob_a prob_b rho scales support_vectors "
     "target_weights value_floats values_floats weights "},
    {AttributeKind::Ints,
     " axes dilations directions ends kernel_shape output_padding output_shape paddings pads perm pooled_shape "
     "scan_input_axes scan_input_directions scan_output_axes scan_output_directions shape split starts strides "
     "value_ints "},
    {AttributeKind::Strings, " activations stopwords value_strings "},
    {AttributeKind::Tensor, " value "},
    {AttributeKind::Int, " axis dtype group hidden_size keepdims output_dtype to value_int "},
};

std::optional<AttributeKind> standardKind(const Source& source, const std::string& name) {
    using enum AttributeKind;
    if (!source.domain.empty() && source.domain != "ai.onnx.ml" && source.domain != "com.microsoft") return {};
    if (name == "seed" && source.type.ends_with("Dropout")) return Int;
    if (name == "scale" && source.type == "Scaler") return Floats;
    if (name == "value" && source.type == "Pad") return Float;
    if (name == "p") return source.version == 1 && source.type.ends_with("Pool") ? Float : Int;
    if (name == "to" && source.version > 0 && source.version < 6) return String;
    if (name.starts_with("activation_") && name != "activation_params" && source.domain == "com.microsoft") return {};
    for (const auto& [kind, names] : standardAttributeNames)
        if (names.find(" " + name + " ") != names.npos) return kind;
    return {};
}

AttributeKind taggedKind(std::string_view record) {
    return static_cast<AttributeKind>(wire::integerAt(record, attribute_field::Kind) & 0xff);
}

AttributeKind naturalKind(const AttributeValue& value) {
    using enum AttributeKind;
    constexpr AttributeKind byAlternative[] = {Undefined, Int,     Int, Float,  String, Ints,
                                               Floats,    Strings, Int, Tensor, Graph};
    static_assert(std::size(byAlternative) == std::variant_size_v<AttributeValue>);
    return byAlternative[value.index()];
}

std::int64_t integerOrTypeCode(const AttributeValue& value) {
    if (const auto* dtype = std::get_if<DType>(&value)) return onnxCodeOf(*dtype);
    const auto* text = std::get_if<std::string>(&value);
    const auto named = text ? dtypeNamed(*text) : std::nullopt;
    return named ? onnxCodeOf(*named) : toInteger(value);
}

}  // namespace

AttributeKind kindOf(const Source& source, const Attribute& attribute) {
    using enum AttributeKind;
    const AttributeKind natural = naturalKind(attribute.value);
    if (!attribute.record.bytes.empty()) {
        const AttributeKind tagged = taggedKind(attribute.record.text());
        return tagged == Undefined ? natural : tagged;
    }
    if (natural == Undefined || natural == Graph) return natural;
    if (natural == Tensor && attribute.name == "sparse_value") return Tensor;
    for (const wire::Field& field : wire::Fields(source.record.text()))
        if (field.number == node_field::Attribute &&
            wire::bytesAt(field.bytes(), attribute_field::Name) == attribute.name)
            if (const AttributeKind before = taggedKind(field.bytes()); before != Undefined && before <= Strings)
                return before;
    if (natural == Tensor && source.domain == "ai.onnx.ml") return Tensor;
    if (const auto kind = standardKind(source, attribute.name)) return *kind;
    // Every float of the default domain is listed, so this is a whole number that was typed as `2.0`.
    const auto* real = std::get_if<double>(&attribute.value);
    return real && source.domain.empty() && *real == std::floor(*real) ? Int : natural;
}

wire::Message plainAttribute(std::string_view name, const AttributeValue& value, AttributeKind kind) {
    wire::Message message;
    message.bytes(attribute_field::Name, name);
    switch (kind) {
    case AttributeKind::Float: message.real(attribute_field::Float, static_cast<float>(toReal(value))); break;
    case AttributeKind::Int: message.integer(attribute_field::Int, integerOrTypeCode(value)); break;
    case AttributeKind::String: message.bytes(attribute_field::String, textOf(value)); break;
    case AttributeKind::Floats:
        for (const double item : toReals(value)) message.real(attribute_field::Floats, static_cast<float>(item));
        break;
    case AttributeKind::Ints:
        for (const std::int64_t item : toIntegers(value)) message.integer(attribute_field::Ints, item);
        break;
    case AttributeKind::Strings:
        for (const std::string& item : toTexts(value)) message.bytes(attribute_field::Strings, item);
        break;
    default: throw Error("ONNX cannot hold '{}' there", textOf(value));
    }
    return message.integer(attribute_field::Kind, static_cast<int>(kind));
}

}  // namespace graphstep::onnx
