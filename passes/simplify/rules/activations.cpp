#include "core/ops/math/unary.h"
#include "passes/simplify/patterns.h"
#include "passes/simplify/rules.h"

#include <numbers>

namespace graphstep::simplifying {
namespace {

/// An activation that multiplies its input by a function of it: coefficient * x * gate.
struct Gated {
    double coefficient = 1;
    ValueId x;
    ValueId gate;
};

/// Both ways to read a node's result as such a product, or none.
std::vector<Gated> gatedReadings(const WorkingGraph& graph, NodeId id) {
    if (!graph.as<Elementwise>(id) || !isUsualFloat(graph.fact(graph.output(id)).dtype)) return {};
    const auto [coefficient, factors] = productOf(graph, graph.output(id));
    if (factors.size() != 2) return {};
    return {{coefficient, factors[0], factors[1]}, {coefficient, factors[1], factors[0]}};
}

/// Whether `value` is sqrt(2 / pi) * (x + 0.044715 * x^3), with or without x taken out of the sum.
bool isGeluPolynomial(const WorkingGraph& graph, ValueId value, ValueId x) {
    constexpr double cubic = 0.044715;
    auto [coefficient, factors] = productOf(graph, value, x);
    const std::size_t outside = std::erase(factors, x);
    if (!isAbout(coefficient, std::numbers::sqrt2 * std::numbers::inv_sqrtpi) || factors.size() != 1) return false;
    if (const auto shift = shiftOf(graph, factors[0]))
        return outside == 1 && shift->number == 1 && productOf(graph, shift->tensor, x).is(cubic, x, 2);
    const NodeId sum = graph.producer(factors[0]);
    if (outside != 0 || !binaryNode(graph, sum, BinaryFunction::Add)) return false;
    const int place = graph.input(sum, 0) == x ? 0 : 1;
    return graph.input(sum, place) == x && productOf(graph, graph.input(sum, 1 - place), x).is(cubic, x, 3);
}

std::optional<UnaryFunction> kindOfGelu(const WorkingGraph& graph, const Gated& gated) {
    const std::optional<Shifted> shift = shiftOf(graph, gated.gate);
    if (gated.coefficient != 0.5 || !shift || shift->number != 1) return std::nullopt;
    if (const ValueId scaled = operandOfUnary(graph, shift->tensor, UnaryFunction::Erf);
        scaled && productOf(graph, scaled, gated.x).is(1 / std::numbers::sqrt2, gated.x))
        return UnaryFunction::Gelu;
    const ValueId polynomial = operandOfUnary(graph, shift->tensor, UnaryFunction::Tanh);
    return polynomial && isGeluPolynomial(graph, polynomial, gated.x) ? std::optional(UnaryFunction::GeluTanh)
                                                                      : std::nullopt;
}

bool isHardSwish(const WorkingGraph& graph, const Gated& gated) {
    const NodeId gate = graph.producer(gated.gate);
    if (const auto* op = graph.as<Unary>(gate); op && op->function == UnaryFunction::HardSigmoid)
        return gated.coefficient == 1 && graph.input(gate) == gated.x && isAbout(op->alpha, 1.0 / 6) && op->beta == 0.5;
    if (clipRangeOf(graph, gate) != ClipRange{0, 6} || !isAbout(gated.coefficient, 1.0 / 6)) return false;
    const std::optional<Shifted> shift = shiftOf(graph, graph.input(gate));
    return shift && shift->tensor == gated.x && shift->number == 3;
}

void fuseActivation(RuleContext& context, NodeId id, ValueId x, UnaryFunction function, Patch::Spelling spelling,
                    std::string_view name, std::string_view formula) {
    WorkingGraph& graph = context.graph;
    Patch patch(graph.edits());
    patch.replace(graph.output(id), patch.add(graph.nameOf(id), makeOperator(Unary{function}), {x}, spelling));
    context.commit(patch, id, Gain::FewerNodes, Sentence() << "Recognized " << name << " at " << context.link(id),
                   Sentence() << "These nodes compute " << formula << ", where x is " << context.link(x) << ".");
}

}  // namespace

void fuseGelu(RuleContext& context, NodeId id) {
    for (const Gated& gated : gatedReadings(context.graph, id))
        if (const auto kind = kindOfGelu(context.graph, gated))
            return fuseActivation(context, id, gated.x, *kind, Patch::Spelling::OneNode, "Gelu",
                                  kind == UnaryFunction::Gelu ? "x · (1 + erf(x / √2)) / 2"
                                                              : "x · (1 + tanh(√(2/π) · (x + 0.044715 · x³))) / 2");
}

void fuseHardSwish(RuleContext& context, NodeId id) {
    for (const Gated& gated : gatedReadings(context.graph, id))
        if (isHardSwish(context.graph, gated))
            return fuseActivation(context, id, gated.x, UnaryFunction::HardSwish, Patch::Spelling::AnyNodes,
                                  "HardSwish", "x · clip(x + 3, 0, 6) / 6");
}

}  // namespace graphstep::simplifying
