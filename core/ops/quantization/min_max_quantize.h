#pragma once

#include "core/ops/operator.h"

namespace graphstep {

// Quantization that is described by the lowest and highest real, and not by a scale and a zero point.

/// Rounds reals to the nearest of 2^bits values, over a range that is shifted until 0 is one of them. The bounds are
/// single numbers, or lists along the last axis.
struct FakeQuantize {
    static constexpr std::string_view family = "FakeQuantize";
    static constexpr Category category = Category::Quantization;

    Operand min;
    Operand max;
    int bits = 8;
    /// Leaves out the lowest quantized value.
    bool narrow = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const FakeQuantize&) const = default;
};

/// Dequantizes. Inputs 1 and 2 are the bounds: single numbers, or lists along `axis`.
struct RangeDequantize {
    static constexpr std::string_view family = "RangeDequantize";
    static constexpr Category category = Category::Quantization;

    enum class Mapping {
        Ends,         ///< The ends of the quantized range stand for the bounds.
        ShiftedEnds,  ///< The same, with the lower bound rounded to a whole number of steps.
        Symmetric,    ///< 0 stands for 0, and the quantized range reaches both bounds.
    };

    Mapping mapping = Mapping::Ends;
    /// A Symmetric mapping leaves out the lowest quantized value.
    bool narrow = false;
    std::optional<Axis> axis;
    DType resultType = DType::Float32;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const RangeDequantize&) const = default;
};

}  // namespace graphstep
