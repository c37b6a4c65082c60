#include "core/ops/shape/identity.h"

#include "core/ops/generate/random.h"
#include "core/ops/lowering.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/pointwise.h"

namespace graphstep {

void passOn(Inference& facts, const Port& input, const Port& output) {
    constexpr std::string_view reason = "it passes its input on";
    facts.sameType({input, output});
    facts.sameShape({input, output}, reason);
    if (isInteger(input.dtype()) && input.fact().contents && facts.followsContents(output))
        facts.setContents(output, *input.integers(), reason);
    if (input.fact().contents || input.fact().sequence) facts.assign(output, input.fact(), reason);
}

void Identity::infer(Inference& facts) const {
    facts.acceptSequences();
    passOn(facts, facts.input(0), facts.output());
}

LayoutAnswer Identity::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), "passes its input on");
}

void Identity::run(Execution& io) const {
    io.setOutput(0, io.input(0));
}

void CheckedShape::infer(Inference& facts) const {
    if (shape) facts.setShape(facts.output(), Sizes(shape->begin(), shape->end()), "the shape is declared");
    passOn(facts, facts.input(0), facts.output());
}

void IdentityN::infer(Inference& facts) const {
    facts.acceptSequences();
    if (facts.outputCount() > facts.inputCount())
        throw Error("it has {} outputs for {} inputs", facts.outputCount(), facts.inputCount());
    for (int index = 0; index < facts.outputCount(); ++index) passOn(facts, facts.input(index), facts.output(index));
}

void IdentityN::run(Execution& io) const {
    for (int index = 0; index < io.outputCount(); ++index) io.setOutput(index, io.input(index));
}

void Dropout::infer(Inference& facts) const {
    facts.sameType({facts.input(0), facts.output(0), numericMask ? facts.output(1) : Port()});
    if (!numericMask) facts.setType(facts.output(1), DType::Bool, "the mask holds booleans");
    facts.sameShape({facts.input(0), facts.output(0), facts.output(1)}, elementByElement);
    for (const Operand& setting : {ratio, training})
        facts.equate(facts.operand(setting).count(), 1, "a setting is one number");
}

LayoutAnswer Dropout::under(const LayoutQuestion& question) const {
    return question.allPortsFollow(makeOperator(*this), worksOnEachElement);
}

void Dropout::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const bool drops = io.operand(training) && io.operand(training).reals()[0] != 0;
    const double share = !drops ? 0 : io.operand(ratio) ? io.operand(ratio).reals()[0] : 0.5;
    if (share == 0) {
        io.setOutput(0, data);
        if (io.hasOutput(1))
            kernels::binary(BinaryFunction::Or, Tensor::scalar(true).view(), Tensor::scalar(true).view(),
                            io.output(1).target());
        return;
    }
    if (share < 0 || share >= 1) throw Error("the ratio {} is not from 0 up to 1", share);
    const Tensor draws = compute(Random{.dtype = DType::Float32, .seed = seed}, {data});
    const Tensor kept = compute(Elementwise{.function = BinaryFunction::GreaterOrEqual, .scalar = share}, {draws});
    const Tensor masked = compute(Elementwise{BinaryFunction::Mul}, {data, kept.cast(data.dtype())});
    io.setOutput(0, compute(Elementwise{.function = BinaryFunction::Div, .scalar = 1 - share}, {masked}));
    if (io.hasOutput(1)) io.setOutput(1, kept.cast(io.outputType(1)));
}

bool Dropout::deterministic() const {
    const Tensor& flag = training.literal();
    return !training.present() ||
           (flag && std::ranges::all_of(flag.bytes(), [](std::byte bits) { return bits == std::byte{0}; }));
}

void Identity::lower(Lowering& lowering) const {
    lowering.setOutput(0, lowering.input(0));
}

void DefaultedInput::lower(Lowering& lowering) const {
    lowering.differsWhere("the caller feeds an input that has a default");
    lowering.setOutput(0, lowering.input(0));
}

void CheckedShape::lower(Lowering& lowering) const {
    lowering.setOutput(0, lowering.input(0));
}

void IdentityN::lower(Lowering& lowering) const {
    for (int index = 0; index < lowering.ports().outputCount(); ++index)
        lowering.setOutput(index, lowering.input(index));
}

void Dropout::lower(Lowering& lowering) const {
    const Tensor isOn = lowering.ports().value(training);
    if (!training.present() || (isOn && isOn.reals() == Reals{0})) lowering.setOutput(0, lowering.input(0));
}

}  // namespace graphstep
