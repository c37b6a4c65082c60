#include "passes/convert/fusions.h"

#include "core/ops/index/gather.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/rules.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/transpose.h"
#include "passes/convert/quantizer.h"

#include <cmath>

namespace graphstep::converting {
namespace {

using simplifying::WorkingGraph;

/// Null unless the operator is of one of the families, and has no activation yet.
template <class Family, class... Others>
OperatorPtr withActivation(const Operator& op, const kernels::Activation& activation) {
    if (const auto* found = op.as<Family>(); found && !found->activation) {
        Family fused = *found;
        fused.activation = activation;
        return makeOperator(std::move(fused));
    }
    if constexpr (sizeof...(Others) > 0) return withActivation<Others...>(op, activation);
    return nullptr;
}

}  // namespace

void fuseActivation(WorkingGraph& graph, NodeId id) {
    const std::optional<Unary> unary = graph.canonicalAs<Unary>(id);
    if (!unary || !isFloat(graph.fact(graph.input(id)).dtype)) return;
    const auto feederOf = [&](NodeId reader) {
        return graph.soleReader(graph.input(reader)) == reader ? graph.producer(graph.input(reader)) : NodeId();
    };
    // An activation does the same before a change of layout as after it.
    std::vector<NodeId> moves;
    NodeId before = feederOf(id);
    for (; graph.as<Transpose>(before) || graph.as<Reshape>(before); before = feederOf(before)) moves.push_back(before);
    const OperatorPtr fused = graph.op(before)
                                  ? withActivation<Convolution, TransposedConvolution, Dense, Elementwise, Pooling>(
                                        *graph.op(before), {unary->function, unary->alpha, unary->beta})
                                  : nullptr;
    if (!fused) return;
    const Node& layer = graph.node(before);
    Patch patch(graph.edits());
    try {
        ValueId result = patch.add(graph.nameOf(before), {fused, layer.inputs, layer.meaning.dataInputs},
                                   Patch::Spelling::OneNode)[0];
        for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
            Node moved = graph.node(*move);
            moved.inputs[moved.meaning.dataInputs[0]] = result;
            const Fact& fact = graph.fact(moved.outputs[0]);
            result = patch.add(std::move(moved), {{.stored = {fact.dtype, fact.shape}}})[0];
        }
        patch.replace(graph.output(id), result);
    } catch (const Error&) {
        return;  // The target has no such pair.
    }
    patch.erase(id);
    patch.eraseOrphans([&](NodeId other) { return graph.isRemovable(other); });
    patch.commit(before, Sentence() << "Fused " << graph.now().link(id) << " into " << graph.now().link(before),
                 Sentence() << fmt::format("{} applies {} as it writes its result.", layer.source->type,
                                           graph.node(id).source->type));
}

void padWithZeros(WorkingGraph& graph, NodeId id) {
    const Pad* pad = graph.as<Pad>(id);
    const Pooling* pool = pad ? graph.as<Pooling>(graph.soleReader(graph.output(id))) : nullptr;
    const Convolution* layer = pool ? graph.as<Convolution>(graph.producer(graph.input(id))) : nullptr;
    if (!layer || pool->kind != kernels::PoolKind::Max || !layer->activation) return;
    const auto& [function, low, high] = *layer->activation;
    const Tensor filler = graph.ports(id).value(pad->value);
    const auto amounts = graph.ports(id).integers(pad->pads);
    const bool isRectified = function == UnaryFunction::Relu || (function == UnaryFunction::Clip && low >= 0);
    if (!isRectified || !filler || filler.reals() != Reals{-HUGE_VAL} || !amounts || pool->size.empty()) return;
    // Otherwise a window could hold padding alone.
    if (std::ranges::max(*amounts) >= std::ranges::min(pool->size)) return;
    Pad zeros = *pad;
    zeros.value = {};
    Patch patch(graph.edits());
    const Node& node = graph.node(id);
    const ValueId padded = patch.add(graph.nameOf(id), {makeOperator(zeros), node.inputs, node.meaning.dataInputs})[0];
    patch.replace(graph.output(id), padded);
    patch.setOrigin(padded, {});
    patch.erase(id);
    patch.eraseOrphans([](NodeId) { return false; });
    patch.commit(id, Sentence() << graph.now().link(id) << " pads with zeros",
                 Sentence() << "No value before it is negative, so a zero never exceeds the max of its window.");
}

