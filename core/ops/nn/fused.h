#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

// What a compiler or a quantizer leaves in a saved graph.

namespace graphstep {

/// Several operators that run as one. The first inputs feed `body`.
struct Fused {
    static constexpr std::string_view family = "Fused";
    static constexpr Category category = Category::Layer;

    Region body;
    /// The data is quantized. Further inputs and outputs are then the ends of their ranges.
    bool quantized = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Fused&) const = default;
};

/// A call of machine code that lies in another file. Nothing can be inferred of it.
struct Compiled {
    static constexpr std::string_view family = "Compiled";
    static constexpr Category category = Category::Other;

    std::string function;

    void infer(Inference&) const {}
    std::string summary(const PortFacts&) const { return function; }
    bool operator==(const Compiled&) const = default;
};

/// Quantizes, requantizes or dequantizes values that travel with the two ends of their range, which are the further
/// inputs and outputs.
struct MinMaxQuantize {
    static constexpr std::string_view family = "MinMaxQuantize";
    static constexpr Category category = Category::Quantization;

    DType to = DType::Unknown;

    void infer(Inference& facts) const;
    bool operator==(const MinMaxQuantize&) const = default;
};

}  // namespace graphstep
