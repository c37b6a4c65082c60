#include "core/ops/attention/interleaved_attention.h"

#include "core/ops/layers.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/unary.h"

#include "core/ops/lowering.h"
#include <cmath>

namespace graphstep {
namespace {

Size packedHeadWidth(Inference& facts, const Port& packed, std::int64_t heads, std::int64_t parts) {
    if (heads < 1) throw Error("there cannot be {} heads", heads);
    facts.setRank(packed, 3, "a packed tensor is steps, batch and features");
    return exactShare(facts, packed[2], Size(heads) * parts,
                      "the features divide evenly among the heads and their parts");
}

/// As (batch × heads, steps, width).
ValueId packedPart(Lowering& lowering, int input, std::int64_t heads, std::int64_t parts, std::int64_t part) {
    const ValueId packed = lowering.input(input);
    const Shape& shape = lowering.shape(packed);
    const Shape rows{shape.at(0), shape.at(1) * heads, lowering.extent(packed, Axis(2)) / heads / parts};
    ValueId picked = packed;
    if (parts > 1)
        picked = lowering.slice(lowering.reshape(packed, {rows[0], rows[1], rows[2] * parts}), Axis(2),
                                part * *rows[2].constant(), (part + 1) * *rows[2].constant());
    return lowering.transpose(lowering.reshape(picked, rows), {1, 0, 2});
}

}  // namespace

void InterleavedScores::infer(Inference& facts) const {
    const bool together = facts.inputCount() == 1;
    const Port queries = facts.input(0);
    const Port keys = facts.input(together ? 0 : 1);
    facts.sameType(facts.ports());
    facts.equate(packedHeadWidth(facts, queries, heads, together ? 3 : 1),
                 packedHeadWidth(facts, keys, heads, together ? 3 : 2), "queries are as wide as keys");
    facts.equate(queries[1], keys[1], "queries and keys have one batch");
    facts.setShape(facts.output(), {queries[1] * heads, queries[0], keys[0]},
                   "in each head every query meets every key");
}

void InterleavedScores::lower(Lowering& lowering) const {
    const bool together = lowering.ports().inputCount() == 1;
    const ValueId queries = packedPart(lowering, 0, heads, together ? 3 : 1, 0);
    const ValueId keys = together ? packedPart(lowering, 0, heads, 3, 1) : packedPart(lowering, 1, heads, 2, 0);
    const double scale = 1 / std::sqrt(static_cast<double>(lowering.extent(queries, Axis(2))));
    lowering.setOutput(0, lowering.add(MatMul{.transposeRight = true, .scale = scale}, {queries, keys}));
}

void InterleavedContext::infer(Inference& facts) const {
    const Port packed = facts.input(0);
    const Port weights = facts.input(1);
    facts.sameType(facts.ports());
    const Size width = packedHeadWidth(facts, packed, heads, parts);
    facts.setRank(weights, 3, "the weights are a matrix for each head");
    facts.setShape(weights, {packed[1] * heads, weights[1], packed[0]}, "each query has a weight for every value");
    facts.setShape(facts.output(), {weights[1], packed[1], width * heads},
                   "each query gets a weighted sum from every head");
}

void InterleavedContext::lower(Lowering& lowering) const {
    const ValueId mixed = lowering.add(MatMul{}, {lowering.input(1), packedPart(lowering, 0, heads, parts, parts - 1)});
    const Shape& shape = lowering.shape(mixed);
    const Shape result{shape[1], lowering.shape(lowering.input(0))[1], shape[2] * heads};
    lowering.setOutput(0, lowering.reshape(lowering.transpose(mixed, {1, 0, 2}), result));
}

void WidthScaling::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "scaling keeps the shape");
    if (facts.input(0).rank() == 0) throw Error("a scalar has no last axis");
}

void WidthScaling::lower(Lowering& lowering) const {
    const auto width = static_cast<double>(lowering.extent(lowering.input(0), Axis(-1)));
    lowering.setOutput(0, lowering.scale(lowering.input(0), 1 / std::sqrt(width)));
}

}  // namespace graphstep
