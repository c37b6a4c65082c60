#include "core/ops/attention/heads.h"

#include "core/kernels/binary.h"
#include "core/kernels/cast.h"
#include "core/kernels/normalization.h"
#include "core/ops/pieces.h"

#include <array>
#include <cmath>

namespace graphstep {

HeadDims HeadDims::of(Inference& facts, const Port& port, std::optional<std::int64_t> heads) {
    if (!port.rank()) return {.heads = heads ? Size(*heads) : Size()};
    if (port.rank() == 4) {
        if (heads) facts.equate(port[1], *heads, "the number of heads is given");
        return {port[0], port[1], port[2], port[3]};
    }
    facts.setRank(port, 3, "a batch of sequences has steps and features");
    if (!heads) throw Error("the number of heads must be given for data of three axes");
    return {port[0], *heads, port[1], exactShare(facts, port[2], *heads, "features divide evenly among the heads")};
}

HeadDims attendedDims(Inference& facts, const HeadDims& query, const HeadDims& key, const HeadDims& value) {
    facts.equateAll({query.batch, key.batch, value.batch}, "queries, keys and values have one batch");
    facts.equate(key.heads, value.heads, "each head of keys has one of values");
    facts.equate(key.steps, value.steps, "each key has a value");
    facts.equate(query.features, key.features, "a query is multiplied with a key");
    exactShare(facts, query.heads, key.heads, "query heads divide evenly among the heads of keys");
    return {query.batch, query.heads, query.steps, value.features};
}

Size cachedSteps(Inference& facts, const Port& past, const HeadDims& fresh, const Port& present) {
    facts.setShape(past, {fresh.batch, fresh.heads, {}, fresh.features}, "past steps have the shape of the new ones");
    Size steps = past.present() ? past[2] + fresh.steps : fresh.steps;
    facts.setShape(present, {fresh.batch, fresh.heads, steps, fresh.features}, "the new steps follow the earlier ones");
    return steps;
}

Tensor headsApart(const Tensor& tensor, std::int64_t heads) {
    Tensor real = tensor.cast(realTypeFor(tensor.dtype()));
    if (tensor.rank() == 4) return real;
    const Extents& extents = tensor.extents();
    return transposed(real.reshaped({extents[0], extents[1], heads, extents[2] / heads}), {0, 2, 1, 3});
}

Tensor headsSideBySide(const Tensor& tensor) {
    const Extents& extents = tensor.extents();
    return transposed(tensor, {0, 2, 1, 3}).reshaped({extents[0], extents[2], extents[1] * extents[3]});
}

Tensor featureRange(const Tensor& tensor, std::int64_t first, std::int64_t count) {
    return pieceOf(tensor, tensor.rank() - 1, first, count);
}

Tensor appended(const Tensor& past, const Tensor& fresh, int axis) {
    return past ? joinedPieces(std::array{past.cast(fresh.dtype()), fresh}, Axis(axis)) : fresh;
}

Tensor AttentionJob::attend() const {
    const DType type = query.dtype();
    const std::int64_t batch = query.extents()[0];
    const std::int64_t heads = query.extents()[1];
    const std::int64_t queries = query.extents()[2];
    const std::int64_t features = query.extents()[3];
    const std::int64_t keys = key.extents()[2];
    // Heads that share keys are stacked into one taller matrix.
    const auto stacked = [&](const Tensor& tensor) {
        return tensor.reshaped({batch, key.extents()[1], heads / key.extents()[1] * queries, tensor.extents()[3]});
    };
    Tensor scores = Tensor::allocate(type, {batch, heads, queries, keys});
    const auto reached = [&](ScoreStage stage) {
        if (watch) watch(stage, scores);
    };
    const double factor = scale != 0 ? scale : 1 / std::sqrt(std::max(1.0, static_cast<double>(features)));
    kernels::matMul(stacked(query).view(), key.cast(type).view(), {.transposeRight = true, .scale = factor},
                    stacked(scores).target());
    reached(ScoreStage::Product);
    if (cap > 0) kernels::unary(kernels::UnaryFunction::ScaledTanh, scores.view(), scores.target(), cap, 1 / cap);
    reached(ScoreStage::Capped);
    for (const Tensor& bias : biases)
        if (bias) kernels::binary(kernels::BinaryFunction::Add, scores.view(), bias.cast(type).view(), scores.target());
    if (visible && scores.count() > 0) {
        std::vector<kernels::KeyRange> ranges(batch * queries);
        for (std::int64_t row = 0; row < batch * queries; ++row) ranges[row] = visible(row / queries, row % queries);
        kernels::hideScores(ranges, scores.target());
    }
    reached(ScoreStage::Masked);
    if (zeroesHiddenQueries)
        kernels::softmaxOfVisible(scores.target());
    else
        kernels::softmax(asLines(scores, 3, 4).view(), kernels::SoftmaxKind::Plain, asLines(scores, 3, 4).target());
    reached(ScoreStage::Weights);
    Tensor result = Tensor::allocate(type, {batch, heads, queries, value.extents()[3]});
    kernels::matMul(stacked(scores).view(), value.cast(type).view(), {}, stacked(result).target());
    return result;
}

std::function<void(ScoreStage, Tensor&)> scoresToOutput(Execution& io, ScoreStage stage, int output) {
    return [&io, stage, output](ScoreStage reached, const Tensor& scores) {
        if (reached == stage && io.hasOutput(output)) kernels::cast(scores.view(), io.output(output).target());
    };
}

}  // namespace graphstep