void avoidSlowBroadcast(WorkingGraph& graph, NodeId id) {
    constexpr std::int64_t maxStored = 1 << 14;
    const bool expands = graph.as<Expand>(id);
    const auto result = expands || graph.as<Where>(id) ? graph.fact(graph.output(id)).extents() : std::nullopt;
    const auto first = graph.fact(graph.input(id)).extents();
    if (!result || !first || graph.fact(graph.output(id)).dtype != DType::Float32 || elementCount(*result) == 0) return;
    const std::string name = graph.nameOf(id);
    Patch patch(graph.edits());
    const auto repeated = [&](const Tensor& tensor, const Extents& extents) {
        return patch.constant(name + "_constant", compute(Expand{Operand(extents)}, {tensor}));
    };
    if (expands) {
        Extents ones = *result;
        for (std::size_t back = 1; back <= first->size(); ++back)
            if (first->end()[-static_cast<std::ptrdiff_t>(back)] != 1) ones[ones.size() - back] = 1;
        constexpr std::size_t maxRankOfProduct = 6;
        if (elementCount(ones) > maxStored || ones.size() > maxRankOfProduct) return;
        const ValueId factors = repeated(Tensor::scalar(1.0F), ones);
        patch.replace(graph.output(id),
                      patch.add(name, makeOperator(Elementwise{BinaryFunction::Mul}), {graph.input(id), factors}));
    } else {
        std::vector<ValueId> inputs = graph.node(id).inputs;
        for (ValueId& input : inputs) {
            if (graph.fact(input).extents() == result) continue;
            if (!graph.constant(input) || elementCount(*result) > maxStored) return;
            input = repeated(graph.constant(input)->load(), *result);
        }
        if (inputs == graph.node(id).inputs) return;
        patch.replace(graph.output(id), patch.add(name, makeOperator(Where{}), inputs));
    }
    patch.erase(id);
    patch.eraseOrphans([](NodeId) { return false; });
    patch.commit(
        id,
        Sentence() << graph.now().link(id)
                   << (expands ? " multiplies by ones" : " gets constants of its result's shape"),
        Sentence() << fmt::format("The runtime's {} is slow when it has to broadcast.", graph.node(id).source->type));
}

void storeHalfWeights(WorkingGraph& graph) {
    constexpr std::int64_t fewestElements = 64;
    constexpr float largestHalf = 65504;
    for (const NodeId id : std::vector(graph.order())) {
        const bool isLayer = graph.op(id) && graph.op(id)->category() == Category::Layer;
        const ValueId old = graph.as<Gather>(id) ? graph.input(id) : isLayer ? graph.input(id, 1) : ValueId();
        const WeightPtr weight = graph.constant(old);
        if (!weight || weight->dtype != DType::Float32 || elementCount(weight->extents) < fewestElements) continue;
        const Tensor reals = weight->load();
        if (std::ranges::any_of(reals.elements<float>(), [](float x) { return std::abs(x) > largestHalf; })) continue;
        const std::string& name = graph.value(old).name;
        Patch patch(graph.edits());
        const ValueId half = patch.constant(name + "_float16", reals.cast(DType::Float16));
        const ValueId widened = Quantizer(patch, graph.edits(), name).convert(half, DType::Float32, nullptr);
        for (const Use& use : graph.edits().uses(old)) patch.redirect(use, widened);
        patch.eraseOrphans([](NodeId) { return false; });
        patch.commit(
            id, Sentence() << "Stored the weights of " << graph.now().link(id) << " as float16",
            Sentence()
                << "They take half the bytes, and keep about three digits. The layer still computes in float32.");
    }
}

}  // namespace graphstep::converting
