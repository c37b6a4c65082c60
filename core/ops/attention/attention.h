#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

// Queries, keys and values are (batch, heads, steps, features) or (batch, steps, heads * features).

namespace graphstep {

/// Scaled dot-product attention. Inputs: queries, keys, values; then, optionally, a mask (true or added), earlier
/// keys, earlier values, and each sequence's number of real keys. Outputs: the result, all keys, all values, scores.
struct Attention {
    static constexpr std::string_view family = "Attention";
    static constexpr Category category = Category::Layer;

    std::optional<std::int64_t> queryHeads;
    std::optional<std::int64_t> keyHeads;
    /// Zero is one over the root of a head's features.
    double scale = 0;
    /// If positive, a soft bound on the scores.
    double cap = 0;
    bool causal = false;
    /// The scores that are output: 0 the product, 1 once capped, 2 once masked, 3 after the softmax.
    int scoreStage = 0;
    /// Graphs that change the scores before the softmax, and after it.
    Region changeScores;
    Region changeWeights;
    /// How many keys a query sees before its own position, and after it. -1 is all.
    std::int64_t leftWindow = -1;
    std::int64_t rightWindow = -1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Attention&) const = default;
};

/// Attention through a state matrix that each step updates. Inputs, with heads side by side: queries, keys, values;
/// then, optionally, the first state, the logarithm of its decay, and the rate of the delta rule. Outputs: the result,
/// the last state, and the state after each step.
struct LinearAttention {
    static constexpr std::string_view family = "LinearAttention";
    static constexpr Category category = Category::Layer;

    enum class Update : std::uint8_t { Plain, Decaying, Delta, DecayingDelta };

    std::int64_t queryHeads = 1;
    std::int64_t keyHeads = 1;
    double scale = 0;
    Update update = Update::DecayingDelta;
    /// If positive, each head of queries and keys serves several of this many heads of values.
    std::int64_t valueHeads = 0;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const LinearAttention&) const = default;
};

/// Rotates pairs of each head's features by angles that depend on the position. Inputs: data, cosines, sines and,
/// optionally, positions, which pick their rows. A scalar or a list of one position is the first step's.
struct RotaryEmbedding {
    static constexpr std::string_view family = "RotaryEmbedding";
    static constexpr Category category = Category::Arithmetic;

    /// Zero takes heads as wide as the angles call for.
    std::int64_t heads = 0;
    /// How many leading features of a head are rotated. Zero is all.
    std::int64_t rotated = 0;
    /// Whether a pair is two neighbours, and not one feature from each half.
    bool interleaved = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const RotaryEmbedding&) const = default;
};

/// A depthwise convolution of (batch, channels, steps) that looks only back. Inputs: data, weights, an optional bias
/// and, optionally, the steps before the first. Outputs: the result, and those steps for the next call.
struct CausalConvolution {
    static constexpr std::string_view family = "CausalConvolution";
    static constexpr Category category = Category::Layer;

    bool appliesSwish = false;
    std::int64_t dilation = 1;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    bool operator==(const CausalConvolution&) const = default;
};

}  // namespace graphstep
