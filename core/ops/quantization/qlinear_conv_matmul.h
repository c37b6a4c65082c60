#pragma once

#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"

// Products of quantized values, summed exactly. The inputs are the two operands and a bias, then a scale and a zero
// point for each operand and for the result; all but the operands may be absent. The result is quantized if it has a
// scale, otherwise reals if the operands have scales, and otherwise the int32 sums. An integer bias is added to the
// sums.

namespace graphstep {

struct QuantizedConvolution : Convolution {
    static constexpr std::string_view family = "QuantizedConvolution";

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const QuantizedConvolution&) const = default;
};

struct QuantizedMatMul : MatMul {
    static constexpr std::string_view family = "QuantizedMatMul";

    /// The left operand is real, and is first quantized over its own range.
    bool quantizesLeft = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const QuantizedMatMul&) const = default;
};

/// Real data times weights of a few bits each, packed as (units, blocks, bytes) with the low bits first. Inputs: data,
/// weights, a scale for each block, and optionally a zero point for each block (packed too, unless real), each
/// feature's block, and a bias.
struct PackedMatMul {
    static constexpr std::string_view family = "PackedMatMul";
    static constexpr Category category = Category::Layer;

    std::int64_t features = 0;
    std::int64_t units = 0;
    int bits = 4;
    int blockSize = 0;

    /// The weights as float32, units by features, from inputs that the shape rule has accepted.
    Tensor unpacked(const Tensor& codes, const Tensor& scales, const Tensor& zeroPoints) const;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const PackedMatMul&) const = default;
};

}  // namespace graphstep
