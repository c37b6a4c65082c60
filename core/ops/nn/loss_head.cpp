#include "core/ops/nn/loss_head.h"

#include "core/ops/layers.h"
#include "core/ops/math/unary.h"
#include "core/ops/nn/softmax.h"
#include "core/ops/pointwise.h"

#include "core/ops/lowering.h"
#include <cmath>

namespace graphstep {
namespace {

using enum LossHead::Prediction;

Sizes usualLabelDims(LossHead::Prediction prediction, Sizes data) {
    if (prediction == Values || prediction == Sigmoid)
        return data.size() == 2 && data[1].constant() == 1 ? Sizes{data[0]} : data;
    if (data.size() < 2) throw Error("the data needs an axis of samples and one of classes");
    if (prediction == ChannelSoftmax) return {data[0], product(std::span(data).subspan(2))};
    data.pop_back();
    return data;
}

}  // namespace

void LossHead::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port label = facts.input(1);
    facts.sameType({data, facts.output()});
    facts.sameShape({data, facts.output()}, "the prediction has the data's shape");
    if (label.dtype() == DType::Unknown) facts.setType(label, data.dtype(), "labels have the data's type");
    if (!data.rank()) return;
    // Labels may come in several shapes, so one that is known is left alone.
    const Sizes usual = usualLabelDims(prediction, data.dims());
    if (!label.fact().shapeKnown() && (!label.rank() || label.rank() == usual.size()))
        for (int axis = 0; axis < usual.size(); ++axis) {
            facts.setRank(label, static_cast<int>(usual.size()), "there is a label for each prediction");
            if (!label[axis].known()) facts.equate(label[axis], usual[axis], "there is a label for each prediction");
        }
}

LayoutAnswer LossHead::under(const LayoutQuestion& question) const {
    if (question.change.changes()) return LayoutAnswer::refusal("pairs its data with labels by position");
    return question.dataFollows(makeOperator(*this), "predicts in the data's layout");
}

void LossHead::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const AxisRun axes{Axis(prediction == LastAxisSoftmax ? -1 : 1), prediction == SampleSoftmax};
    lowering.setOutput(0, prediction == Values || prediction == Scores ? data
                          : prediction == Sigmoid                      ? lowering.unary(UnaryFunction::Sigmoid, data)
                                                                       : lowering.add(Softmax{axes}, {data}));
}

void SmoothL1::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), elementByElement);
}

LayoutAnswer SmoothL1::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

void SmoothL1::lower(Lowering& lowering) const {
    if (!isFloat(lowering.dtype(lowering.input(0)))) return;
    const ValueId size = lowering.unary(UnaryFunction::Abs, lowering.input(0));
    const ValueId small = lowering.binary(BinaryFunction::Min, size, 1 / (sigma * sigma));
    const ValueId curved = lowering.scale(lowering.unary(UnaryFunction::Square, small), sigma * sigma / 2);
    lowering.setOutput(0,
                       lowering.binary(BinaryFunction::Add, curved, lowering.binary(BinaryFunction::Sub, size, small)));
}

void SmoothL1::run(Execution& io) const {
    const double square = sigma * sigma;
    Reals values = io.input(0).reals();
    for (double& x : values) x = std::abs(x) * square > 1 ? std::abs(x) - 0.5 / square : 0.5 * x * x * square;
    deliver(io, Tensor::list(values));
}

}  // namespace graphstep
