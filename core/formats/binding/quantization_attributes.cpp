#include "core/formats/binding/quantization_attributes.h"

#include <charconv>

namespace graphstep {

std::optional<QuantizationAttribute> quantizationAttribute(std::string_view name) {
    QuantizationAttribute attribute{.isInput = name.starts_with("input")};
    if (!attribute.isInput && !name.starts_with("output")) return std::nullopt;
    name.remove_prefix(attribute.isInput ? 5 : 6);
    const auto [end, failure] = std::from_chars(name.data(), name.data() + name.size(), attribute.position);
    name.remove_prefix(end - name.data());
    if (failure != std::errc() ||
        (name != ".scale" && name != ".zero_point" && name != ".axis" && name != ".quantization_details"))
        return std::nullopt;
    attribute.field = name.substr(1);
    return attribute;
}

}  // namespace graphstep
