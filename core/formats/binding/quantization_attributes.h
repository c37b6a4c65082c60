#pragma once

#include "core/ir/attribute.h"

#include <optional>
#include <string_view>

namespace graphstep {

/// An attribute such as `input1.scale`, in which release 0.1.0 repeated a tensor's quantization at each of its nodes.
/// Stored graphs and edits still name them.
struct QuantizationAttribute {
    bool isInput = false;
    std::size_t position = 0;
    std::string field;  ///< scale, zero_point, axis or quantization_details.
};

/// Nothing for any other name.
std::optional<QuantizationAttribute> quantizationAttribute(std::string_view name);

}  // namespace graphstep
