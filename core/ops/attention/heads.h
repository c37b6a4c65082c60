#pragma once

// What the families of attention share. Heads are either apart, (batch, heads, steps, features), or side by side,
// (batch, steps, heads * features).

#include "core/kernels/attention.h"
#include "core/ops/layers.h"

namespace graphstep {

struct HeadDims {
    Size batch;
    Size heads;
    Size steps;
    Size features;

    /// Of a port of rank 3 or 4; unknown while its rank is. Rank 3 needs the number of heads.
    static HeadDims of(Inference& facts, const Port& port, std::optional<std::int64_t> heads);
    Sizes apart() const { return {batch, heads, steps, features}; }
    Sizes sideBySide() const { return {batch, steps, heads * features}; }
};

/// Ties queries, keys and values together, and returns the dims of the result.
HeadDims attendedDims(Inference& facts, const HeadDims& query, const HeadDims& key, const HeadDims& value);
/// Ties earlier keys or values to the new ones and to both joined, and returns the steps of both.
Size cachedSteps(Inference& facts, const Port& past, const HeadDims& fresh, const Port& present);

/// In a type that kernels take, with the heads apart. Rank 4 already is.
Tensor headsApart(const Tensor& tensor, std::int64_t heads);
Tensor headsSideBySide(const Tensor& tensor);
/// The features [first, first + count) of the last axis.
Tensor featureRange(const Tensor& tensor, std::int64_t first, std::int64_t count);
/// Joined along `axis`, in the second one's type. The first may be absent.
Tensor appended(const Tensor& past, const Tensor& fresh, int axis);

/// The points at which scores can be watched or changed.
enum class ScoreStage : std::uint8_t { Product, Capped, Masked, Weights };

/// softmax(scale * query * key + biases) * value, with the heads apart. Query heads may share keys and values.
struct AttentionJob {
    Tensor query;
    Tensor key;
    Tensor value;
    /// Zero is one over the root of the features.
    double scale = 0;
    /// If positive, scores become cap * tanh(score / cap) before they are masked.
    double cap = 0;
    /// Each is absent, or broadcasts to (batch, heads, queries, keys).
    std::vector<Tensor> biases;
    /// The keys that a query of a sequence sees. Empty is all.
    std::function<kernels::KeyRange(std::int64_t sequence, std::int64_t query)> visible;
    /// May replace the scores. They are changed in place afterwards.
    std::function<void(ScoreStage, Tensor&)> watch;
    /// Whether a query that sees no key gives zeros, and not NaN.
    bool zeroesHiddenQueries = false;

    Tensor attend() const;
};

/// A `watch` that copies the scores at one stage to an output, if that is wanted.
std::function<void(ScoreStage, Tensor&)> scoresToOutput(Execution& io, ScoreStage stage, int output);

}  // namespace graphstep
