#include "core/ops/nn/softmax.h"

#include "core/ops/layers.h"

#include "core/ops/lowering.h"
#include <cmath>

namespace graphstep {

Tensor AxisRun::linesOf(const Tensor& tensor) const {
    const int first = axis.resolve(tensor.rank());
    return asLines(tensor, first, throughLast ? tensor.rank() : first + 1);
}

AxisRun AxisRun::movedUnder(const LayoutQuestion& question, bool keepsOrder) const {
    if (!throughLast) return {question.moved(axis)};
    const int first = axis.resolve(question.rank());
    const Permutation order = question.permutation();
    for (int place = first; place < order.rank(); ++place)
        if (keepsOrder ? order.order()[place] != place : order.order()[place] < first)
            throw Error("treats all axes from {} on as one", question.letter(axis));
    return *this;
}

std::string AxisRun::summary(const PortFacts&) const {
    return fmt::format("axis {}{}", axis.value(), throughLast && axis.value() != -1 ? " on" : "");
}

void Softmax::infer(Inference& facts) const {
    const Ports ports{facts.input(0), facts.output()};
    facts.sameType(ports);
    facts.sameShape(ports, "normalizing keeps the shape");
    if (const auto rank = ports[0].rank()) axis.resolve(*rank);
}

LayoutAnswer Softmax::under(const LayoutQuestion& question) const {
    const Softmax moved{movedUnder(question, kind == kernels::SoftmaxKind::Hard), kind, temperature};
    return question.dataFollows(makeOperator(moved), "normalizes the same elements, wherever they lie");
}

OperatorPtr Softmax::canonical(const PortFacts& ports) const {
    const auto rank = ports.input(0).rank();
    if (!rank) return nullptr;
    const int first = axis.resolve(*rank);
    return makeOperator(Softmax{{Axis(first), throughLast && first + 1 < *rank}, kind, temperature});
}

void Softmax::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const Softmax alongLast{{}, kind, temperature};
    const int first = axis.resolve(lowering.rank(data));
    if (throughLast) {
        const Shape& shape = lowering.shape(data);
        Shape lines(shape.begin(), shape.begin() + first);
        lines.push_back(Fact{.shape = Shape(shape.begin() + first, shape.end())}.count());
        lowering.setOutput(0, lowering.reshape(lowering.add(alongLast, {lowering.reshape(data, lines)}), shape));
    } else if (temperature != 1 && lowering.offer()) {
        lowering.setOutput(0, lowering.add(Softmax{{axis}, kind}, {lowering.scale(data, 1 / temperature)}));
    } else if (first + 1 < lowering.rank(data)) {
        Ints order = Permutation::identity(lowering.rank(data)).integers();
        std::swap(order[first], order.back());
        lowering.setOutput(0, lowering.transpose(lowering.add(alongLast, {lowering.transpose(data, order)}), order));
    }
}

void Softmax::run(Execution& io) const {
    Tensor lines = linesOf(io.input(0)).cast(realTypeFor(io.input(0).dtype()));
    Tensor result = workspaceFor(io, lines.dtype(), lines.extents());
    if (temperature != 1) {
        kernels::unary(kernels::UnaryFunction::Affine, lines.view(), result.target(), 1 / temperature);
        lines = result;
    }
    kernels::softmax(lines.view(), kind, result.target());
    deliver(io, result);
}

Dim Softmax::operations(const PortFacts& ports) const {
    return (kind == kernels::SoftmaxKind::Hard ? 1 : 5) * ports.output().count();
}

void PrefixSoftmax::infer(Inference& facts) const {
    const Ports ports{facts.input(0), facts.output()};
    facts.sameType(ports);
    facts.sameShape(ports, "normalizing keeps the shape");
    if (!ports[0].rank()) return;
    Sizes lines = ports[0].dims();
    lines.erase(lines.begin() + axis.resolve(*ports[0].rank()));
    facts.setShape(facts.input(1), lines.empty() ? Sizes{1} : lines, "each line has a length");
}

void PrefixSoftmax::run(Execution& io) const {
    const Extents extents = AxisRun{axis}.linesOf(io.input(0)).extents();
    const Ints lengths = io.input(1).integers();
    const auto pastEnd = [&](std::int64_t at) {
        return at / extents[2] % extents[1] >= lengths[at / extents[2] / extents[1] * extents[2] + at % extents[2]];
    };
    const auto masked = [&](const Tensor& tensor, double filler) {
        Reals values = tensor.reals();
        for (std::int64_t at = 0; at < std::ssize(values); ++at)
            if (pastEnd(at)) values[at] = filler;
        return Tensor::of(extents, values);
    };
    deliver(io, masked(compute(Softmax{{Axis(1)}, kernels::SoftmaxKind::Plain, temperature},
                               {masked(io.input(0), -HUGE_VAL)}),
                       0));
}

}  // namespace graphstep
