#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Triangular filters from a one-sided spectrum to the mel scale. The inputs are the number of filters, the length of
/// the transform, the sample rate, and the lowest and highest frequency.
struct MelWeightMatrix {
    static constexpr std::string_view family = "MelWeightMatrix";
    static constexpr Category category = Category::Constant;

    DType dtype = DType::Float32;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const MelWeightMatrix&) const = default;
};

}  // namespace graphstep
