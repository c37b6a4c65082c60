#include "core/ir/dialect.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/slice.h"
#include "passes/simplify/reshape_targets.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

/// The input that feeds an operand, if a run computes it.
ValueId computedInput(const WorkingGraph& graph, NodeId id, const Operand& operand) {
    const ValueId input = operand.input() < 0 ? ValueId() : graph.node(id).inputs[operand.input()];
    return graph.producer(input) && !graph.value(input).weight ? input : ValueId();
}

void redirectToConstant(Patch& patch, const WorkingGraph& graph, NodeId id, const Operand& operand,
                        const Ints& numbers) {
    const ValueId old = computedInput(graph, id, operand);
    const Tensor list = Tensor::list(numbers).cast(graph.fact(old).dtype);
    const std::string name = fmt::format("{}_{}", graph.nameOf(id), graph.node(id).inputName(operand.input()));
    patch.redirect({id, operand.input()}, patch.constant(name, list));
}

void giveReshapeConstant(RuleContext& context, NodeId id, const Reshape reshape) {
    WorkingGraph& graph = context.graph;
    if (!computedInput(graph, id, reshape.shape)) return;
    for (const Ints& target : constantTargets(graph, graph.fact(graph.input(id)), id)) {
        Patch patch(graph.edits());
        if (reshape.codes != Reshape::Codes::Plain || std::ranges::count(target, 0) == 0) {
            redirectToConstant(patch, graph, id, reshape.shape, target);
        } else {
            try {
                const OperatorPtr copying = makeOperator(Reshape{Operand(target), Reshape::Codes::ZeroCopies});
                patch.replace(graph.output(id),
                              patch.add(graph.nameOf(id), copying, {graph.input(id)}, Patch::Spelling::OneNode));
            } catch (const Error&) {
                continue;  // This dialect has no code that copies a size.
            }
        }
        context.commit(patch, id, Gain::NoMoreNodes, Sentence() << context.link(id) << " got a constant target shape",
                       Sentence() << "Its result is " << listText(*graph.fact(graph.output(id)).shape)
                                  << " at every input size. The target " << targetText(target) << ", gives the same.");
        return;
    }
}

void giveExpandConstant(RuleContext& context, NodeId id, const Expand expand) {
    WorkingGraph& graph = context.graph;
    const ValueId computed = computedInput(graph, id, expand.shape);
    const std::optional<Shape>& data = graph.fact(graph.input(id)).shape;
    const std::optional<Shape> sizes = sizesIn(graph.fact(computed));
    if (!computed || !data || !sizes || !traitsOf(graph.node(id).source->dialect).expandsBothWays) return;
    Ints target(sizes->size());
    for (std::size_t back = 1; back <= sizes->size(); ++back) {
        const Dim& size = sizes->end()[-back];
        if (!size.constant() && (back > data->size() || !areEqual(size, data->end()[-back]))) return;
        target.end()[-back] = size.constant().value_or(1);
    }
    Patch patch(graph.edits());
    redirectToConstant(patch, graph, id, expand.shape, target);
    context.commit(
        patch, id, Gain::NoMoreNodes, Sentence() << context.link(id) << " got a constant target shape",
        Sentence() << fmt::format("The open sizes in {} are those that its input has already. A 1 keeps such a "
                                  "size, so [{}] gives the same.",
                                  listText(*sizes), fmt::join(target, ", ")));
}

/// A number that marks the same place on an axis as a computed bound does, for a slice that goes forward.
std::optional<std::int64_t> constantBound(const WorkingGraph& graph, const Dim& bound, const Dim& extent,
                                          std::int64_t end) {
    if (bound.constant()) return bound.constant();
    if (graph.facts().isAtLeast(bound - extent, 0)) return end;
    const std::optional<std::int64_t> fromEnd = (bound - extent).constant();
    return graph.facts().isAtLeast(bound, 0) ? fromEnd : std::nullopt;
}

void giveSliceConstants(RuleContext& context, NodeId id, const Slice slice) {
    WorkingGraph& graph = context.graph;
    const PortFacts ports = graph.ports(id);
    const std::optional<Shape>& data = ports.input(0).shape;
    const auto steps = slice.steps.present() ? ports.integers(slice.steps) : Ints();
    const auto axes = slice.axes.present() ? ports.integers(slice.axes) : Ints();
    if (!data || !steps || !axes || slice.sizes.present() ||
        std::ranges::any_of(*steps, [](std::int64_t step) { return step < 1; }))
        return;
    Patch patch(graph.edits());
    Strings changes;
    for (const Operand* operand : {&slice.starts, &slice.ends}) {
        const Fact& computed = graph.fact(computedInput(graph, id, *operand));
        const Shape bounds = sizesIn(computed).value_or(Shape());
        Ints numbers;
        for (std::size_t index = 0; index < bounds.size(); ++index) {
            const Axis axis(index < axes->size() ? (*axes)[index] : static_cast<std::int64_t>(index));
            const Dim& extent = (*data)[axis.resolve(static_cast<int>(data->size()))];
            if (const auto number =
                    constantBound(graph, bounds[index], extent, computed.dtype == DType::Int64 ? INT64_MAX : INT32_MAX))
                numbers.push_back(*number);
        }
        if (bounds.empty() || numbers.size() < bounds.size()) continue;
        redirectToConstant(patch, graph, id, *operand, numbers);
        changes.push_back(fmt::format("[{}] marks the same place as {}", fmt::join(numbers, ", "), listText(bounds)));
    }
    if (changes.empty()) return;
    context.commit(
        patch, id, Gain::NoMoreNodes, Sentence() << context.link(id) << " got constant bounds",
        Sentence() << fmt::format("On an input of {}, {}. A negative bound counts from the end, and a large one "
                                  "stops there.",
                                  listText(*data), fmt::join(changes, " and ")));
}

}  // namespace

void makeSizeOperandsConstant(RuleContext& context, NodeId id) {
    const WorkingGraph& graph = context.graph;
    if (graph.computesSizes(id)) return;
    if (const auto* reshape = graph.as<Reshape>(id))
        giveReshapeConstant(context, id, *reshape);
    else if (const auto* expand = graph.as<Expand>(id))
        giveExpandConstant(context, id, *expand);
    else if (const auto* slice = graph.as<Slice>(id))
        giveSliceConstants(context, id, *slice);
}

}  // namespace graphstep::simplifying
