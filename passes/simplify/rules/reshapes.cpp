#include "core/ir/quantization.h"
#include "core/ops/math/reduce.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/squeeze.h"
#include "passes/simplify/reshape_targets.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

constexpr std::size_t maxChainLength = 16;

/// The axes of size 1 that `longer` has besides those of `shorter`. Nothing if it differs in any other way.
std::optional<Ints> extraUnitAxes(const Shape& longer, const Shape& shorter) {
    Ints extra;
    std::size_t matched = 0;
    for (std::size_t axis = 0; axis < longer.size(); ++axis) {
        if (matched < shorter.size() && areEqual(longer[axis], shorter[matched]))
            ++matched;
        else if (longer[axis] == Dim(1))
            extra.push_back(static_cast<std::int64_t>(axis));
        else
            return std::nullopt;
    }
    return matched == shorter.size() && !extra.empty() ? std::optional(extra) : std::nullopt;
}

/// Whether a Reshape's target would give the same result for an input of another shape.
bool targetFits(const WorkingGraph& graph, NodeId id, const Reshape& reshape, const Fact& other) {
    if (reshape.codes == Reshape::Codes::Plain) return true;
    const std::optional<Shape> entries = sizesIn(graph.ports(id).operand(reshape.shape));
    if (!entries || reshape.fromEnd) return false;
    const Shape own = graph.fact(graph.input(id)).shape.value_or(Shape());
    for (std::size_t axis = 0; axis < entries->size(); ++axis) {
        const Dim& entry = (*entries)[axis];
        const bool copiesAlike = reshape.codes == Reshape::Codes::ZeroCopies && axis < own.size() &&
                                 axis < other.rank().value_or(0) && areEqual(own[axis], (*other.shape)[axis]);
        if (entry != Dim(-1) && !copiesAlike && !graph.facts().isAtLeast(entry, 1)) return false;
    }
    return true;
}

/// The single operators that could take `source` to the result of `last`, the best first.
std::vector<OperatorPtr> shortcutsFrom(const WorkingGraph& graph, ValueId source, NodeId last) {
    const Fact& from = graph.fact(source);
    const Fact& to = graph.fact(graph.output(last));
    std::vector<OperatorPtr> ways;
    if (from.shape && to.shape) {
        if (const auto axes = extraUnitAxes(*to.shape, *from.shape))
            ways.push_back(makeOperator(Unsqueeze{Operand(*axes)}));
        if (const auto axes = extraUnitAxes(*from.shape, *to.shape))
            ways.push_back(makeOperator(Squeeze{Operand(*axes)}));
    }
    for (const Ints& target : constantTargets(graph, from, last))
        ways.push_back(makeOperator(Reshape{Operand(target), Reshape::Codes::ZeroCopies}));
    return ways;
}

/// Whether the patch now makes the result of `last` straight from `source`.
bool bypassChain(Patch& patch, const WorkingGraph& graph, ValueId source, NodeId last) {
    if (haveSameShape(graph.fact(source), graph.fact(graph.output(last)))) {
        patch.replace(graph.output(last), source);
        return true;
    }
    const auto* reshape = graph.as<Reshape>(last);
    if (reshape && targetFits(graph, last, *reshape, graph.fact(source))) {
        patch.redirect({last, graph.node(last).meaning.dataInputs.front()}, source);
        return true;
    }
    for (const OperatorPtr& way : shortcutsFrom(graph, source, last)) {
        try {
            patch.replace(graph.output(last), patch.add(graph.nameOf(last), way, {source}, Patch::Spelling::OneNode));
            return true;
        } catch (const Error&) {
            continue;  // This dialect may have the next.
        }
    }
    return false;
}

/// For a node that only puts back, or drops, the axes that the Reduce before it reduced.
bool mergeIntoReduce(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const NodeId before = graph.producer(graph.input(id));
    if (!graph.as<Reduce>(before) || graph.soleReader(graph.input(id)) != id) return false;
    Reduce reduce = *graph.as<Reduce>(before);
    reduce.keepDims = !reduce.keepDims;
    const Node& node = graph.node(before);
    Patch patch(graph.edits());
    try {
        const ValueId result =
            patch
                .add(graph.nameOf(before), {makeOperator(reduce), node.inputs, node.meaning.dataInputs},
                     Patch::Spelling::OneNode)
                .front();
        if (!haveSameShape(patch.fact(result), graph.fact(graph.output(id)))) return false;
        patch.replace(graph.output(id), result);
    } catch (const Error&) {
        return false;
    }
    return context.commit(patch, id, Gain::FewerNodes, mergedTitle(context, before, id),
                          Sentence() << "The reduction itself can " << (reduce.keepDims ? "keep" : "drop")
                                     << " the axes that it reduces.");
}

void mergeChainEndingIn(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    if (mergeIntoReduce(context, id)) return;
    std::vector<ValueId> sources;
    for (NodeId link = graph.producer(graph.input(id)); onlyReshapes(graph, link) && sources.size() < maxChainLength;
         link = graph.producer(graph.input(link))) {
        if (!sameQuantization(graph.value(graph.input(link)).quantization, graph.value(graph.output(id)).quantization))
            break;
        sources.push_back(graph.input(link));
    }
    for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
        Patch patch(graph.edits());
        // A node that stays for another reader is bypassed too, since that reader may then do the same.
        if (bypassChain(patch, graph, *source, id) &&
            context.commit(patch, id, Gain::NoMoreNodes,
                           Sentence() << "Merged the reshapes that end in " << context.link(id),
                           Sentence() << "Each keeps the order of the elements, so " << context.link(*source) << " ("
                                      << graph.fact(*source).displayShape() << ") can go straight to "
                                      << graph.fact(graph.output(id)).displayShape() << "."))
            return;
    }
}

}  // namespace

void mergeReshapes(RuleContext& context) {
    // A whole chain is tried first, as one step.
    for (const bool atEnds : {true, false})
        context.forEachNode([&](NodeId id) {
            if (onlyReshapes(context.graph, id) &&
                atEnds != onlyReshapes(context.graph, context.graph.soleReader(context.graph.output(id))))
                mergeChainEndingIn(context, id);
        });
}

}  // namespace graphstep::simplifying
