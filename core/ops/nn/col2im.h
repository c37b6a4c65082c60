#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Adds sliding blocks back into the image that they cover: N×(C·block)×blocks becomes N×C×image.
struct Col2Im {
    static constexpr std::string_view family = "Col2Im";
    static constexpr Category category = Category::Shape;

    Operand image;
    Operand block;
    /// Empty lists mean 1, 1 and 0.
    Ints strides;
    Ints dilations;
    /// Before each axis, then after each.
    Ints pads;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Col2Im&) const = default;
};

}  // namespace graphstep
