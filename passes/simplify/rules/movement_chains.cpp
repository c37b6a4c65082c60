#include "core/ir/quantization.h"
#include "core/ops/math/matmul.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/transpose.h"
#include "passes/simplify/patterns.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

bool isQuantizedAlike(const WorkingGraph& graph, ValueId a, ValueId b) {
    return sameQuantization(graph.value(a).quantization, graph.value(b).quantization);
}

void transposeInProduct(RuleContext& context, NodeId id, Gemm gemm) {
    WorkingGraph& graph = context.graph;
    std::vector inputs{graph.input(id, 0), graph.input(id, 1), graph.input(id, 2)};
    if (!inputs.back()) inputs.pop_back();
    if (!isUsualFloat(graph.fact(inputs[0]).dtype) || graph.fact(inputs[0]).rank() != 2 ||
        graph.fact(inputs[1]).rank() != 2)
        return;
    for (const int side : {0, 1}) {
        const NodeId before = graph.producer(inputs[side]);
        const auto* transpose = graph.as<Transpose>(before);
        if (!transpose || transpose->permutation(2).isIdentity()) continue;
        inputs[side] = graph.input(before);
        (side == 0 ? gemm.transposeLeft : gemm.transposeRight) ^= true;
        Patch patch(graph.edits());
        patch.replace(graph.output(id),
                      patch.add(graph.nameOf(id), makeOperator(gemm), inputs, Patch::Spelling::OneNode));
        context.commit(patch, id, Gain::FewerNodes, mergedTitle(context, before, id),
                       Sentence() << "A matrix product can read its operand transposed.");
        return;
    }
}

/// By axis: start, end and step.
using Cuts = std::map<std::int64_t, std::array<std::int64_t, 3>>;

std::optional<Cuts> cutsOf(const WorkingGraph& graph, NodeId id) {
    const std::optional<Slice> slice = graph.canonicalAs<Slice>(id);
    if (!slice || !graph.fact(graph.input(id)).rank()) return std::nullopt;
    const Tensor* parts[] = {&slice->axes.literal(), &slice->starts.literal(), &slice->ends.literal(),
                             &slice->steps.literal()};
    if (!std::ranges::all_of(parts, [](const Tensor* part) { return bool(*part); })) return std::nullopt;
    Cuts cuts;
    const Ints axes = parts[0]->integers();
    for (std::size_t index = 0; index < axes.size(); ++index)
        cuts[axes[index]] = {parts[1]->integers()[index], parts[2]->integers()[index], parts[3]->integers()[index]};
    return cuts;
}

std::int64_t saturatedSum(std::int64_t a, std::int64_t b) {
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/// A Slice that takes exactly one of the parts that a Concat joined.
void bypassConcat(RuleContext& context, NodeId id, NodeId before) {
    WorkingGraph& graph = context.graph;
    const std::optional<Concat> concat = graph.canonicalAs<Concat>(before);
    const std::optional<Cuts> cuts = concat && !concat->activation ? cutsOf(graph, id) : std::nullopt;
    if (!cuts || cuts->size() != 1 || !cuts->contains(concat->axis.value()) || cuts->begin()->second[2] != 1) return;
    Dim start = 0;
    for (int index = 0; index < graph.node(before).meaning.dataInputs.size(); ++index) {
        const ValueId part = graph.input(before, index);
        if (start == Dim(cuts->begin()->second[0]) && haveSameShape(graph.fact(part), graph.fact(graph.output(id)))) {
            Patch patch(graph.edits());
            patch.replace(graph.output(id), part);
            context.commit(patch, id, Gain::FewerNodes, Sentence() << "Bypassed " << context.link(id),
                           Sentence() << "It takes exactly " << context.link(part) << " back out of "
                                      << context.link(before) << ".");
            return;
        }
        if (!graph.fact(part).shape) return;
        start = start + graph.fact(part).shape->at(concat->axis.value());
    }
}

}  // namespace

