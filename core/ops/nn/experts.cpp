#include "core/ops/nn/experts.h"

#include "core/ops/index/gather.h"
#include "core/ops/index/scatter.h"
#include "core/ops/layers.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/top_k.h"
#include "core/ops/math/unary.h"
#include "core/ops/nn/softmax.h"
#include "core/ops/pieces.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/rules.h"
#include "core/ops/shape/slice.h"

#include <numeric>

namespace graphstep {
namespace {

/// The first of a layer's four inputs.
enum ExpertLayer : std::uint8_t { FirstLayer = 2, SecondLayer = 6, ThirdLayer = 10 };

/// Shares the tensor's memory, so that a large table is not copied.
Tensor ofExpert(const Tensor& all, std::int64_t expert) {
    if (!all) return all;
    const std::size_t bytes = all.bytes().size() / all.extents()[0];
    return Tensor::over(all.dtype(), {all.extents().begin() + 1, all.extents().end()},
                        {all.bytes().subspan(expert * bytes, bytes), std::make_shared<const Tensor>(all)});
}

Tensor throughExpertLayer(const MixtureOfExperts& op, const Execution& io, int layer, std::int64_t expert,
                          const Tensor& x) {
    const Tensor weights = ofExpert(io.input(layer), expert);
    const Tensor bias = castIfPresent(ofExpert(io.input(layer + 3), expert), DType::Float32);
    if (op.bits == 0) return compute(Dense{}, {x, weights.cast(DType::Float32), bias});
    const Tensor scales = ofExpert(io.input(layer + 1), expert);
    const std::int64_t units = weights.extents()[0];
    const std::int64_t features = x.extents()[1];
    const auto block =
        static_cast<int>(features / std::max<std::int64_t>(1, scales.count() / std::max<std::int64_t>(1, units)));
    return compute(PackedMatMul{features, units, op.bits, block},
                   {x, weights, scales, ofExpert(io.input(layer + 2), expert), {}, bias});
}

Tensor throughExpert(const MixtureOfExperts& op, const Execution& io, std::int64_t expert, const Tensor& x) {
    Tensor gate = throughExpertLayer(op, io, FirstLayer, expert, x);
    Tensor value = io.input(ThirdLayer) ? throughExpertLayer(op, io, ThirdLayer, expert, x) : Tensor();
    if (const std::int64_t width = gate.extents()[1]; op.gating != MixtureOfExperts::Gating::None) {
        const bool isInterleaved = op.gating == MixtureOfExperts::Gating::Interleaved;
        const auto part = [&](std::int64_t index) {
            return isInterleaved
                       ? compute(Slice{Operand(Ints{index}), Operand(Ints{width}), Operand(Ints{1}), Operand(Ints{2})},
                                 {gate})
                       : pieceOf(gate, 1, index * width / 2, width / 2);
        };
        value = part(1);
        gate = part(0);
    }
    if (value && op.limit) {
        gate = compute(Unary{UnaryFunction::Clip, -HUGE_VAL, *op.limit}, {gate});
        value = compute(Unary{UnaryFunction::Clip, -*op.limit, *op.limit}, {value});
    }
    gate = activated(gate, op.activation);
    if (value)
        gate = compute(Elementwise{BinaryFunction::Mul},
                       {gate, compute(Unary{UnaryFunction::Affine, 1, op.valueOffset}, {value})});
    return throughExpertLayer(op, io, SecondLayer, expert, gate);
}

}  // namespace

void MixtureOfExperts::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port router = facts.input(1);
    if (bits != 0 && bits != 2 && bits != 4 && bits != 8) throw Error("weights of {} bits do not fill bytes", bits);
    facts.sameType({data, facts.output()});
    facts.sameShape({data, facts.output()}, "each token keeps its width");
    facts.setRank(router, 2, "each token has a score for each expert");
    if (!data.rank()) return;
    const Sizes dims = data.dims();
    facts.equate(router[0], product(std::span(dims).first(std::max<std::size_t>(dims.size(), 1) - 1)),
                 "each token has a score for each expert");
    facts.requireAtMost(1, chosen, "a token goes to at least one expert");
    facts.requireAtMost(chosen, router[1], "a token goes to some of the experts");
    for (const int layer : {FirstLayer, SecondLayer, ThirdLayer}) {
        const Port weights = facts.input(layer);
        if (!weights.present()) continue;
        facts.setShape(weights, {router[1], layer == SecondLayer ? data[-1] : Size(), {}},
                       "each expert has a matrix of weights");
        if (layer != SecondLayer)
            facts.equate(weights[2] * (bits == 0 ? 1 : 8 / bits), data[-1], "a unit reads every feature");
        if (bits != 0 && !facts.input(layer + 1).present()) throw Error("quantized weights need scales");
        for (const int other : {1, 2, 3})
            if (const Port port = facts.input(layer + other); port.rank())
                facts.equate(port[0], router[1], "each expert has its own");
    }
}

void MixtureOfExperts::run(Execution& io) const {
    const std::int64_t tokens = io.input(1).extents()[0];
    const Tensor data = io.input(0).cast(DType::Float32).reshaped({tokens, io.input(0).extents().back()});
    const Tensor chances = compute(Softmax{}, {io.input(1).cast(DType::Float32)});
    const std::vector<Tensor> best = evaluate(FamilyOperator(TopK{Operand(Ints{chosen})}), {chances}, 2);
    const Reals shares = best[0].reals();
    const Ints experts = best[1].integers();
    std::map<std::int64_t, std::pair<Ints, Reals>> byExpert;
    for (std::int64_t at = 0; at < std::ssize(experts); ++at) {
        const auto own = shares.begin() + at / chosen * chosen;
        byExpert[experts[at]].first.push_back(at / chosen);
        byExpert[experts[at]].second.push_back(shares[at] / (normalizes ? std::accumulate(own, own + chosen, 0.0) : 1));
    }
    Tensor result = Tensor::zeros(DType::Float32, data.extents());
    for (const auto& [expert, routed] : byExpert) {
        const Extents column{std::ssize(routed.first), 1};
        const Tensor results = throughExpert(*this, io, expert, compute(Gather{}, {data, Tensor::list(routed.first)}));
        const Tensor weighted = compute(Elementwise{BinaryFunction::Mul},
                                        {results, Tensor::of(column, routed.second).cast(DType::Float32)});
        result = compute(ScatterND{kernels::Merge::Add}, {result, Tensor::of(column, routed.first), weighted});
    }
    deliver(io, result);
}

Dim MixtureOfExperts::operations(const PortFacts& ports) const {
    if (ports.input(1).rank() != 2) return {};
    const Shape& routed = *ports.input(1).shape;
    const Dim weights = ports.input(FirstLayer).count() + ports.input(SecondLayer).count() +
                        (ports.hasInput(ThirdLayer) ? ports.input(ThirdLayer).count() : Dim(0));
    return 2 * routed[0] * chosen * floorDiv(weights, routed[1]) * (bits == 0 ? 1 : 8 / bits);
}

std::string MixtureOfExperts::summary(const PortFacts& ports) const {
    return ports.input(1).rank() == 2 ? fmt::format("{} of {}", chosen, ports.input(1).shape->back().display()) : "";
}

}  // namespace graphstep
