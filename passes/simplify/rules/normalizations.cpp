#include "core/ops/math/reduce.h"
#include "core/ops/nn/normalization.h"
#include "passes/simplify/patterns.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

/// A mean over all axes from `axis` on, which it keeps.
struct TrailingMean {
    ValueId operand;
    int axis = 0;
};

std::optional<TrailingMean> trailingMeanOf(const WorkingGraph& graph, ValueId value) {
    const NodeId id = graph.producer(value);
    const std::optional<Reduce> reduce = graph.canonicalAs<Reduce>(id);
    if (!reduce || reduce->reduction != Reduction::Mean || !reduce->keepDims || !reduce->axes.literal())
        return std::nullopt;
    const Ints axes = reduce->axes.literal().integers();
    const std::optional<int> rank = graph.fact(graph.input(id)).rank();
    if (axes.empty() || !rank || axes.front() + std::ssize(axes) != *rank) return std::nullopt;
    return TrailingMean{graph.input(id), static_cast<int>(axes.front())};
}

/// What is under the root, if the value is one over a square root.
ValueId underInverseRoot(const WorkingGraph& graph, ValueId value) {
    if (const ValueId operand = operandOfUnary(graph, value, UnaryFunction::Rsqrt)) return operand;
    ValueId root = operandOfUnary(graph, value, UnaryFunction::Reciprocal);
    if (const NodeId id = graph.producer(value);
        binaryNode(graph, id, BinaryFunction::Div) && scalarOf(graph, graph.input(id)) == 1.0)
        root = graph.input(id, 1);
    return operandOfUnary(graph, root, UnaryFunction::Sqrt);
}

/// data / sqrt(mean(data²) + epsilon)
struct RootMeanSquare {
    ValueId data;
    int axis = 0;
    double epsilon = 0;
};

std::optional<RootMeanSquare> dividedByRootMeanSquare(const WorkingGraph& graph, NodeId id) {
    ValueId data;
    ValueId underRoot;
    if (binaryNode(graph, id, BinaryFunction::Div)) {
        data = graph.input(id);
        underRoot = operandOfUnary(graph, graph.input(id, 1), UnaryFunction::Sqrt);
    }
    for (int side = 0; side < 2 && !underRoot && binaryNode(graph, id, BinaryFunction::Mul); ++side) {
        data = graph.input(id, side);
        underRoot = underInverseRoot(graph, graph.input(id, 1 - side));
    }
    const std::optional<Shifted> shift = shiftOf(graph, underRoot);
    const std::optional<TrailingMean> mean = shift ? trailingMeanOf(graph, shift->tensor) : std::nullopt;
    if (!mean || !isUsualFloat(graph.fact(data).dtype)) return std::nullopt;
    const Product square = productOf(graph, mean->operand, data);
    return square.coefficient == 1 && square.is(1, data, 2)
               ? std::optional(RootMeanSquare{data, mean->axis, shift->number})
               : std::nullopt;
}

/// The tensor whose mean over those axes was taken off to give `value`. None if it was made in another way.
ValueId beforeCentering(const WorkingGraph& graph, ValueId value, int axis) {
    const NodeId id = graph.producer(value);
    const auto mean =
        binaryNode(graph, id, BinaryFunction::Sub) ? trailingMeanOf(graph, graph.input(id, 1)) : std::nullopt;
    return mean && mean->axis == axis && mean->operand == graph.input(id) ? mean->operand : ValueId();
}

/// If the one reader of `last` applies `function` with a constant of these extents: that constant. `last` moves on.
ValueId takeParameter(const WorkingGraph& graph, NodeId& last, BinaryFunction function, const Extents& extents) {
    const ValueId result = graph.output(last);
    const NodeId reader = graph.soleReader(result);
    if (!binaryNode(graph, reader, function)) return {};
    const ValueId other = graph.input(reader, graph.input(reader) == result ? 1 : 0);
    if (!graph.constant(other) || graph.constant(other)->extents != extents) return {};
    last = reader;
    return other;
}

void fuseNormalization(RuleContext& context, NodeId id, const RootMeanSquare& core, ValueId x, bool centers) {
    WorkingGraph& graph = context.graph;
    const Fact& data = graph.fact(x);
    const auto extents = Fact{.shape = Shape(data.shape->begin() + core.axis, data.shape->end())}.extents();
    if (!extents) return;
    NodeId last = id;
    Patch patch(graph.edits());
    std::vector inputs{x, takeParameter(graph, last, BinaryFunction::Mul, *extents)};
    if (const ValueId bias = centers ? takeParameter(graph, last, BinaryFunction::Add, *extents) : ValueId())
        inputs.push_back(bias);
    if (!inputs[1])
        inputs[1] = patch.constant(graph.nameOf(id) + "_scale",
                                   Tensor::of(*extents, Reals(elementCount(*extents), 1)).cast(data.dtype));
    LayerNormalization op{{Axis(core.axis - *data.rank()), true}};
    op.epsilon = core.epsilon;
    op.centers = centers;
    patch.replace(graph.output(last),
                  patch.add(graph.nameOf(last), makeOperator(op), inputs, Patch::Spelling::OneNode));
    context.commit(
        patch, last, Gain::FewerNodes,
        Sentence() << "Recognized " << (centers ? "LayerNorm" : "RMSNorm") << " at " << context.link(last),
        Sentence() << "These nodes " << (centers ? "subtract the mean from " : "divide ") << context.link(x)
                   << (centers ? " and divide by the standard deviation" : " by its root mean square")
                   << fmt::format(", over the axes from {} on, with the epsilon {:g}.", core.axis, core.epsilon));
}

}  // namespace

void fuseLayerNorm(RuleContext& context, NodeId id) {
    if (const auto core = dividedByRootMeanSquare(context.graph, id))
        if (const ValueId x = beforeCentering(context.graph, core->data, core->axis))
            fuseNormalization(context, id, *core, x, true);
}

void fuseRmsNorm(RuleContext& context, NodeId id) {
    if (const auto core = dividedByRootMeanSquare(context.graph, id);
        core && !beforeCentering(context.graph, core->data, core->axis))
        fuseNormalization(context, id, *core, core->data, false);
}

}  // namespace graphstep::simplifying
