#include "core/ops/math/cast.h"
#include "core/ops/math/reduce.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/transpose.h"
#include "passes/simplify/reshape_targets.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

/// The input that a node passes on, and why, as a sentence.
struct Passage {
    ValueId input;
    std::string reason;
};

/// The operand that leaves the other as it is.
std::optional<double> neutralElement(BinaryFunction function, bool isSecond, DType dtype) {
    using enum BinaryFunction;
    switch (function) {
    case Add: return 0;
    case Mul: return 1;
    case Sub: return isSecond ? std::optional(0.0) : std::nullopt;
    case Div:
    case Pow: return isSecond ? std::optional(1.0) : std::nullopt;
    case And: return dtype == DType::Bool ? std::optional(1.0) : std::nullopt;
    case Or: return dtype == DType::Bool ? std::optional(0.0) : std::nullopt;
    default: return std::nullopt;
    }
}

/// Whether an operand cannot make the result larger than `other`, even where shapes are unknown.
bool keepsShapeOf(const WorkingGraph& graph, NodeId id, ValueId other, ValueId operand) {
    const Fact& fact = graph.fact(operand);
    return fact.rank() == 0 || (fact.count() == Dim(1) && fact.rank() <= graph.fact(other).rank()) ||
           haveSameShape(graph.fact(other), graph.fact(graph.output(id)));
}

Passage throughArithmetic(const WorkingGraph& graph, NodeId id, const Elementwise& op) {
    const DType dtype = graph.fact(graph.output(id)).dtype;
    const std::size_t count = graph.node(id).meaning.dataInputs.size();
    const auto reason = [](double number) {
        return fmt::format("Its other operand is {}, which changes nothing.", number);
    };
    if (op.activation || op.average) return {};
    if (op.scalar)
        return neutralElement(op.function, !op.scalarFirst, dtype) == op.scalar
                   ? Passage{graph.input(id), reason(*op.scalar)}
                   : Passage();
    if (count == 1 && !kernels::isPredicate(op.function)) return {graph.input(id), "It has only one operand."};
    for (int index = 0; count == 2 && index < 2; ++index) {
        const ValueId other = graph.input(id, 1 - index);
        const std::optional<double> neutral = neutralElement(op.function, index == 1, dtype);
        if (neutral && graph.uniformValue(graph.input(id, index)) == neutral &&
            keepsShapeOf(graph, id, other, graph.input(id, index)))
            return {other, reason(*neutral)};
    }
    return {};
}

Passage throughWhere(const WorkingGraph& graph, NodeId id) {
    const std::optional<double> condition = graph.uniformValue(graph.input(id));
    const ValueId chosen = condition ? graph.input(id, *condition != 0 ? 1 : 2) : ValueId();
    if (!chosen || !haveSameShape(graph.fact(chosen), graph.fact(graph.output(id)))) return {};
    return {chosen, fmt::format("Its condition is {} everywhere.", *condition != 0)};
}

Passage throughConcat(const WorkingGraph& graph, NodeId id, const Concat& concat) {
    std::vector<ValueId> parts;
    for (int index = 0; index < graph.node(id).meaning.dataInputs.size(); ++index) {
        const Fact& part = graph.fact(graph.input(id, index));
        if (!part.rank() || (*part.shape)[concat.axis.resolve(*part.rank())] != Dim(0))
            parts.push_back(graph.input(id, index));
    }
    return parts.size() == 1 && !concat.activation ? Passage{parts.front(), "It has only one part that holds anything."}
                                                   : Passage();
}

