#pragma once

#include "core/ir/axis.h"
#include "core/ops/operand.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Packs small unsigned codes into words along one axis, or unpacks `count` of them. Each group of codes is a number
/// in base `radix`, lowest digit first, and the numbers follow each other bit by bit, lowest bit first.
struct PackCodes {
    static constexpr std::string_view family = "PackCodes";
    static constexpr Category category = Category::Quantization;

    bool unpacks = false;
    Operand count;
    Axis axis{-1};
    std::int64_t radix = 2;
    std::int64_t groupSize = 1;
    /// When packing.
    DType wordType = DType::UInt8;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const PackCodes&) const = default;
};

/// Decodes a list of bytes that holds blocks of quantized values with their scales, as GGUF files have them.
struct DecodeBlocks {
    static constexpr std::string_view family = "DecodeBlocks";
    static constexpr Category category = Category::Quantization;

    /// Such as "gguf:q4_0".
    std::string format;
    Ints shape;
    DType dtype = DType::Float32;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts&) const { return format; }
    bool operator==(const DecodeBlocks&) const = default;
};

/// How many parameters each element of a data input holds: 2 for 4-bit weights in bytes, and usually 1.
int parametersPerElement(const Operator& op, int input, DType stored);

}  // namespace graphstep
