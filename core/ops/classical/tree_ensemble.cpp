#include "core/ops/classical/tree_ensemble.h"

#include "core/ops/index/gather.h"
#include "core/ops/inference.h"
#include "core/ops/math/reduce.h"
#include "core/ops/nn/softmax.h"
#include "core/ops/term.h"

#include <cmath>
#include <numbers>

namespace graphstep {
namespace {

constexpr std::int64_t deepestTree = 4096;

/// The node at which each sample ends in each tree.
Term leavesReached(const Forest& forest, const Term& samples) {
    const Term features = samples.list(forest.features);
    const Term thresholds = samples.constant(Tensor::list(forest.thresholds).cast(samples.dtype()));
    const Term next = samples.list(forest.next);
    Term nodes = samples.list(forest.roots).expand(concat({samples.size(0), samples.list({1})}));
    for (std::int64_t level = 0; level < forest.depth; ++level) {
        const Term value = samples.add(GatherElements{Axis(1)}, {samples, features.gather(0, nodes)});
        const Term threshold = thresholds.gather(0, nodes);
        const auto counted = [](const Term& flags) { return flags.cast(DType::Int64); };
        const Term outcome = counted(threshold <= value) + counted(threshold < value) +
                             counted(value.apply(UnaryFunction::IsNaN)) * Forest::Missing;
        nodes = next.gather(0, nodes * Forest::OutcomeCount + outcome);
    }
    return nodes;
}

/// Winitzki's closed form of the inverse error function, which the runtimes use too.
Term probit(const Term& chance) {
    constexpr double constant = 0.147;
    const Term x = chance * 2 - 1;
    const Term logarithm = ((x.number(1) - x) * (x + 1)).apply(UnaryFunction::Log);
    const Term middle = logarithm * 0.5 + 2 / (std::numbers::pi * constant);
    const Term root = ((middle * middle - logarithm / constant).apply(UnaryFunction::Sqrt) - middle)
                          .apply(BinaryFunction::Max, 0)
                          .apply(UnaryFunction::Sqrt);
    return x.apply(UnaryFunction::Sign) * root * std::numbers::sqrt2;
}

}  // namespace

void Forest::measure() {
    const auto count = std::ssize(features);
    for (const Ints* nodes : {&roots, &next})
        for (const std::int64_t node : *nodes)
            if (node < 0 || node >= count) throw Error("a tree refers to a node that does not exist");
    if (roots.empty()) throw Error("it has no tree");
    // Level by level, so that shared nodes cost nothing more.
    std::vector<std::int64_t> seenAt(count, -1);
    for (Ints level = roots; !level.empty(); ++depth) {
        if (depth > std::min(count, deepestTree)) throw Error("a tree has a cycle, or is over {} deep", deepestTree);
        Ints below;
        for (const std::int64_t node : level) {
            const std::span<const std::int64_t> children(&next[node * OutcomeCount], OutcomeCount);
            if (std::ranges::count(children, node) == OutcomeCount) {
                ++leaves;
                continue;
            }
            if (features[node] < 0 || features[node] > INT32_MAX) throw Error("there is no feature {}", features[node]);
            featureCount = std::max(featureCount, features[node] + 1);
            for (const std::int64_t child : children)
                if (std::exchange(seenAt[child], depth) != depth) below.push_back(child);
        }
        level = std::move(below);
    }
    --depth;
}

Term transformedScores(const Term& scores, ScoreTransform transform) {
    switch (transform) {
    case ScoreTransform::Softmax: return scores.add(Softmax{}, {scores});
    case ScoreTransform::Logistic: return scores.apply(UnaryFunction::Sigmoid);
    case ScoreTransform::Probit: return probit(scores);
    case ScoreTransform::SoftmaxOfNonzero:
        return scores.add(Softmax{}, {where(scores.apply(UnaryFunction::Abs) <= scores.number(1e-7),
                                            scores.number(-HUGE_VAL), scores)});
    case ScoreTransform::None: break;
    }
    return scores;
}

Term bestLabels(const Term& scores, const Tensor& labels) {
    return scores.constant(labels).gather(0, scores.add(ArgReduce{true, Axis(-1), false}, {scores}));
}

void TreeEnsemble::infer(Inference& facts) const {
    const Port samples = facts.input(0);
    const Port scores = facts.output(labels ? 1 : 0);
    if (!forest) throw Error("it has no tree");
    facts.setType(scores, scoreType == DType::Unknown ? samples.dtype() : scoreType, "scores are floats");
    if (labels) facts.setType(facts.output(), labels.dtype(), "it gives one of its labels");
    if (!samples.rank()) return;
    if (samples.rank() != 1) facts.setRank(samples, 2, "each sample is a row of features");
    facts.requireAtMost(forest->featureCount, samples[-1], "the trees read this many features");
    const Size rows = samples.rank() == 1 ? Size(1) : samples[0];
    facts.setShape(scores, {rows, labels ? labels.count() : forest->targets},
                   "each sample gets a score for each target");
    if (labels) facts.setShape(facts.output(), {rows}, "each sample gets a label");
}

void TreeEnsemble::lower(Lowering& lowering) const {
    const Term given(lowering, lowering.input(0));
    const DType real = given.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
    const Term nodes = leavesReached(*forest, given.cast(real).alignedAt(2 - given.rank(), 2));
    const double untouched = aggregate == Aggregate::Min ? HUGE_VAL : aggregate == Aggregate::Max ? -HUGE_VAL : 0;
    Reals table = forest->scores;
    std::ranges::replace_if(table, [](double score) { return std::isnan(score); }, untouched);
    const Term each =
        given.constant(Tensor::of({std::ssize(forest->features), forest->targets}, table).cast(real)).gather(0, nodes);
    constexpr Reduction reductions[] = {Reduction::Mean, Reduction::Sum, Reduction::Min, Reduction::Max};
    Term scores = each.reduce(reductions[static_cast<int>(aggregate)], {1});
    if (untouched != 0) scores = where(equal(scores, scores.number(untouched)), scores.number(0), scores);
    if (!offsets.empty()) scores = scores + given.constant(Tensor::list(offsets).cast(real));
    const bool isBinary = labels.count() == 2 && forest->targets == 1;
    if (isBinary) scores = concat({scores.number(scoresProbability ? 1 : 0) - scores, scores}, 1);
    if (labels) lowering.setOutput(0, bestLabels(scores, labels).id());
    const Term reported = isBinary && scoresProbability ? scores : transformedScores(scores, transform);
    lowering.setOutput(labels ? 1 : 0, reported.cast(scoreType == DType::Unknown ? given.dtype() : scoreType).id());
}

Dim TreeEnsemble::operations(const PortFacts& ports) const {
    const Dim rows = ports.input(0).rank() == 2 ? ports.input(0).shape->front()
                     : ports.input(0).rank()    ? Dim(1)
                                                : Dim();
    return rows * std::ssize(forest->roots) * (forest->depth + forest->targets);
}

std::string TreeEnsemble::summary(const PortFacts&) const {
    return fmt::format("{} {}, depth {}", forest->roots.size(), forest->roots.size() == 1 ? "tree" : "trees",
                       forest->depth);
}

}  // namespace graphstep
