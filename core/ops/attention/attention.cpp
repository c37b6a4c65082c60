#include "core/ops/attention/attention.h"

#include "core/kernels/binary.h"
#include "core/kernels/cast.h"
#include "core/ops/attention/heads.h"
#include "core/ops/nn/convolution.h"

#include "core/ops/lowering.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/pad.h"
#include <cmath>

namespace graphstep {
namespace {

/// What to add to the scores. A mask that is too short hides the keys past its end.
Tensor additiveMask(const Tensor& mask, std::int64_t keys, DType type) {
    Tensor bias = mask.cast(type);
    // The logarithm takes true to 0 and false to -inf.
    if (mask.dtype() == DType::Bool) kernels::unary(kernels::UnaryFunction::Log, bias.view(), bias.target());
    if (mask.rank() == 0 || mask.extents().back() == keys || mask.extents().back() == 1) return bias;
    Extents missing = mask.extents();
    missing.back() = keys - missing.back();
    Tensor hidden = Tensor::zeros(type, missing);
    kernels::unary(kernels::UnaryFunction::Log, hidden.view(), hidden.target());
    return appended(bias, hidden, mask.rank() - 1);
}

void changeInRegion(const Execution& io, const Region& region, Tensor& scores) {
    if (!region.graph) return;
    const std::vector<Tensor> results = io.runRegion(region, {scores});
    if (results.size() != 1 || results[0].isSequence() || results[0].extents() != scores.extents())
        throw Error("the subgraph that changes the scores must keep their shape, {}", extentsText(scores.extents()));
    // Both tensors may be shared with the nested run, so the scores go on in a copy.
    scores = Tensor::allocate(scores.dtype(), scores.extents());
    kernels::cast(results[0].cast(scores.dtype()).view(), scores.target());
}

/// Repeats each head of (batch, heads, steps, features) so that there are `count` of them.
Tensor repeatedHeads(const Tensor& tensor, std::int64_t count) {
    const Extents& extents = tensor.extents();
    if (count == extents[1]) return tensor;
    const std::int64_t size = extents[2] * extents[3];
    Tensor result = Tensor::zeros(tensor.dtype(), {extents[0] * extents[1], count / extents[1], size});
    kernels::binary(kernels::BinaryFunction::Add, result.view(),
                    tensor.reshaped({extents[0] * extents[1], 1, size}).view(), result.target());
    return result.reshaped({extents[0], count, extents[2], extents[3]});
}

/// For each step of each sequence, the row of its angles.
Ints angleRows(const Tensor& positions, std::int64_t batch, std::int64_t steps, std::int64_t available) {
    const Ints given = positions ? positions.integers() : Ints();
    Ints rows(batch * steps);
    for (std::int64_t index = 0; index < batch * steps; ++index) {
        const std::int64_t first =
            given.empty() ? index % std::max<std::int64_t>(1, available) : given[index % given.size()];
        const std::int64_t ahead = given.size() == 1 ? index % steps : 0;
        if (first < 0 || first >= available - ahead)
            throw Error("position {} lies outside the {} that have angles", first, available);
        rows[index] = first + ahead;
    }
    return rows;
}

}  // namespace

void Attention::infer(Inference& facts) const {
    facts.sameType({facts.input(0), facts.input(1), facts.input(4), facts.output(), facts.output(1), facts.output(3)});
    facts.sameType({facts.input(2), facts.input(5), facts.output(2)});
    if (facts.input(4).present() != facts.input(5).present())
        throw Error("past keys and past values must be given together");
    if (facts.input(4).present() && facts.input(6).present())
        throw Error("it cannot take both past keys and nonpad_kv_seqlen");
    if (std::min(leftWindow, rightWindow) < -1)
        throw Error("a window size must be -1 or more, not {}", std::min(leftWindow, rightWindow));
    if (scoreStage < 0 || scoreStage > 3) throw Error("{} is not a valid mode for the output of scores", scoreStage);
    const auto rank = facts.commonRank({facts.input(0), facts.input(1), facts.input(2), facts.output()},
                                       "queries, keys and values must all have a separate axis of heads, or none");
    if (!rank) return;
    const HeadDims key = HeadDims::of(facts, facts.input(1), keyHeads);
    const HeadDims value = HeadDims::of(facts, facts.input(2), keyHeads);
    const HeadDims result = attendedDims(facts, HeadDims::of(facts, facts.input(0), queryHeads), key, value);
    facts.setShape(facts.output(), rank == 4 ? result.apart() : result.sideBySide(),
                   "each query gets a weighted sum of the values");
    const Size keys = cachedSteps(facts, facts.input(4), key, facts.output(1));
    facts.equate(keys, cachedSteps(facts, facts.input(5), value, facts.output(2)), "each key has a value");
    const Sizes scores{result.batch, result.heads, result.steps, keys};
    facts.setShape(facts.output(3), scores, "each query has a score for each key");
    facts.setShape(facts.input(6), {result.batch}, "each sequence has a length");
    const Port mask = facts.input(3);
    requireBroadcastsTo(facts, mask, {result.batch, result.heads, result.steps, {}});
    if (mask.rank() > 0 && mask[-1].constant() != 1)
        facts.requireAtMost(mask[-1], keys, "the mask covers no more than the keys");
}

void Attention::run(Execution& io) const {
    AttentionJob job{headsApart(io.input(0), queryHeads.value_or(1)),
                     appended(io.input(4), headsApart(io.input(1), keyHeads.value_or(1)), 2),
                     appended(io.input(5), headsApart(io.input(2), keyHeads.value_or(1)), 2), scale, cap};
    const std::int64_t keys = job.key.extents()[2];
    const std::int64_t past = io.input(4) ? io.input(4).extents()[2] : 0;
    const Ints lengths = io.input(6) ? io.input(6).integers() : Ints();
    if (io.input(3)) job.biases = {additiveMask(io.input(3), keys, job.query.dtype())};
    for (const std::int64_t length : lengths)
        if (length < 0 || length > keys) throw Error("a sequence cannot have {} of {} keys", length, keys);
    const std::int64_t queries = job.query.extents()[2];
    job.visible = [&](std::int64_t sequence, std::int64_t query) {
        // In a padded cache, the queries are the last steps before the padding.
        const std::int64_t position = query + (lengths.empty() ? past : lengths[sequence] - queries);
        kernels::KeyRange range{leftWindow < 0 || leftWindow > position ? 0 : position - leftWindow,
                                lengths.empty() ? keys : lengths[sequence]};
        if (const std::int64_t ahead = causal ? 0 : rightWindow; ahead >= 0 && ahead < range.end - position)
            range.end = position + ahead + 1;
        return range;
    };
    job.zeroesHiddenQueries = true;
    job.watch = [&](ScoreStage stage, Tensor& scores) {
        if (stage == ScoreStage::Masked) changeInRegion(io, changeScores, scores);
        if (stage == ScoreStage::Weights) changeInRegion(io, changeWeights, scores);
        scoresToOutput(io, static_cast<ScoreStage>(scoreStage), 3)(stage, scores);
    };
    const Tensor result = job.attend();
    deliver(io, io.input(0).rank() == 4 ? result : headsSideBySide(result));
    deliver(io, job.key, 1);
    deliver(io, job.value, 2);
}

Dim Attention::operations(const PortFacts& ports) const {
    const Fact& key = ports.input(1);
    if (key.rank() < 3) return {};
    const Dim past = !ports.hasInput(4) ? 0 : ports.input(4).rank() == 4 ? (*ports.input(4).shape)[2] : Dim();
    return 2 * (ports.input(0).count() + ports.output().count()) * ((*key.shape)[*key.rank() - 2] + past);
}

void LinearAttention::infer(Inference& facts) const {
    const Port state = facts.input(3);
    facts.sameType({facts.input(0), facts.input(1), facts.input(2), facts.output()});
    facts.sameType({state.present() ? state : facts.input(0), facts.output(1), facts.output(2)});
    if (facts.input(4).present() != (update == Update::Decaying || update == Update::DecayingDelta) ||
        facts.input(5).present() != (update == Update::Delta || update == Update::DecayingDelta))
        throw Error("its update rule does not go with the decay and the rate that it is given");
    for (const int index : {0, 1, 2, 4, 5}) facts.setRank(facts.input(index), 3, "heads are concatenated");
    HeadDims query = HeadDims::of(facts, facts.input(0), queryHeads);
    HeadDims key = HeadDims::of(facts, facts.input(1), keyHeads);
    const std::int64_t stateHeads = valueHeads == 0 ? keyHeads : valueHeads;
    if (valueHeads != 0) {
        facts.equate(queryHeads, keyHeads, "heads of values share both queries and keys");
        exactShare(facts, valueHeads, keyHeads, "heads of values divide evenly among the heads of keys");
        query.heads = key.heads = valueHeads;
    }
    const HeadDims result = attendedDims(facts, query, key, HeadDims::of(facts, facts.input(2), stateHeads));
    facts.equate(query.steps, key.steps, "each step has a query and a key");
    facts.setShape(facts.output(), result.sideBySide(), "each query reads the state");
    for (const Port& port : {state, facts.output(1)})
        facts.setShape(port, {key.batch, stateHeads, key.features, result.features},
                       "each head's state maps keys to values");
    facts.setShape(facts.output(2), {key.batch, key.steps, stateHeads, key.features, result.features},
                   "each step leaves a state");
    for (const int index : {4, 5}) {
        const Port port = facts.input(index);
        const bool perHead = !port[2].constant() || port[2].constant() == stateHeads;
        facts.setShape(port,
                       {key.batch, key.steps,
                        perHead      ? Size()
                        : index == 4 ? key.features * stateHeads
                                     : Size(1)},
                       "each step has a decay and a rate");
    }
}

void LinearAttention::run(Execution& io) const {
    const std::int64_t stateHeads = valueHeads == 0 ? keyHeads : valueHeads;
    const std::int64_t resultHeads = std::max(queryHeads, stateHeads);
    const Tensor query = repeatedHeads(headsApart(io.input(0), queryHeads), resultHeads);
    const DType type = query.dtype();
    const Tensor key = repeatedHeads(headsApart(io.input(1), keyHeads), stateHeads);
    const Tensor value = headsApart(io.input(2), stateHeads);
    const Tensor decay = io.input(4) ? headsApart(io.input(4), stateHeads).cast(type) : Tensor();
    Tensor rate;
    if (io.input(5)) {
        rate = Tensor::zeros(type, {key.extents()[0], key.extents()[2], stateHeads});
        kernels::binary(kernels::BinaryFunction::Add, rate.view(), io.input(5).view(), rate.target());
        rate = headsApart(rate, stateHeads);
    }
    Tensor state = Tensor::zeros(type, {key.extents()[0], stateHeads, key.extents()[3], value.extents()[3]});
    if (io.input(3)) kernels::cast(io.input(3).cast(type).view(), state.target());
    Tensor result = Tensor::allocate(type, {query.extents()[0], resultHeads, query.extents()[2], value.extents()[3]});
    Tensor history = io.hasOutput(2) ? Tensor::allocate(type, io.outputExtents(2)) : Tensor();
    kernels::attendLinearly({query.view(), key.view(), value.view(), decay.view(), rate.view()},
                            scale != 0 ? scale : 1 / std::sqrt(static_cast<double>(key.extents()[3])), state.target(),
                            result.target(), history ? history.target() : kernels::Target());
    deliver(io, headsSideBySide(result));
    deliver(io, state, 1);
    if (history) deliver(io, history, 2);
}

void RotaryEmbedding::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port cosines = facts.input(1);
    const Port positions = facts.input(3);
    facts.sameType({data, cosines, facts.input(2), facts.output()});
    facts.sameShape({data, facts.output()}, "rotating keeps the shape");
    facts.setRank(cosines, positions.present() ? 2 : 3, "angles are listed by position, or else by sequence and step");
    facts.sameShape({cosines, facts.input(2)}, "each cosine has a sine");
    const bool counted = heads > 0 && data.rank() == 3;
    HeadDims dims = HeadDims::of(facts, data,
                                 counted            ? std::optional(heads)
                                 : data.rank() == 3 ? std::optional(std::int64_t{1})
                                                    : std::nullopt);
    if (!counted && data.rank() == 3) {
        dims.features = cosines[-1] * 2;
        exactShare(facts, data[2], dims.features, "features divide into heads of rotated pairs");
    }
    facts.equate(cosines[-1] * 2, rotated > 0 ? Size(rotated) : dims.features, "each pair of features has an angle");
    facts.requireAtMost(rotated, dims.features, "the rotated features are part of a head");
    if (!positions.present())
        facts.setShape(cosines, {dims.batch, dims.steps, {}}, "each step of each sequence has its angles");
    else if (positions.rank() >= 2)
        facts.setShape(positions, {dims.batch, dims.steps}, "each step of each sequence has a position");
    else if (positions.rank())
        facts.equate(positions.count(), 1, "a list of positions holds only the first step's");
}

