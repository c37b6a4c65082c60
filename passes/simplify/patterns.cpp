#include "passes/simplify/patterns.h"

#include "core/ops/math/unary.h"

#include <cmath>

namespace graphstep::simplifying {
namespace {

constexpr std::size_t maxFactors = 6;

/// An operand of an elementwise node: a tensor, or else a number.
struct Term {
    ValueId tensor;
    double number = 0;
};

std::array<Term, 2> termsOf(const WorkingGraph& graph, NodeId id, const Elementwise& op) {
    const auto termAt = [&](int index) {
        const std::optional<double> number = scalarOf(graph, graph.input(id, index));
        return number ? Term{{}, *number} : Term{graph.input(id, index)};
    };
    if (!op.scalar) return {termAt(0), termAt(1)};
    return op.scalarFirst ? std::array{Term{{}, *op.scalar}, termAt(0)} : std::array{termAt(0), Term{{}, *op.scalar}};
}

/// The factors that the value's own node multiplies. Nothing if it is no product.
std::optional<Product> factorsAt(const WorkingGraph& graph, ValueId value) {
    using enum BinaryFunction;
    const NodeId id = graph.producer(value);
    if (const ValueId root = operandOfUnary(graph, value, UnaryFunction::Square)) return Product{1, {root, root}};
    if (const Elementwise* op = binaryNode(graph, id, Mul)) {
        Product product;
        for (const Term& term : termsOf(graph, id, *op))
            if (term.tensor)
                product.factors.push_back(term.tensor);
            else
                product.coefficient *= term.number;
        return product;
    }
    for (const BinaryFunction function : {Div, Pow}) {
        const Elementwise* op = binaryNode(graph, id, function);
        const auto [base, other] = op ? termsOf(graph, id, *op) : std::array<Term, 2>();
        if (!base.tensor || other.tensor) continue;
        if (function == Div) return Product{1 / other.number, {base.tensor}};
        if (other.number == 2 || other.number == 3)
            return Product{1, std::vector(static_cast<std::size_t>(other.number), base.tensor)};
    }
    return std::nullopt;
}

}  // namespace

bool isAbout(double found, double wanted) {
    constexpr double halfPrecision = 5e-4;
    return std::abs(found - wanted) <= halfPrecision * std::abs(wanted);
}

const Elementwise* binaryNode(const WorkingGraph& graph, NodeId id, BinaryFunction function) {
    const auto* op = graph.as<Elementwise>(id);
    const bool isPlain = op && op->function == function && !op->activation && !op->average && !op->axis &&
                         op->broadcasting != Broadcasting::AlongAxis &&
                         graph.node(id).meaning.dataInputs.size() == (op->scalar ? 1 : 2);
    return isPlain ? op : nullptr;
}

ValueId operandOfUnary(const WorkingGraph& graph, ValueId value, UnaryFunction function) {
    const auto* op = graph.as<Unary>(graph.producer(value));
    return op && op->function == function ? graph.input(graph.producer(value)) : ValueId();
}

std::optional<double> scalarOf(const WorkingGraph& graph, ValueId value) {
    return graph.constant(value) && graph.fact(value).count() == Dim(1) ? graph.uniformValue(value) : std::nullopt;
}

std::optional<Shifted> shiftOf(const WorkingGraph& graph, ValueId value) {
    const Elementwise* op = binaryNode(graph, graph.producer(value), BinaryFunction::Add);
    const auto [first, second] = op ? termsOf(graph, graph.producer(value), *op) : std::array<Term, 2>();
    if (bool(first.tensor) == bool(second.tensor)) return std::nullopt;
    return first.tensor ? Shifted{first.tensor, second.number} : Shifted{second.tensor, first.number};
}

bool Product::is(double wanted, ValueId x, int power) const {
    return isAbout(coefficient, wanted) && factors == std::vector(power, x);
}

Product productOf(const WorkingGraph& graph, ValueId value, ValueId opaque) {
    Product whole;
    int opened = 0;
    for (std::vector pending{value}; !pending.empty();) {
        const ValueId next = pending.back();
        pending.pop_back();
        const bool mayOpen = next != opaque && opened < maxFactors && (next == value || graph.soleReader(next));
        if (const std::optional<Product> part = mayOpen ? factorsAt(graph, next) : std::nullopt) {
            ++opened;
            whole.coefficient *= part->coefficient;
            pending.insert(pending.end(), part->factors.begin(), part->factors.end());
        } else {
            whole.factors.push_back(next);
        }
    }
    return whole;
}

std::optional<ClipRange> clipRangeOf(const WorkingGraph& graph, NodeId id) {
    if ((!graph.as<Unary>(id) && !graph.as<Clip>(id)) || !isFloat(graph.fact(graph.input(id)).dtype))
        return std::nullopt;
    const OperatorPtr form = graph.canonical(id);
    const auto* op = form->as<Unary>();
    if (op && op->function == UnaryFunction::Relu) return ClipRange{0, HUGE_VAL};
    if (op && op->function == UnaryFunction::Clip && op->alpha <= op->beta) return ClipRange{op->alpha, op->beta};
    return std::nullopt;
}

}  // namespace graphstep::simplifying
