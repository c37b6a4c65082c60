#include "core/ops/quantization/quantize_linear.h"

#include "core/kernels/binary.h"
#include "core/kernels/copy.h"
#include "core/kernels/quantize.h"
#include "core/kernels/statistics.h"
#include "core/ops/pointwise.h"

#include <cmath>
#include <numeric>

namespace graphstep {
namespace {

/// A scale or zero point in a shape that broadcasts against the data.
Tensor spreadOverData(const Quantize& op, const Tensor& parameter, const Tensor& data) {
    if (!parameter) return {};
    if (numbersOf(parameter).count() == 1) return parameter.reshaped({});
    const int axis = op.axis.resolve(data.rank());
    if (op.blockSize == 0) {
        Extents extents(data.rank() - axis, 1);
        extents[0] = parameter.count();
        return parameter.reshaped(extents);
    }
    // Each element is repeated over its block; the last block may be short.
    Tensor spread = Tensor::allocate(parameter.dtype(), data.extents());
    if (spread.count() == 0) return spread;
    const std::int64_t inner = elementCount(std::span(data.extents()).subspan(axis + 1));
    const std::int64_t length = data.extents()[axis];
    const std::int64_t outer = data.count() / (length * inner);
    const std::int64_t size = std::min(op.blockSize, length);
    const Ints from{parameter.extents()[axis] * inner, inner, 0, 1};
    const Ints to{length * inner, size * inner, inner, 1};
    const std::int64_t whole = length / size;
    kernels::stridedCopy(Ints{outer, whole, size, inner}, parameter.view(), {0, from}, spread.target(), {0, to});
    if (length % size != 0)
        kernels::stridedCopy(Ints{outer, 1, length % size, inner}, parameter.view(), {whole * inner, from},
                             spread.target(), {whole * size * inner, to});
    return spread;
}

void inferParameterShape(const Quantize& op, Inference& facts, const Port& parameter) {
    const Port data = facts.input(0);
    if (!data.rank() || parameter.count().constant().value_or(1) == 1) return;
    if (op.blockSize == 0)
        return facts.setShape(parameter, {data[op.axis]}, "there is a scale for each position along the axis");
    Sizes dims = data.dims();
    Size& blocks = dims[op.axis.resolve(*data.rank())];
    blocks = ceilDiv(blocks, op.blockSize);
    facts.setShape(parameter, dims, "there is a scale for each block");
}

/// The positions of the inner operator's inputs.
std::vector<int> innerInputsOf(const OnLevels& op, int inputCount) {
    std::vector<int> positions(op.plainInputs);
    std::iota(positions.begin(), positions.end(), 0);
    for (int index = op.plainInputs + 2; index < inputCount; index += 3) positions.push_back(index);
    return positions;
}

PortFacts innerPortsOf(const OnLevels& op, const PortFacts& ports) {
    std::vector<std::optional<Fact>> inputs(ports.inputCount());
    for (int index = 0; index < ports.inputCount(); ++index) inputs[index] = ports.input(index);
    return {std::move(inputs), innerInputsOf(op, ports.inputCount()), {ports.output()}};
}

}  // namespace

void Quantize::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port scale = facts.input(1);
    const Port zeroPoint = facts.input(2);
    const Port output = facts.output();
    if (blockSize < 0) throw Error("the block size {} is negative", blockSize);
    facts.setType(output, resultType, "it is asked for this type");
    facts.sameType({inverse ? data : output, zeroPoint}, "the zero point is one of the levels");
    if (resultType == DType::Unknown && inverse) facts.sameType({scale, output}, "reals have the scale's type");
    if (resultType == DType::Unknown && !inverse && !zeroPoint.present())
        facts.setType(output, DType::UInt8, "levels are uint8 unless a zero point says otherwise");
    facts.sameShape({data, output}, elementByElement);
    inferParameterShape(*this, facts, scale);
    inferParameterShape(*this, facts, zeroPoint);
}

LayoutAnswer Quantize::under(const LayoutQuestion& question) const {
    const Fact& scale = question.input(1);
    if (scale.count() == Dim(1)) return question.dataFollows(makeOperator(*this), worksOnEachElement);
    if (!scale.shape) return LayoutAnswer::refusal("has a scale of unknown shape");
    Quantize moved = *this;
    moved.axis = question.moved(axis);
    std::string reason = fmt::format("has its scales along {}, wherever that is", question.letter(axis));
    return blockSize == 0 ? question.dataFollows(makeOperator(moved), std::move(reason))
                          : question.allPortsFollow(makeOperator(moved), std::move(reason));
}

