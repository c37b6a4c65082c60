#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Maps reals to levels, or back. The inputs are the data, a scale and perhaps a zero point, which are single numbers,
/// lists along `axis`, or with a `blockSize` arrays that have an element for each block along it.
struct Quantize {
    static constexpr std::string_view family = "Quantize";
    static constexpr Category category = Category::Quantization;

    bool inverse = false;  ///< From levels to reals.
    Axis axis{1};
    std::int64_t blockSize = 0;
    /// Unknown is the scale's type for reals, and the zero point's (or else uint8) for levels.
    DType resultType = DType::Unknown;
    /// The type in which the data is divided by the scale. Unknown is the scale's.
    DType precision = DType::Unknown;
    bool saturate = true;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Quantize&) const = default;
};

/// Quantizes to uint8 over the data's own range. Gives the levels, the scale and the zero point.
struct DynamicQuantize {
    static constexpr std::string_view family = "DynamicQuantize";
    static constexpr Category category = Category::Quantization;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const DynamicQuantize&) const = default;
};

/// Dequantizes its operands, applies another operator and quantizes the result. The inputs are `plainInputs` that are
/// passed as they are, the result's scale and zero point, then levels, scale and zero point for each operand.
struct OnLevels {
    static constexpr std::string_view family = "OnLevels";
    static constexpr Category category = Category::Quantization;

    OperatorPtr inner;
    int plainInputs = 0;

    void infer(Inference& facts) const;
    Layout writtenLayout(const PortFacts& ports) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const OnLevels& other) const;
};

}  // namespace graphstep
