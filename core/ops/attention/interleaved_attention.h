#pragma once

#include "core/ops/operator.h"

// The steps of attention as GluonNLP has them. A packed tensor is (steps, batch, heads × parts × width), where each
// head's parts are a query, a key and a value, or only the last two.

namespace graphstep {

/// Scaled products of queries with keys, as (batch × heads, query steps, key steps). With one input, that holds all
/// three parts; with two, the first holds the queries.
struct InterleavedScores {
    static constexpr std::string_view family = "InterleavedScores";
    static constexpr Category category = Category::Layer;

    std::int64_t heads = 1;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    bool operator==(const InterleavedScores&) const = default;
};

/// Mixes the values packed in input 0 by the weights in input 1, which are shaped like such scores.
struct InterleavedContext {
    static constexpr std::string_view family = "InterleavedContext";
    static constexpr Category category = Category::Layer;

    std::int64_t heads = 1;
    std::int64_t parts = 3;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    bool operator==(const InterleavedContext&) const = default;
};

/// Divides by the square root of the last axis's size.
struct WidthScaling {
    static constexpr std::string_view family = "WidthScaling";
    static constexpr Category category = Category::Arithmetic;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    bool operator==(const WidthScaling&) const = default;
};

}  // namespace graphstep
