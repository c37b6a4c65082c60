#pragma once

#include "core/ir/quantization.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Quantizes or dequantizes. The inputs are the data, a scale and perhaps a zero point, which are single numbers,
/// lists along `axis`, or with a `blockSize` arrays that have an element for each block along it.
struct Quantize {
    static constexpr std::string_view family = "Quantize";
    static constexpr Category category = Category::Quantization;

    bool inverse = false;  ///< Dequantizes.
    Axis axis{1};
    std::int64_t blockSize = 0;
    /// Unknown is the scale's type for reals, and the zero point's (or else uint8) for quantized values.
    DType resultType = DType::Unknown;
    /// The type in which the data is divided by the scale. Unknown is the scale's.
    DType precision = DType::Unknown;
    bool saturate = true;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Quantize&) const = default;
};

/// Quantizes to uint8 over the data's own range. Gives the values, the scale and the zero point.
struct DynamicQuantize {
    static constexpr std::string_view family = "DynamicQuantize";
    static constexpr Category category = Category::Quantization;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const DynamicQuantize&) const = default;
};

/// As float32. Throws Error.
Tensor dequantizedValues(const Tensor& quantized, const Quantization& quantization);
/// The nearest values of a type, with ties to even. Throws Error.
Tensor quantizedValues(const Tensor& reals, const Quantization& quantization, DType dtype);

}  // namespace graphstep
