#include "core/ops/execution.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/unary.h"
#include "passes/simplify/patterns.h"
#include "passes/simplify/rules.h"

#include <cmath>

namespace graphstep::simplifying {
namespace {

/// The bits of precision and the range of the types whose casts all runtimes agree on.
struct NumberRange {
    int digits = 0;
    int exponent = 0;
    bool hasSign = false;
};

std::optional<NumberRange> rangeOfType(DType dtype) {
    switch (dtype) {
    case DType::Bool: return NumberRange{1, 1, false};
    case DType::Float16: return NumberRange{11, 15, true};
    case DType::BFloat16: return NumberRange{8, 127, true};
    case DType::Float32: return NumberRange{24, 127, true};
    case DType::Float64: return NumberRange{53, 1023, true};
    default: break;
    }
    if (!isInteger(dtype) || bitSize(dtype) < 8) return std::nullopt;
    const int digits = bitSize(dtype) - (isSigned(dtype) ? 1 : 0);
    return NumberRange{digits, digits, isSigned(dtype)};
}

bool holdsEveryValue(DType wide, DType narrow) {
    const auto outer = rangeOfType(wide);
    const auto inner = rangeOfType(narrow);
    return outer && inner && (isFloat(wide) || !isFloat(narrow)) && outer->digits >= inner->digits &&
           outer->exponent >= inner->exponent && (outer->hasSign || !inner->hasSign);
}

/// The other operand and the constant, if the node multiplies a tensor by one.
std::optional<std::pair<ValueId, WeightPtr>> scalingAt(const WorkingGraph& graph, NodeId id) {
    for (int side = 0; side < 2 && binaryNode(graph, id, BinaryFunction::Mul); ++side)
        if (const WeightPtr factor = graph.constant(graph.input(id, side)); factor && graph.input(id, 1 - side))
            return std::pair(graph.input(id, 1 - side), factor);
    return std::nullopt;
}

}  // namespace

void mergeCasts(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    if (!graph.as<Cast>(id)) return;
    Cast cast = *graph.as<Cast>(id);
    const DType to = graph.fact(graph.output(id)).dtype;
    if (to == DType::Unknown || cast.reinterprets || graph.value(graph.input(id)).quantization) return;
    Patch patch(graph.edits());
    if (std::exchange(cast.to, to) == DType::Unknown) {
        patch.replace(graph.output(id), patch.add(graph.nameOf(id), makeOperator(cast), {graph.input(id)}));
        context.commit(patch, id, Gain::NoMoreNodes, Sentence() << context.link(id) << " became a Cast",
                       Sentence() << "The type that it takes from its second input is always " << nameOf(to) << ".");
        return;
    }
    const NodeId before = graph.producer(graph.input(id));
    if (!graph.as<Cast>(before) || graph.as<Cast>(before)->reinterprets) return;
    const ValueId source = graph.input(before);
    const DType from = graph.fact(source).dtype;
    const DType between = graph.fact(graph.input(id)).dtype;
    // Out of range, an integer wraps around and a float does not.
    const bool overflowsAlike = isFloat(from) == isFloat(between) || !isInteger(to) || holdsEveryValue(to, from);
    if (!holdsEveryValue(between, from) || !rangeOfType(to) || !overflowsAlike || graph.value(source).quantization)
        return;
    patch.replace(graph.output(id), from == to ? source : patch.add(graph.nameOf(id), makeOperator(cast), {source}));
    context.commit(patch, id, Gain::NoMoreNodes, mergedTitle(context, before, id),
                   Sentence() << fmt::format("{} holds every {} value exactly, so the first Cast loses nothing.",
                                             nameOf(between), nameOf(from)));
}

void mergeClips(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const auto second = clipRangeOf(graph, id);
    const NodeId before = second ? graph.producer(graph.input(id)) : NodeId();
    const auto first = clipRangeOf(graph, before);
    if (!first) return;
    const ClipRange both{std::clamp(first->low, second->low, second->high),
                         std::clamp(first->high, second->low, second->high)};
    Patch patch(graph.edits());
    if (both == *first)
        patch.replace(graph.output(id), graph.input(id));
    else if (both == *second)
        patch.redirect({id, graph.node(id).meaning.dataInputs.front()}, graph.input(before));
    else
        patch.replace(graph.output(id),
                      patch.add(graph.nameOf(id), makeOperator(Unary{UnaryFunction::Clip, both.low, both.high}),
                                {graph.input(before)}));
    context.commit(patch, id, Gain::FewerNodes, mergedTitle(context, before, id),
                   Sentence() << fmt::format("Together they limit each element to the range from {:g} to {:g}.",
                                             both.low, both.high));
}

void mergeScales(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const auto second = scalingAt(graph, id);
    const NodeId before = second ? graph.producer(second->first) : NodeId();
    const auto first = scalingAt(graph, before);
    if (!first || first->second->dtype != DType::Float32 || graph.soleReader(second->first) != id) return;
    const Tensor factors[] = {first->second->load(), second->second->load()};
    if (std::min(factors[0].count(), factors[1].count()) > 1 && factors[0].extents() != factors[1].extents()) return;
    const Tensor product = compute(Elementwise{BinaryFunction::Mul}, {factors[0], factors[1]});
    // Extreme factors may be there to overflow, or to undo each other.
    const auto isModerate = [](const Tensor& tensor) {
        return std::ranges::all_of(tensor.elements<float>(),
                                   [](float x) { return x == 0 || (std::abs(x) > 1e-12F && std::abs(x) < 1e12F); });
    };
    if (!isModerate(factors[0]) || !isModerate(factors[1])) return;
    Patch patch(graph.edits());
    const ValueId both = patch.constant(graph.nameOf(id) + "_factor", product);
    patch.replace(graph.output(id),
                  patch.add(graph.nameOf(id), makeOperator(Elementwise{BinaryFunction::Mul}), {first->first, both}));
    context.commit(patch, id, Gain::FewerNodes, mergedTitle(context, before, id),
                   Sentence() << "Both multiply by constants, so one multiplication by their product does the same.");
}

void mergeUnary(RuleContext& context, NodeId id) {
    using enum UnaryFunction;
    WorkingGraph& graph = context.graph;
    const auto* op = graph.as<Unary>(id);
    if (!op && !graph.as<Where>(id)) return;
    const NodeId before = graph.producer(graph.input(id));
    const ValueId source = operandOfUnary(graph, graph.input(id), op ? op->function : Not);
    const bool negatesTruth = graph.fact(source).dtype == DType::Bool;
    if (!source) return;
    Patch patch(graph.edits());
    std::string_view reason;
    if (!op && negatesTruth) {
        const std::vector<int>& ports = graph.node(id).meaning.dataInputs;
        patch.redirect({id, ports[0]}, source);
        patch.redirect({id, ports[1]}, graph.input(id, 2));
        patch.redirect({id, ports[2]}, graph.input(id, 1));
        reason = "Swapping the two choices does what negating the condition did.";
    } else if (op && (op->function == Neg || (op->function == Not && negatesTruth))) {
        patch.replace(graph.output(id), source);
        reason = "The second undoes the first.";
    } else if (op &&
               std::ranges::count(std::array{Abs, Sign, Ceil, Floor, Trunc, Round, RoundAway}, op->function) > 0) {
        patch.replace(graph.output(id), graph.input(id));
        reason = "Applying this function a second time changes nothing.";
    } else {
        return;
    }
    context.commit(patch, id, Gain::FewerNodes, mergedTitle(context, before, id), Sentence() << reason);
}

}  // namespace graphstep::simplifying
