#pragma once

#include "core/ops/operator.h"

// Attention as optimizers fuse it, with heads side by side: (batch, steps, heads * features).

namespace graphstep {

/// A padding mask is each sequence's length, perhaps followed by each one's start, or else holds zero for hidden keys
/// in (batch, keys) or (batch, queries, keys).
struct PaddedAttention {
    std::int64_t heads = 1;
    /// Zero is one over the root of a head's features.
    double scale = 0;
    bool causal = false;
    /// Added to the scores of hidden keys.
    double maskValue = -10000;

    bool operator==(const PaddedAttention&) const = default;
};

/// Inputs: queries, keys, values, their three biases side by side, a padding mask, a bias for the scores, earlier keys,
/// earlier values, and how much of those is filled if they are buffers of a fixed size.
/// Outputs: the result, all keys, all values, and the scores.
struct MultiHeadAttention : PaddedAttention {
    static constexpr std::string_view family = "MultiHeadAttention";
    static constexpr Category category = Category::Layer;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const MultiHeadAttention&) const = default;
};

/// Projects its data to queries, keys and values first. Inputs: data, the three weights side by side, their biases, a
/// padding mask, earlier keys stacked on earlier values, and a bias for the scores.
/// Outputs: the result, and all keys stacked on all values.
struct SelfAttention : PaddedAttention {
    static constexpr std::string_view family = "SelfAttention";
    static constexpr Category category = Category::Layer;

    /// Of queries, keys and values. Empty is a third of the weights each.
    Ints widths;
    /// Whether earlier keys and values lie in a buffer of a fixed size.
    bool fixedCache = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const SelfAttention&) const = default;
};

/// Attention over a cache. Inputs: queries (with keys and values beside them if the next two are absent), keys,
/// values, earlier keys, earlier values, each sequence's last position, the longest length, cosines, sines, positions,
/// a bias for the scores, each head's sink (a score that takes part in the softmax and has no value), and five that are
/// not supported in a run. Outputs: the result, both caches, and the scores.
struct GroupQueryAttention {
    static constexpr std::string_view family = "GroupQueryAttention";
    static constexpr Category category = Category::Layer;

    std::int64_t queryHeads = 1;
    std::int64_t keyHeads = 1;
    double scale = 0;
    double cap = 0;
    /// Unless negative, how many of the latest keys a query sees.
    std::int64_t window = -1;
    bool rotates = false;
    bool interleaved = false;
    bool causal = true;
    /// Without sinks, the softmax has one with the score 0.
    bool addsZeroSink = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const GroupQueryAttention&) const = default;
};

}  // namespace graphstep
