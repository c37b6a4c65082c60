#include "core/ops/attention/fused_attention.h"

#include "core/kernels/binary.h"
#include "core/kernels/copy.h"
#include "core/ops/attention/attention.h"
#include "core/ops/attention/heads.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/reduce.h"
#include "core/ops/movement.h"

namespace graphstep {
namespace {

/// What a padding mask adds to the scores.
Tensor paddingBias(const Tensor& mask, std::int64_t batch, std::int64_t queries, std::int64_t keys, double hidden) {
    if (!mask) return mask;
    const Ints given = mask.integers();
    const bool bounds = mask.extents() == Extents{batch} || mask.extents() == Extents{2 * batch};
    if (!bounds && mask.extents() != Extents{batch, keys} && mask.extents() != Extents{batch, queries, keys})
        throw Error("a mask of shape {} is not supported for {} keys", extentsText(mask.extents()), keys);
    Tensor bias = Tensor::allocate(DType::Float32, {batch, 1, mask.rank() == 3 ? queries : 1, keys});
    const std::span<float> added = bias.writable<float>();
    for (std::int64_t index = 0; index < bias.count(); ++index) {
        const std::int64_t start = bounds && mask.count() > batch ? given[batch + index / keys] : 0;
        const bool seen = bounds ? index % keys >= start && index % keys < given[index / keys] : given[index] > 0;
        added[index] = seen ? 0 : static_cast<float>(hidden);
    }
    return bias;
}

/// `job` has its three operands, with the earlier steps included.
Tensor attendPadded(const PaddedAttention& op, AttentionJob job, std::int64_t past, const Tensor& mask,
                    const Tensor& bias) {
    job.scale = op.scale;
    job.biases = {paddingBias(mask, job.query.extents()[0], job.query.extents()[2], job.key.extents()[2], op.maskValue),
                  bias};
    if (op.causal && job.query.extents()[2] > 1)
        job.visible = [past](std::int64_t, std::int64_t query) { return kernels::KeyRange{0, past + query + 1}; };
    return headsSideBySide(job.attend());
}

/// Rank 5 is (batch, steps, heads, operands, features).
HeadDims interleavedDims(const Port& port) {
    return {port[0], port[2], port[1], port[4]};
}

/// Puts each sequence's new steps after its own earlier ones, in a cache of `steps`.
Tensor updatedCache(const Tensor& past, const Tensor& fresh, const Ints& starts, std::int64_t steps) {
    const Extents& extents = fresh.extents();
    Tensor cache = Tensor::zeros(fresh.dtype(), {extents[0], extents[1], steps, extents[3]});
    const Tensor earlier = castIfPresent(past, fresh.dtype());
    for (std::int64_t sequence = 0; sequence < extents[0]; ++sequence) {
        const kernels::Target to{itemOf(cache, sequence)};
        const auto copy = [&](const Tensor& source, std::int64_t count, std::int64_t first) {
            const kernels::View from = itemOf(source, sequence);
            kernels::stridedCopy(Extents{extents[1], count, extents[3]}, from, {0, stridesOf(from.extents)}, to,
                                 {first * extents[3], stridesOf(to.extents)});
        };
        if (earlier) copy(earlier, starts[sequence], 0);
        copy(fresh, extents[2], starts[sequence]);
    }
    return cache;
}

/// A sink takes its share of the softmax, which leaves the keys sigmoid(log of their sum - sink).
std::function<void(ScoreStage, Tensor&)> sharingWithSinks(const Tensor& sinks) {
    return [sinks = sinks.reshaped({sinks.count(), 1, 1}), share = Tensor()](ScoreStage stage, Tensor& scores) mutable {
        if (stage == ScoreStage::Masked) {
            share = compute(Reduce{Reduction::LogSumExp, Operand(Ints{3})}, {scores});
            kernels::binary(kernels::BinaryFunction::Sub, share.view(), sinks.cast(share.dtype()).view(),
                            share.target());
            kernels::unary(kernels::UnaryFunction::Sigmoid, share.view(), share.target());
        }
        if (stage == ScoreStage::Weights)
            kernels::binary(kernels::BinaryFunction::Mul, scores.view(), share.view(), scores.target());
    };
}

}  // namespace

void MultiHeadAttention::infer(Inference& facts) const {
    Ports reals = facts.outputs();
    for (const int index : {0, 1, 2, 3, 5, 6, 7}) reals.push_back(facts.input(index));
    facts.sameType(reals);
    facts.setRank(facts.output(), 3, "the result's heads are concatenated");
    const auto dimsOf = [&](int index) {
        while (!facts.input(index).present() && index > 0) --index;
        const Port port = facts.input(index);
        return port.rank() == 5 ? interleavedDims(port) : HeadDims::of(facts, port, heads);
    };
    const HeadDims key = dimsOf(1);
    const HeadDims value = dimsOf(2);
    const HeadDims result = attendedDims(facts, dimsOf(0), key, value);
    facts.setShape(facts.output(), result.sideBySide(), "each query gets a weighted sum of the values");
    facts.setShape(facts.input(3), {(key.features * 2 + value.features) * heads},
                   "queries, keys and values each have biases");
    if (facts.input(8).present()) {
        for (const int index : {1, 2})
            facts.sameShape({facts.input(5 + index), facts.output(index)}, "the cache is updated in place");
        return;
    }
    const Size keys = cachedSteps(facts, facts.input(6), key, facts.output(1));
    facts.equate(keys, cachedSteps(facts, facts.input(7), value, facts.output(2)), "each key has a value");
    const Sizes scores{result.batch, result.heads, result.steps, keys};
    requireBroadcastsTo(facts, facts.input(5), scores);
    facts.setShape(facts.output(3), scores, "each query has a score for each key");
}

void MultiHeadAttention::run(Execution& io) const {
    if (io.input(8) || io.input(9)) throw Error("a cache of a fixed size is not supported");
    std::vector<Tensor> operands;
    std::int64_t firstBias = 0;
    for (const int index : {0, 1, 2}) {
        Tensor operand = io.input(index);
        if (!operand || operand.rank() == 5)
            throw Error("queries, keys and values packed into one tensor are not supported");
        // Keys and values whose heads are apart come from a cache, with their biases added.
        if (io.input(3) && operand.rank() == 3) {
            const Tensor bias = featureRange(io.input(3), firstBias, operand.extents()[2]);
            operand = Tensor::allocate(realTypeFor(operand.dtype()), operand.extents());
            kernels::binary(kernels::BinaryFunction::Add, io.input(index).view(), bias.view(), operand.target());
        }
        operands.push_back(appended(index == 0 ? Tensor() : io.input(5 + index), headsApart(operand, heads), 2));
        firstBias += heads * operands.back().extents()[3];
    }
    const AttentionJob job{.query = operands[0],
                           .key = operands[1],
                           .value = operands[2],
                           .watch = scoresToOutput(io, ScoreStage::Masked, 3)};
    deliver(io, attendPadded(*this, job, io.input(6) ? io.input(6).extents()[2] : 0, io.input(4), io.input(5)));
    for (const int index : {1, 2}) deliver(io, operands[index], index);
}

Dim MultiHeadAttention::operations(const PortFacts& ports) const {
    const Fact& key = ports.hasOutput(1) ? ports.output(1) : ports.input(ports.hasInput(1) ? 1 : 0);
    return key.rank() < 3 ? Dim() : 4 * ports.output().count() * (*key.shape)[key.rank() == 4 ? 2 : 1];
}

void SelfAttention::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port weights = facts.input(1);
    const Port past = facts.input(4);
    facts.sameType({data, weights, facts.input(2), past, facts.input(5), facts.output(), facts.output(1)});
    if (!widths.empty() && (widths.size() != 3 || widths[0] != widths[1] || std::ranges::min(widths) < 0))
        throw Error("it needs three widths, the first two equal");
    facts.setRank(data, 3, "a batch of sequences has steps and features");
    facts.setShape(weights, {data[2], widths.empty() ? Size() : Size(widths[0]) * 2 + widths[2]},
                   "the projections read every feature");
    facts.setShape(facts.input(2), {weights[1]}, "each projected feature has a bias");
    const Size third = widths.empty() ? exactShare(facts, weights[1], 3, "the weights are three projections") : Size();
    const Size keyWidth = widths.empty() ? third : Size(widths[1]);
    const Size valueWidth = widths.empty() ? third : Size(widths[2]);
    exactShare(facts, valueWidth, heads, "features divide evenly among the heads");
    const Size features = exactShare(facts, keyWidth, heads, "features divide evenly among the heads");
    facts.setShape(facts.output(), {data[0], data[1], valueWidth}, "each query gets a weighted sum of the values");
    if (past.present() || facts.output(1).present()) facts.equate(keyWidth, valueWidth, "keys are stacked on values");
    facts.setShape(past, {2, data[0], heads, {}, features}, "past steps have the shape of the new ones");
    const Size keys = !past.present() ? data[1] : fixedCache ? past[3] : past[3] + data[1];
    facts.setShape(facts.output(1), {2, data[0], heads, keys, features}, "the new steps follow the earlier ones");
    if (!fixedCache) requireBroadcastsTo(facts, facts.input(5), {data[0], heads, data[1], keys});
}

