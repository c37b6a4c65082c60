#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Deals the positions within each block of the axes after the first out to batch items of their own, or the reverse.
/// A convolution between the two is a dilated one.
struct BatchSpace {
    static constexpr std::string_view family = "BatchSpace";
    static constexpr Category category = Category::Shape;

    enum class Direction { ToBatch, ToSpace };

    Direction direction = Direction::ToBatch;
    /// The block's size along axis 1, 2…
    Operand block;
    /// Before and after for each of those axes: zeros added on the way to the batch, or elements cut on the way back.
    Operand margins;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const BatchSpace&) const = default;
};

}  // namespace graphstep
