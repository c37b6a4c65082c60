#include "core/ops/attention/interleaved_attention.h"

#include "core/ops/layers.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/unary.h"
#include "core/ops/movement.h"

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
Tensor packedPart(const Tensor& packed, std::int64_t heads, std::int64_t parts, std::int64_t part) {
    const Extents& extents = packed.extents();
    const Extents rows{extents[0], elementCount(Extents{extents[1], heads}), extents[2] / heads / parts};
    const Tensor picked = slicesAt(packed.reshaped({rows[0], rows[1], parts, rows[2]}), 2, {part});
    return transposed(picked.reshaped(rows), {1, 0, 2});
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

void InterleavedScores::run(Execution& io) const {
    const bool together = io.inputCount() == 1;
    const Tensor queries = packedPart(io.input(0), heads, together ? 3 : 1, 0);
    const Tensor keys = together ? packedPart(io.input(0), heads, 3, 1) : packedPart(io.input(1), heads, 2, 0);
    const double scale = 1 / std::sqrt(static_cast<double>(queries.extents()[2]));
    deliver(io, compute(MatMul{.transposeRight = true, .scale = scale}, {queries, keys}));
}

void InterleavedContext::infer(Inference& facts) const {
    const Port packed = facts.input(0);
    const Port weights = facts.input(1);
    facts.sameType(facts.ports());
    const Size width = packedHeadWidth(facts, packed, heads, parts);
    facts.setRank(weights, 3, "the weights are a matrix for each head");
    facts.setShape(weights, {packed[1] * heads, weights[1], packed[0]}, "each query has a weight for every value");
    facts.setShape(facts.output(), {weights[1], packed[1], width * heads},
                   "each query gets a mixed value from every head");
}

void InterleavedContext::run(Execution& io) const {
    deliver(io,
            transposed(compute(MatMul{}, {io.input(1), packedPart(io.input(0), heads, parts, parts - 1)}), {1, 0, 2}));
}

void WidthScaling::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "scaling keeps the shape");
    if (facts.input(0).rank() == 0) throw Error("a scalar has no last axis");
}

void WidthScaling::run(Execution& io) const {
    const auto width = static_cast<double>(io.input(0).extents().back());
    deliver(io, compute(Unary{UnaryFunction::Affine, 1 / std::sqrt(width)}, {io.input(0)}));
}

}  // namespace graphstep