void SelfAttention::run(Execution& io) const {
    if (fixedCache) throw Error("a cache of a fixed size is not supported");
    const DType type = realTypeFor(io.input(0).dtype());
    Tensor projected = compute(MatMul{}, {io.input(0).cast(type), io.input(1).cast(type)});
    if (io.input(2))
        kernels::binary(kernels::BinaryFunction::Add, projected.view(), io.input(2).view(), projected.target());
    const Ints parts = widths.empty() ? Ints(3, projected.extents()[2] / 3) : widths;
    const auto part = [&](int index) {
        return headsApart(featureRange(projected, index * parts[0], parts[index]), heads);
    };
    AttentionJob job{part(0), part(1), part(2)};
    const Tensor& past = io.input(4);
    if (past || io.hasOutput(1)) {
        Extents stacked = job.key.extents();
        stacked.insert(stacked.begin(), 2);
        const Tensor cache = appended(past, appended(job.key, job.value, 0).reshaped(stacked), 3);
        const Extents extents(cache.extents().begin() + 1, cache.extents().end());
        const std::int64_t half = cache.count() / 2;
        job.key = featureRange(cache.reshaped({cache.count()}), 0, half).reshaped(extents);
        job.value = featureRange(cache.reshaped({cache.count()}), half, half).reshaped(extents);
        deliver(io, cache, 1);
    }
    deliver(io, attendPadded(*this, job, past ? past.extents()[3] : 0, io.input(3), io.input(5)));
}

