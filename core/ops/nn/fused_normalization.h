#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Normalizes a sum along its last axis. Inputs: data, what skips the layer, the scale, and optionally the bias and a
/// further term. Outputs: the result, the mean, one over the deviation, and the sum.
struct SkipNormalization {
    static constexpr std::string_view family = "SkipNormalization";
    static constexpr Category category = Category::Normalization;

    double epsilon = 1e-12;
    bool centers = true;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    bool operator==(const SkipNormalization&) const = default;
};

/// Adds up the embeddings of each token, its position and its segment, and normalizes them. Inputs: tokens, segments,
/// the tables for tokens, positions and segments, the scale, the bias, a mask and positions.
/// Outputs: the result, each sequence's length by the mask, and the sum.
struct EmbeddingNormalization {
    static constexpr std::string_view family = "EmbeddingNormalization";
    static constexpr Category category = Category::Layer;

    double epsilon = 1e-12;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const EmbeddingNormalization&) const = default;
};

}  // namespace graphstep