void RotaryEmbedding::run(Execution& io) const {
    const Tensor& given = io.input(0);
    if (given.count() == 0) return deliver(io, given);
    const std::int64_t pairs = io.input(1).extents().back();
    const Tensor data =
        headsApart(given, heads > 0 ? heads : given.extents()[2] / std::max<std::int64_t>(1, 2 * pairs));
    const auto table = [&](int index) {
        const Tensor lines = asLines(io.input(index), 0, io.input(index).rank() - 1).cast(data.dtype());
        return lines.reshaped({lines.extents()[1], pairs});
    };
    const Tensor cosines = table(1);
    Tensor result = Tensor::allocate(data.dtype(), data.extents());
    kernels::rotatePairs(data.view(), cosines.view(), table(2).view(),
                         angleRows(io.input(3), data.extents()[0], data.extents()[2], cosines.extents()[0]),
                         interleaved, result.target());
    deliver(io, given.rank() == 4 ? result : headsSideBySide(result));
}

void CausalConvolution::infer(Inference& facts) const {
    const Port data = facts.input(0);
    if (dilation < 1) throw Error("the dilation must be at least 1, not {}", dilation);
    facts.sameType(facts.ports());
    facts.setRank(data, 3, "the data is a batch of channels over time");
    facts.sameShape({data, facts.output()}, "the sequence keeps its length");
    facts.setShape(facts.input(1), {data[1], 1, {}}, "each channel has a filter of its own");
    facts.setShape(facts.input(2), {data[1]}, "there is one bias for each channel");
    for (const Port& port : {facts.input(3), facts.output(1)})
        facts.setShape(port, {data[0], data[1], (facts.input(1)[2] - 1) * dilation},
                       "the state holds all of a window but its last step");
}

void CausalConvolution::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const ValueId past = lowering.input(3);
    const std::int64_t kept = (lowering.extent(lowering.input(1), Axis(2)) - 1) * dilation;
    const ValueId all = past ? lowering.add(Concat{Axis(2)}, {past, data})
                             : lowering.add(Pad{Operand(Ints{0, 0, kept, 0, 0, 0})}, {data});
    Convolution convolution{.groups = lowering.extent(data, Axis(1))};
    if (kept > 0) convolution.dilations = {dilation};
    if (appliesSwish) convolution.activation = {kernels::UnaryFunction::Swish, 1};
    const bool empty = lowering.fact(data).count() == Dim(0);
    lowering.setOutput(0, empty ? data : lowering.add(convolution, {all, lowering.input(1), lowering.input(2)}));
    if (lowering.ports().hasOutput(1))
        lowering.setOutput(1, lowering.slice(all, Axis(2), -kept, kept > 0 ? INT64_MAX : 0));
}

}  // namespace graphstep