Dim SelfAttention::operations(const PortFacts& ports) const {
    if (ports.input(0).rank() != 3) return {};
    const Shape& data = *ports.input(0).shape;
    const Dim keys = ports.output(1).rank() == 5 ? (*ports.output(1).shape)[3] : data[1];
    return 2 * data[0] * data[1] * ports.input(1).count() + 4 * ports.output().count() * keys;
}

void GroupQueryAttention::infer(Inference& facts) const {
    facts.sameType({facts.input(0), facts.input(1), facts.input(2), facts.output(), facts.output(3)});
    for (const int index : {1, 2})
        facts.sameType({facts.input(facts.input(3).present() ? 2 + index : 0), facts.output(index)});
    if (facts.input(1).present() != facts.input(2).present() || facts.input(3).present() != facts.input(4).present())
        throw Error("keys and values must come together");
    if (!causal && window != -1) throw Error("a local window needs causal attention");
    if (std::min(queryHeads, keyHeads) < 1 || std::max(queryHeads, keyHeads) > INT32_MAX)
        throw Error("there cannot be {} and {} heads", queryHeads, keyHeads);
    for (const int index : {0, 1, 2}) facts.setRank(facts.input(index), 3, "heads are concatenated");
    const bool packed = !facts.input(1).present();
    HeadDims query = HeadDims::of(facts, facts.input(0), packed ? queryHeads + 2 * keyHeads : queryHeads);
    query.heads = queryHeads;
    const auto dimsOf = [&](int index) {
        return packed ? HeadDims{query.batch, keyHeads, query.steps, query.features}
                      : HeadDims::of(facts, facts.input(index), keyHeads);
    };
    const HeadDims value = dimsOf(2);
    facts.setShape(facts.output(), attendedDims(facts, query, dimsOf(1), value).sideBySide(),
                   "each query gets a weighted sum of the values");
    facts.equate(value.steps, query.steps, "each step has a query and a key");
    facts.equate(value.features, query.features, "all heads are equally wide");
    facts.equate(facts.input(5).count(), query.batch, "each sequence has a length");
    facts.equate(facts.input(6).count(), 1, "the longest length is one number");
    const auto longest = facts.input(6).integers();
    const Size total = longest && longest->size() == 1 ? longest->front() : Size();
    facts.requireAtMost(0, total, "the longest length is not negative");
    const Port past = facts.input(3);
    // A quantized cache may pack its features.
    const Size features = facts.input(12).present() ? past[3] : query.features;
    facts.setShape(past, {query.batch, keyHeads, {}, features}, "past steps have the shape of the new ones");
    if (past.present()) facts.sameShape({past, facts.input(4)}, "each key has a value");
    for (const int index : {1, 2})
        facts.setShape(facts.output(index),
                       {query.batch, keyHeads, past.present() ? max(past[2], total) : total, features},
                       "the cache grows to the longest length");
    const Sizes scores{query.batch, queryHeads, query.steps, total};
    requireBroadcastsTo(facts, facts.input(10), scores);
    facts.setShape(facts.input(11), {queryHeads}, "each head has a sink");
    facts.setShape(facts.output(3), scores, "each query has a score for each key");
}

