#pragma once

#include "core/ir/tensor.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Decision trees as tables. A node sends a sample on by how one feature compares with a threshold.
struct Forest {
    /// The order of a node's entries in `next`.
    enum Outcome : std::uint8_t { Below, Equal, Above, Missing, OutcomeCount };

    /// Counts the leaves and the depth. Throws Error if a node does not exist or a path never ends.
    void measure();

    Ints roots;
    Ints features;
    Reals thresholds;
    /// A leaf leads to itself.
    Ints next;
    /// For each node, what it gives to each target. NaN for a target that it leaves alone.
    Reals scores;
    std::int64_t targets = 1;

    std::int64_t leaves = 0;
    std::int64_t depth = 0;
    /// The fewest features that a sample must have.
    std::int64_t featureCount = 0;
};

/// What turns raw scores into the reported ones.
enum class ScoreTransform : std::uint8_t { None, Softmax, Logistic, SoftmaxOfNonzero, Probit };

/// Sends each row of input 0 down every tree, and combines the leaves' scores. With `labels` it is a classifier, whose
/// outputs are the best label and the scores.
struct TreeEnsemble {
    static constexpr std::string_view family = "TreeEnsemble";
    static constexpr Category category = Category::Layer;

    enum class Aggregate : std::uint8_t { Average, Sum, Min, Max };

    std::shared_ptr<const Forest> forest;
    Aggregate aggregate = Aggregate::Sum;
    /// Added to the scores. Empty means none.
    Reals offsets;
    ScoreTransform transform = ScoreTransform::None;
    Tensor labels;
    /// With two labels and one target: the score is the second label's probability, and not a margin around 0.
    bool scoresProbability = false;
    /// Unknown is the input's.
    DType scoreType = DType::Float32;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const TreeEnsemble&) const = default;
};

class Term;
/// Along the last axis.
Term transformedScores(const Term& scores, ScoreTransform transform);
/// The label at the place of each row's largest score.
Term bestLabels(const Term& scores, const Tensor& labels);

}  // namespace graphstep
