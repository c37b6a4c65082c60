#include "core/ops/nn/loss.h"

#include "core/ops/layers.h"
#include "core/ops/nn/softmax.h"

#include <numeric>

namespace graphstep {

void ClassLoss::infer(Inference& facts) const {
    const Port scores = facts.input(0);
    const Port targets = facts.input(1);
    facts.sameType({scores, facts.input(2), facts.output(0), facts.output(1)});
    facts.sameShape({scores, facts.output(1)}, "each score has a log-probability");
    if (reduction == LossReduction::None)
        facts.sameShape({targets, facts.output(0)}, "each target has a loss");
    else
        facts.setShape(facts.output(0), {}, "the losses are reduced to one");
    if (targets.rank()) facts.setRank(scores, *targets.rank() + 1, "the scores add an axis of classes to the targets'");
    if (!scores.rank()) return;
    facts.setShape(facts.input(2), {scores[1]}, "each class has a weight");
    Sizes dims = scores.dims();
    dims.erase(dims.begin() + 1);
    facts.setShape(targets, dims, "there is a target for each position");
}

void ClassLoss::run(Execution& io) const {
    Tensor logarithms = io.input(0).cast(DType::Float64);
    if (normalizes) logarithms = compute(Softmax{{Axis(1)}, kernels::SoftmaxKind::Log}, {logarithms});
    deliver(io, logarithms, 1);

    const std::int64_t classes = logarithms.extents()[1];
    const std::int64_t inner = elementCount(std::span(logarithms.extents()).subspan(2));
    const Ints targets = io.input(1).integers();
    const Reals weights = io.input(2) ? io.input(2).reals() : Reals();
    Reals losses(targets.size());
    double totalWeight = 0;
    for (std::int64_t index = 0; index < std::ssize(targets); ++index) {
        const std::int64_t target = targets[index];
        if (target == ignoredClass) continue;
        if (target < 0 || target >= classes) throw Error("the target {} is none of the {} classes", target, classes);
        const double weight = weights.empty() ? 1 : weights[target];
        losses[index] =
            -weight * logarithms.elements<double>()[(index / inner * classes + target) * inner + index % inner];
        totalWeight += weight;
    }
    if (reduction != LossReduction::None)
        losses = {std::reduce(losses.begin(), losses.end()) / (reduction == LossReduction::Mean ? totalWeight : 1)};
    deliver(io, Tensor::list(losses));
}

}  // namespace graphstep