void Quantize::run(Execution& io) const {
    const kernels::View data = numbersOf(io.input(0));
    const Tensor scale = spreadOverData(*this, io.input(1), io.input(0));
    const Tensor zeroPoint = spreadOverData(*this, io.input(2), io.input(0));
    numbersOf(io.output());
    if (inverse) return kernels::dequantize(data, scale.view(), zeroPoint.view(), io.output().target());
    const DType division = precision == DType::Unknown ? scale.dtype() : precision;
    if (!isFloat(division) || byteSize(division) != 2)
        return kernels::quantize(data, scale.view(), zeroPoint.view(), io.output().target(), saturate);
    // A quotient rounded to 16 bits can land on another level.
    Tensor quotient = Tensor::allocate(division, io.input(0).extents());
    kernels::binary(kernels::BinaryFunction::Div, io.input(0).cast(division).view(), scale.view(), quotient.target());
    kernels::quantize(quotient.view(), Tensor::scalar(1.0F).view(), zeroPoint.view(), io.output().target(), saturate);
}

Dim Quantize::operations(const PortFacts& ports) const {
    return 2 * ports.output().count();
}

void DynamicQuantize::infer(Inference& facts) const {
    facts.sameShape({facts.input(0), facts.output(0)}, elementByElement);
    for (const int index : {0, 2}) facts.setType(facts.output(index), DType::UInt8, "levels are uint8");
    facts.setType(facts.output(1), DType::Float32, "the scale is float32");
    for (const int index : {1, 2}) facts.setShape(facts.output(index), {}, "one range serves all elements");
}

LayoutAnswer DynamicQuantize::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

void DynamicQuantize::run(Execution& io) const {
    constexpr float highestLevel = 255;
    const kernels::Statistics range = kernels::statistics(numbersOf(io.input(0)));
    const auto low = static_cast<float>(range.negativeInfinities > 0 ? -HUGE_VAL : std::fmin(range.min, 0));
    const auto high = static_cast<float>(range.positiveInfinities > 0 ? HUGE_VAL : std::fmax(range.max, 0));
    const float step = low == high ? 1 : (high - low) / highestLevel;
    const Tensor scale = Tensor::scalar(step);
    const Tensor zeroPoint = Tensor::scalar(std::fmin(std::nearbyint(-low / step), highestLevel)).cast(DType::UInt8);
    kernels::quantize(io.input(0).view(), scale.view(), zeroPoint.view(), io.output(0).target());
    io.setOutput(1, scale);
    io.setOutput(2, zeroPoint);
}

void OnLevels::infer(Inference& facts) const {
    const int firstLevels = plainInputs + 2;
    if (facts.inputCount() <= firstLevels) throw Error("it has no operand");
    facts.sameType({facts.input(firstLevels), facts.output()});
    std::vector<Fact> operands;
    for (const int position : innerInputsOf(*this, facts.inputCount())) {
        const Fact& fact = facts.input(position).fact();
        operands.push_back({position < plainInputs ? fact.dtype : DType::Float32, fact.shape});
        if (position >= plainInputs && !facts.input(position + 1).present()) throw Error("an operand has no scale");
    }
    facts.assign(facts.output(), {.shape = inferOutputs(*inner, std::move(operands))[0].shape},
                 "it has the shape that it would have on reals");
}

Layout OnLevels::writtenLayout(const PortFacts& ports) const {
    return inner->writtenLayout(innerPortsOf(*this, ports));
}

LayoutAnswer OnLevels::under(const LayoutQuestion& question) const {
    LayoutAnswer answer = ask(*inner, {innerPortsOf(*this, question), question.change, question.weightsFollow});
    if (!answer) return answer;
    const std::vector<int> positions = innerInputsOf(*this, question.inputCount());
    std::vector<LayoutChange> inputs(question.inputCount());
    for (std::size_t index = 0; index < positions.size(); ++index) inputs[positions[index]] = answer.inputs[index];
    answer.inputs = std::move(inputs);
    answer.op = makeOperator(OnLevels{answer.op, plainInputs});
    return answer;
}

void OnLevels::run(Execution& io) const {
    const auto single = [&](int position) { return io.input(position) ? io.input(position).reshaped({}) : Tensor(); };
    std::vector<Tensor> operands;
    for (const int position : innerInputsOf(*this, io.inputCount()))
        operands.push_back(position < plainInputs
                               ? io.input(position)
                               : compute(Quantize{.inverse = true, .resultType = DType::Float32},
                                         {io.input(position), single(position + 1), single(position + 2)}));
    io.setOutput(0, compute(Quantize{.resultType = io.outputType()},
                            {evaluate(*inner, std::move(operands))[0], single(plainInputs), single(plainInputs + 1)}));
}

Dim OnLevels::operations(const PortFacts& ports) const {
    return inner->operations(innerPortsOf(*this, ports));
}

std::string OnLevels::summary(const PortFacts& ports) const {
    return inner->summary(innerPortsOf(*this, ports));
}

bool OnLevels::operator==(const OnLevels& other) const {
    return plainInputs == other.plainInputs &&
           (inner && other.inner ? inner->equals(*other.inner) : inner == other.inner);
}

}  // namespace graphstep
