#include "core/ops/execution.h"
#include "core/ops/math/unary.h"
#include "core/ops/nn/normalization.h"
#include "passes/simplify/foldable_layer.h"
#include "passes/simplify/rules.h"

#include <cmath>

namespace graphstep::simplifying {
namespace {

constexpr std::size_t maxAffineChain = 4;

enum class AffineKind { None, BatchNorm, Scale, Bias };

/// A node that scales or shifts one tensor by constants.
struct AffineNode {
    AffineKind kind = AffineKind::None;
    NodeId id;
    ValueId data;
};

AffineNode affineNodeAt(const WorkingGraph& graph, NodeId id) {
    using enum BinaryFunction;
    if (const auto* batchNorm = graph.as<BatchNormalization>(id)) {
        const auto& outputs = graph.node(id).outputs;
        for (int index = 1; index < graph.node(id).meaning.dataInputs.size(); ++index)
            if (graph.input(id, index) && !graph.constant(graph.input(id, index))) return {};
        if (batchNorm->training ||
            std::any_of(outputs.begin() + 1, outputs.end(), [&](ValueId each) { return graph.isRead(each); }))
            return {};
        return {AffineKind::BatchNorm, id, graph.input(id)};
    }
    if (const auto* unary = graph.as<Unary>(id); unary && unary->function == UnaryFunction::Neg)
        return {AffineKind::Scale, id, graph.input(id)};
    const auto* op = graph.as<Elementwise>(id);
    if (!op || op->activation || op->average || graph.node(id).inputs.size() != (op->scalar ? 1 : 2)) return {};
    const bool isConstantFirst = op->scalar ? op->scalarFirst : graph.constant(graph.input(id)) != nullptr;
    if (!op->scalar && isConstantFirst == (graph.constant(graph.input(id, 1)) != nullptr)) return {};
    const ValueId data = graph.input(id, !op->scalar && isConstantFirst ? 1 : 0);
    if (op->function == Mul || (op->function == Div && !isConstantFirst) || (op->function == Sub && isConstantFirst))
        return {AffineKind::Scale, id, data};
    return op->function == Add || op->function == Sub ? AffineNode{AffineKind::Bias, id, data} : AffineNode();
}

/// Runs the node's own kernel on zeros and on ones, which covers every way to spell and to broadcast its constants.
/// Throws Error if they vary along another axis than the channels'.
ChannelAffine measuredAffine(const WorkingGraph& graph, const AffineNode& affine, const Extents& extents) {
    const Node& node = graph.node(affine.id);
    const auto resultFor = [&](double probe) {
        std::vector<Tensor> inputs;
        for (const ValueId input : node.inputs) {
            const WeightPtr weight = graph.constant(input);
            if (weight && elementCount(weight->extents) > elementCount(extents))
                throw Error("it is not one number per channel");
            inputs.push_back(input == affine.data ? Tensor::of(extents, Reals(elementCount(extents), probe))
                             : weight             ? weight->load().cast(DType::Float64)
                                                  : Tensor());
        }
        const Tensor result =
            checkAndRun(*node.meaning.op, std::move(inputs), node.meaning.dataInputs, 0, {true}, nullptr).front();
        if (result.extents() != extents) throw Error("it is not one number per channel");
        return result.reals();
    };
    ChannelAffine measured{resultFor(1), resultFor(0)};
    for (std::size_t channel = 0; channel < measured.scale.size(); ++channel) {
        measured.scale[channel] =
            affine.kind == AffineKind::Bias ? 1 : measured.scale[channel] - measured.shift[channel];
        if (!std::isfinite(measured.scale[channel] + measured.shift[channel])) throw Error("it is not finite");
    }
    return measured;
}

std::string_view reasonForFold(AffineKind kind) {
    if (kind == AffineKind::BatchNorm)
        return "Outside training it scales and shifts each channel by constants, so the layer's weights and bias can "
               "do the same.";
    return kind == AffineKind::Scale
               ? "It scales each channel by a constant, so the layer's weights and bias can be scaled instead."
               : "It adds a constant to each channel, which can be part of the layer's bias.";
}

/// A dialect that has no bias input leaves an addition between the layer and the node, so those are folded with it.
void foldAffine(RuleContext& context, NodeId id, AffineKind kind) {
    WorkingGraph& graph = context.graph;
    std::vector chain{affineNodeAt(graph, id)};
    if (chain.front().kind != kind) return;
    std::optional<FoldableLayer> layer;
    NodeId before;
    while (true) {
        if (graph.soleReader(chain.back().data) != chain.back().id) return;
        before = graph.producer(chain.back().data);
        if ((layer = FoldableLayer::at(graph, before))) break;
        chain.push_back(affineNodeAt(graph, before));
        if (chain.back().kind != AffineKind::Bias || chain.size() > maxAffineChain) return;
    }
    ChannelAffine affine = measuredAffine(graph, chain.back(), layer->channelExtents());
    for (auto link = chain.rbegin() + 1; link != chain.rend(); ++link)
        affine = affine.then(measuredAffine(graph, *link, layer->channelExtents()));
    Patch patch(graph.edits());
    patch.replace(graph.output(id), layer->addFolded(patch, affine));
    context.commit(patch, id, kind == AffineKind::BatchNorm ? Gain::NoMoreNodes : Gain::FewerNodes,
                   Sentence() << "Folded " << context.link(id) << " into " << context.link(before),
                   Sentence() << reasonForFold(kind));
}

}  // namespace

void foldBatchNorm(RuleContext& context, NodeId id) {
    foldAffine(context, id, AffineKind::BatchNorm);
}

void foldScale(RuleContext& context, NodeId id) {
    foldAffine(context, id, AffineKind::Scale);
}

void foldBias(RuleContext& context, NodeId id) {
    foldAffine(context, id, AffineKind::Bias);
}

}  // namespace graphstep::simplifying