void GroupQueryAttention::run(Execution& io) const {
    if (io.input(12) || io.input(13) || io.hasOutput(3))
        throw Error("quantized caches and an output of scores are not supported");
    if (io.input(14) || io.input(15) || io.input(16))
        throw Error("the inputs 'q_norm_weight', 'k_norm_weight' and 'query_seqlens' are not supported");
    const Extents extents = io.outputExtents();
    const std::int64_t steps = extents[1];
    const std::int64_t keyWidth = extents[2] / queryHeads * keyHeads;
    const auto part = [&](int index) {
        const std::int64_t first = index == 0 ? 0 : extents[2] + (index - 1) * keyWidth;
        return headsApart(io.input(1) ? io.input(index)
                                      : featureRange(io.input(0), first, index == 0 ? extents[2] : keyWidth),
                          index == 0 ? queryHeads : keyHeads);
    };
    AttentionJob job{part(0), part(1), part(2), scale, cap};
    const std::int64_t total = io.input(6).integers().front();
    const std::int64_t cached = io.input(3) ? io.input(3).extents()[2] : 0;
    const Ints lasts = io.input(5).integers();
    Ints starts;
    Ints positions;
    for (const std::int64_t last : lasts) {
        // A first prompt starts at 0, however much of it is padding.
        if (last < 0 || last >= total || (steps != total && (last + 1 < steps || last + 1 - steps > cached)))
            throw Error("a sequence that ends at {} does not fit {} new steps and a cache of {}", last, steps, cached);
        starts.push_back(steps == total ? 0 : last + 1 - steps);
        for (std::int64_t step = 0; step < steps; ++step) positions.push_back(starts.back() + step);
    }
    if (rotates) {
        if (!io.input(7) || !io.input(8)) throw Error("it rotates, but has no cosines and sines");
        const RotaryEmbedding rotary{0, io.input(7).rank() == 2 ? 2 * io.input(7).extents()[1] : 0, interleaved};
        Tensor rows = io.input(9) ? io.input(9) : Tensor::of({extents[0], steps}, positions);
        if (rows.count() == 1) rows = rows.reshaped({1});
        for (Tensor* operand : {&job.query, &job.key})
            *operand = compute(
                rotary, {*operand, io.input(7).cast(operand->dtype()), io.input(8).cast(operand->dtype()), rows});
    }
    const std::int64_t room = std::max(cached, total);
    if (io.input(10) && room != total) throw Error("a bias for the scores is not supported with a preallocated cache");
    job.key = updatedCache(io.input(3), job.key, starts, room);
    job.value = updatedCache(io.input(4), job.value, starts, room);
    job.biases = {io.input(10)};
    job.visible = [&](std::int64_t sequence, std::int64_t query) {
        const std::int64_t end = causal ? starts[sequence] + query + 1 : lasts[sequence] + 1;
        return kernels::KeyRange{window >= 0 ? end - window : 0, end};
    };
    job.zeroesHiddenQueries = true;
    if (io.input(11) || addsZeroSink)
        job.watch = sharingWithSinks(io.input(11) ? io.input(11) : Tensor::zeros(DType::Float32, {queryHeads}));
    deliver(io, headsSideBySide(job.attend()));
    deliver(io, job.key, 1);
    deliver(io, job.value, 2);
}

}  // namespace graphstep
