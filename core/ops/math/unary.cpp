#include "core/ops/math/unary.h"

#include "core/kernels/cast.h"
#include "core/ops/element_arithmetic.h"
#include "core/ops/pointwise.h"

#include <cmath>

namespace graphstep {
namespace {

using kernels::BinaryFunction;

bool givesTruth(UnaryFunction function) {
    using enum UnaryFunction;
    return function == Not || function == IsNaN || function == IsInf || function == IsFinite;
}

void followUnaryContents(UnaryFunction function, Inference& facts) {
    constexpr std::string_view reason = "the function is applied to each element";
    const Port input = facts.input(0);
    if (!input.fact().contents || !facts.followsContents(facts.output())) return;
    if (holdsSizes(input.dtype())) {
        Sizes sizes = *input.integers();
        for (Size& size : sizes) size = appliedToSize(function, size);
        facts.setContents(facts.output(), sizes, reason);
    } else if (isFloat(input.dtype()) && !input.fact().exact()) {
        std::vector<Element> elements = *input.elements();
        for (Element& element : elements) element = FloatArithmetic(facts, input.dtype()).applied(function, element);
        facts.setContents(facts.output(), elements, reason);
    }
}

}  // namespace

Category Unary::category() const {
    const bool activates = function >= UnaryFunction::Sigmoid || function == UnaryFunction::Relu ||
                           function == UnaryFunction::Clip || function == UnaryFunction::Tanh;
    return activates ? Category::Activation : Category::Arithmetic;
}

void Unary::infer(Inference& facts) const {
    const Ports ports{facts.input(0), facts.output()};
    if (givesTruth(function) && !numericTruth)
        facts.setType(facts.output(), DType::Bool, "a test gives booleans");
    else
        facts.sameType(ports);
    facts.sameShape(ports, elementByElement);
    followUnaryContents(function, facts);
}

LayoutAnswer Unary::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

void Unary::run(Execution& io) const {
    kernels::unary(function, numbersOf(io.input(0)), io.output().target(), alpha, beta);
}

Dim Unary::operations(const PortFacts& ports) const {
    return ports.output().count();
}

void Clip::infer(Inference& facts) const {
    const Port input = facts.input(0);
    facts.sameType({input, facts.output()});
    facts.sameShape({input, facts.output()}, elementByElement);
    const Port low = facts.operand(min);
    const Port high = facts.operand(max);
    for (const Port& bound : {low, high}) facts.equate(bound.count(), 1, "a bound is one number");

    if (!holdsSizes(input.dtype()) || !input.fact().contents || !facts.followsContents(facts.output())) return;
    Sizes sizes = *input.integers();
    for (const auto& [bound, function] : {std::pair{low, BinaryFunction::Max}, {high, BinaryFunction::Min}}) {
        if (!bound.present()) continue;
        const Sizes limit = bound.integers().value_or(Sizes());
        for (Size& size : sizes) size = limit.size() == 1 ? appliedToSizes(function, size, limit[0]) : Size();
    }
    facts.setContents(facts.output(), sizes, "each element is limited to the range");
}

LayoutAnswer Clip::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

void Clip::run(Execution& io) const {
    const Tensor& low = io.operand(min);
    const Tensor& high = io.operand(max);
    kernels::View source = numbersOf(io.input(0));
    if (!low && !high) return io.setOutput(0, io.input(0));
    if (isFloat(source.dtype)) {
        return kernels::unary(UnaryFunction::Clip, source, io.output().target(), low ? low.reals()[0] : -HUGE_VAL,
                              high ? high.reals()[0] : HUGE_VAL);
    }
    // A double could not hold every 64-bit bound.
    for (const auto& [bound, function] : {std::pair{low, BinaryFunction::Max}, {high, BinaryFunction::Min}}) {
        if (!bound) continue;
        kernels::binary(function, source, numbersOf(bound.reshaped({})), io.output().target());
        source = io.output().view();
    }
}

Dim Clip::operations(const PortFacts& ports) const {
    return ports.output().count();
}

std::string Clip::summary(const PortFacts& ports) const {
    const auto text = [&](const Operand& bound) -> std::string {
        const Tensor value = ports.value(bound);
        if (value.count() == 1 && kernels::canCast(value.dtype(), DType::Float64))
            return fmt::format("{:g}", value.reals()[0]);
        return bound.present() ? "?" : "";
    };
    return min.present() || max.present() ? fmt::format("{}…{}", text(min), text(max)) : "";
}

}  // namespace graphstep
