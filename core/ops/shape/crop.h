#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Cuts a window of a given size out of input 0. Without `size`, input 1's sizes on the same axes give it.
struct Crop {
    static constexpr std::string_view family = "Crop";
    static constexpr Category category = Category::Shape;

    /// An entry for each of `axes`.
    Operand size;
    /// Empty means all.
    Ints axes;
    /// Where the window begins on each of `axes`. Empty means at 0.
    Ints offsets;
    bool centred = false;
    /// A centred window may be larger than the input, and is then filled with zeros.
    bool pads = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const Crop&) const = default;
};

}  // namespace graphstep