void mergeTransposes(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    if (const auto* gemm = graph.as<Gemm>(id)) return transposeInProduct(context, id, *gemm);
    if (const auto* product = graph.as<MatMul>(id))
        return transposeInProduct(context, id, {product->transposeLeft, product->transposeRight, product->scale});
    const auto* second = graph.as<Transpose>(id);
    const NodeId before = second ? graph.producer(graph.input(id)) : NodeId();
    const auto* first = graph.as<Transpose>(before);
    if (!first || !isQuantizedAlike(graph, graph.input(before), graph.output(id))) return;
    const int rank = graph.fact(graph.input(id)).rank().value_or(static_cast<int>(second->order.size()));
    if (rank == 0) return;
    const Permutation both = first->permutation(rank).then(second->permutation(rank));
    Patch patch(graph.edits());
    patch.replace(graph.output(id),
                  both.isIdentity()
                      ? graph.input(before)
                      : patch.add(graph.nameOf(id), makeOperator(Transpose{both.integers()}), {graph.input(before)}));
    context.commit(patch, id, Gain::NoMoreNodes, mergedTitle(context, before, id),
                   Sentence() << (both.isIdentity() ? "The second undoes the first."
                                                    : fmt::format("Together they put the axes in the order [{}].",
                                                                  fmt::join(both.order(), ", "))));
}

void mergeSlices(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const NodeId before = graph.as<Slice>(id) ? graph.producer(graph.input(id)) : NodeId();
    if (graph.as<Concat>(before)) return bypassConcat(context, id, before);
    if (!graph.as<Slice>(before) || !isQuantizedAlike(graph, graph.input(before), graph.output(id))) return;
    std::optional<Cuts> cuts = cutsOf(graph, before);
    const std::optional<Cuts> later = cutsOf(graph, id);
    if (!cuts || !later) return;
    for (const auto& [axis, cut] : *later) {
        const auto [earlier, isNewAxis] = cuts->emplace(axis, cut);
        if (isNewAxis) continue;
        const auto [start, end, step] = earlier->second;
        if (step != 1 || cut[2] < 1 || std::min({start, end, cut[0], cut[1]}) < 0) return;
        earlier->second = {saturatedSum(start, cut[0]), std::min(end, saturatedSum(start, cut[1])), cut[2]};
    }
    Ints axes;
    std::array<Ints, 3> lists;
    for (const auto& [axis, cut] : *cuts) {
        axes.push_back(axis);
        for (std::size_t part = 0; part < cut.size(); ++part) lists[part].push_back(cut[part]);
    }
    const Slice both{Operand(lists[0]), Operand(lists[1]), Operand(axes), Operand(lists[2])};
    Patch patch(graph.edits());
    patch.replace(graph.output(id), patch.add(graph.nameOf(id), makeOperator(both), {graph.input(before)}),
                  Patch::Shapes::Trusted);
    context.commit(patch, id, Gain::NoMoreNodes, mergedTitle(context, before, id),
                   Sentence() << "Their bounds are constant, so one Slice can take the same elements.");
}

void mergeConcats(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const std::optional<Concat> outer = graph.canonicalAs<Concat>(id);
    if (!outer || graph.value(graph.output(id)).quantization) return;
    std::vector<ValueId> parts;
    NodeId merged;
    for (int index = 0; index < graph.node(id).meaning.dataInputs.size(); ++index) {
        const ValueId part = graph.input(id, index);
        const NodeId before = graph.producer(part);
        if (graph.canonicalAs<Concat>(before) != Concat{outer->axis} || graph.edits().isOutput(part) ||
            graph.edits().uses(part).size() != 1) {
            parts.push_back(part);
            continue;
        }
        merged = before;
        for (int inner = 0; inner < graph.node(before).meaning.dataInputs.size(); ++inner)
            parts.push_back(graph.input(before, inner));
    }
    if (!merged) return;
    Patch patch(graph.edits());
    patch.replace(graph.output(id), patch.add(graph.nameOf(id), graph.node(id).meaning.op, parts),
                  Patch::Shapes::Trusted);
    context.commit(patch, id, Gain::FewerNodes, mergedTitle(context, merged, id),
                   Sentence() << "Both join along the same axis, and nothing else reads the first.");
}

}  // namespace graphstep::simplifying
