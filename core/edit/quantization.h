#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// Makes the edit of an attribute such as `input0.scale` on the tensor at that port. Nothing for any other attribute.
std::optional<Model> withQuantizationAttribute(const Model& model, NodeId node, const std::string& name,
                                               const std::string& text);

}  // namespace graphstep