/// For an operator that does nothing once its result has its input's shape.
std::string reasonAtSameShape(const WorkingGraph& graph, NodeId id) {
    using enum Reduction;
    const Operator& op = *graph.op(id);
    if (onlyReshapes(graph, id) || op.as<Expand>() || op.as<Tile>())
        return "Its result has its input's shape at every input size.";
    if (const auto* slice = op.as<Slice>()) {
        const auto steps = slice->steps.present() ? graph.ports(id).integers(slice->steps) : Ints();
        if (steps && std::ranges::all_of(*steps, [](std::int64_t step) { return step > 0; }))
            return "It takes every element at every input size.";
    }
    if (const auto* reduce = op.as<Reduce>();
        reduce && !reduce->startsFinite &&
        std::ranges::count(std::array{Sum, Mean, Product, Min, Max}, reduce->reduction) > 0)
        return "It reduces no axis that has more than one element.";
    if (const auto* pooling = op.as<Pooling>();
        pooling && !pooling->size.empty() && std::ranges::count(pooling->size, 1) == std::ssize(pooling->size) &&
        std::ranges::count(pooling->strides, 1) == std::ssize(pooling->strides) && !pooling->global &&
        !pooling->activation && pooling->kind != kernels::PoolKind::Lp && !pooling->startsFromLowest)
        return "Its window is a single element.";
    return {};
}

Passage passageThrough(const WorkingGraph& graph, NodeId id) {
    const Operator& op = *graph.op(id);
    const ValueId input = graph.input(id);
    if (!input) return {};
    const Fact& from = graph.fact(input);
    const Fact& to = graph.fact(graph.output(id));
    if (op.as<Identity>() || (op.as<IdentityN>() && graph.node(id).inputs.size() == 1))
        return {input, "It only copies its input."};
    if (const auto* dropout = op.as<Dropout>()) {
        const Tensor training = graph.ports(id).value(dropout->training);
        const bool isOff = !dropout->training.present() || (training && training.reals() == Reals{0});
        return isOff ? Passage{input, "Dropout does nothing outside training."} : Passage();
    }
    if (from.dtype == DType::Unknown || from.dtype != to.dtype) {
        if (!op.as<Where>() && !op.as<Elementwise>()) return {};
    } else if (const auto* cast = op.as<Cast>()) {
        // TensorFlow tells quint8 from uint8, and gets from one to the other by such a cast.
        if (cast->reinterprets) return {};
        return {input, fmt::format("Its input is {} already.", nameOf(from.dtype))};
    }
    if (const auto* arithmetic = op.as<Elementwise>()) return throughArithmetic(graph, id, *arithmetic);
    if (op.as<Where>()) return throughWhere(graph, id);
    if (const auto* concat = op.as<Concat>()) return throughConcat(graph, id, *concat);
    if (const auto* transpose = op.as<Transpose>();
        transpose && from.rank() && transpose->permutation(*from.rank()).isIdentity())
        return {input, "It keeps the order of the axes."};
    if (op.as<Split>() && graph.node(id).outputs.size() == 1 && haveSameShape(from, to))
        return {input, "It has only one part."};
    if (const auto* pad = op.as<Pad>()) {
        const auto amounts = graph.ports(id).integers(pad->pads);
        return amounts && std::ranges::count(*amounts, 0) == std::ssize(*amounts)
                   ? Passage{input, "All its amounts are 0."}
                   : Passage();
    }
    if (!haveSameShape(from, to)) return {};
    std::string reason = reasonAtSameShape(graph, id);
    return reason.empty() ? Passage() : Passage{input, std::move(reason)};
}

}  // namespace

void removeNoOp(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const Passage passage = passageThrough(graph, id);
    if (!passage.input || !graph.isRemovable(id)) return;
    if (graph.as<Elementwise>(id) && graph.fact(passage.input).dtype == DType::Unknown) return;
    Patch patch(graph.edits());
    patch.replace(graph.output(id), passage.input);
    patch.erase(id);
    // Where an output needs a node of its own, a plain copy is the simplest.
    context.commit(patch, id, graph.as<Identity>(id) ? Gain::FewerNodes : Gain::NoMoreNodes,
                   Sentence() << "Removed the no-op " << context.link(id), Sentence() << passage.reason);
}

}  // namespace graphstep::simplifying
