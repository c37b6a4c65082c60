#include "core/ops/quantization/quantized_operator.h"

#include "core/ops/index/gather.h"
#include "core/ops/layers.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/quantization/integer_arithmetic.h"

#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/rules.h"
#include <cmath>

namespace graphstep {
namespace {

void requireUsable(const Quantization* quantization) {
    if (!quantization || quantization->blockSize != 0) return;
    for (const float scale : quantization->scale.elements<float>())
        if (!std::isfinite(scale) || scale < 0 || (scale == 0 && quantization->scale.count() == 1))
            throw Error("a scale must be a positive number, not {}", scale);
    for (const std::int64_t zeroPoint : quantization->zeroPoint.elements<std::int64_t>())
        if (zeroPoint < INT16_MIN || zeroPoint > UINT16_MAX)
            throw Error("the zero point {} is out of range", zeroPoint);
}

/// The data as a product with quantized weights sees it.
Tensor dataInDynamicRange(const InnerCall& call) {
    const Quantized& op = call.op;
    const Tensor& data = call.io.input(0);
    if (data.count() == 0) return data;
    if (op.inner->as<Dense>()) return roundedToDynamicRange(data, call.io.input(1).extents().back(), op.dataRange);
    if (const auto* product = op.inner->as<MatMul>()) {
        std::vector<int> order = Permutation::identity(data.rank()).order();
        if (product->transposeLeft && data.rank() > 1) std::swap(order.back(), order[data.rank() - 2]);
        const Tensor rows = transposed(data, order);
        return transposed(roundedToDynamicRange(rows, rows.extents().back(), op.dataRange), order);
    }
    const LayoutChange toSamples = call.toChannelsLast();
    const Tensor samples = relaid(data, toSamples);
    return relaid(roundedToDynamicRange(samples, samples.count() / samples.extents()[0], op.dataRange),
                  toSamples.inverse());
}

/// Picks first, so that a large table is not dequantized as a whole.
Tensor realsPickedBy(const Gather& gather, const Execution& io, Quantization quantization) {
    const Tensor& table = io.input(0);
    const int axis = gather.axis.resolve(table.rank());
    if (quantization.scale.count() == 1) return dequantizedValues(compute(gather, {table, io.input(1)}), quantization);
    if (gather.batchAxes != 0 || quantization.blockSize != 0 || quantization.axis.resolve(table.rank()) != axis)
        return compute(gather, {dequantizedValues(table, quantization), io.input(1)});
    const Tensor indices = io.input(1).reshaped({io.input(1).count()});
    for (Tensor* parameter : {&quantization.scale, &quantization.zeroPoint})
        if (parameter->count() > 1) *parameter = compute(Gather{Axis(0), gather.outOfRange}, {*parameter, indices});
    quantization.axis = Axis(axis);
    return dequantizedValues(compute(gather, {table, indices}), quantization).reshaped(io.outputExtents());
}

std::vector<Tensor> resultsOnReals(const InnerCall& call) {
    const Quantized& op = call.op;
    if (const auto* gather = op.inner->as<Gather>(); gather && call.ofInput(0))
        return {realsPickedBy(*gather, call.io, *call.ofInput(0))};
    std::vector<Tensor> inputs = call.inputs();
    for (int position = 0; position < inputs.size(); ++position) {
        if (!call.ofPosition(position) || !inputs[position]) continue;
        const auto reals = [&] { return dequantizedValues(inputs[position], *call.ofPosition(position)); };
        const auto data = std::ranges::find(op.dataInputs, position) - op.dataInputs.begin();
        // A scale that is an input may be another in the next run.
        const bool lasts = data < call.io.inputCount() && op.inputs[position].scale.input() < 0;
        inputs[position] = lasts ? derivedFrom(call.io, static_cast<int>(data), reals) : reals();
    }
    if (op.dataRange != DynamicRange::None && op.multiplies()) inputs[op.dataInputs[0]] = dataInDynamicRange(call);
    return call.run(*op.inner, std::move(inputs), DType::Float32);
}

void relateToScales(Inference& facts, const Port& port, const QuantizationOperands& quantization) {
    const Port scale = facts.operand(quantization.scale);
    const Port zeroPoint = facts.operand(quantization.zeroPoint);
    if (quantization.zeroPoint.input() >= 0) facts.sameType({port, zeroPoint}, "the zero point has the quantized type");
    if (quantization.blockSize != 0) {
        if (port.rank())
            facts.setShape(scale, {port[0], ceilDiv(port[1], quantization.blockSize)},
                           "each block of a row has a scale");
        return;
    }
    if (quantization.axis) {
        if (port.rank())
            facts.equate(port[*quantization.axis], scale.count(), "there is a scale for each position along the axis");
        return;
    }
    for (const Port& parameter : {scale, zeroPoint})
        if (parameter.rank()) facts.equate(parameter.count(), 1, "one scale and zero point serve all elements");
}

}  // namespace

bool Quantized::multiplies() const {
    return inner->as<Convolution>() || inner->as<TransposedConvolution>() || inner->as<Dense>() || inner->as<MatMul>();
}

Category Quantized::category() const {
    return inner->as<Cast>() ? Category::Quantization : inner->category();
}

void Quantized::infer(Inference& facts) const {
    Ports quantized;
    for (int position = 0; position < inputs.size(); ++position) {
        if (!inputs[position].present()) continue;
        const Port port = facts.operand(Operand::fromInput(position));
        if (isFloat(port.dtype())) throw Error("its input {} is {}, but has a scale", position, nameOf(port.dtype()));
        relateToScales(facts, port, inputs[position]);
        quantized.push_back(port);
    }
    const Port first = quantized.empty() ? Port() : quantized.front();
    // A bias is in the units of the sums, whether or not the file gives it a scale.
    if (multiplies() && isInteger(facts.input(2).dtype())) quantized.push_back(facts.input(2));
    for (int index = 0; index < results.size(); ++index)
        if (results[index].quantization.present()) quantized.push_back(facts.output(index));
    facts.relateAsReals(*inner, quantized);
    for (int index = 0; index < results.size(); ++index) {
        const Result& result = results[index];
        facts.setType(facts.output(index), result.dtype, "the file gives the result this type");
        if (!result.quantization.present()) continue;
        if (result.dtype == DType::Unknown && !first.present()) throw Error("its quantized result has no type");
        if (result.dtype == DType::Unknown) facts.sameType({first, facts.output(index)});
        relateToScales(facts, facts.output(index), result.quantization);
    }
}

LayoutAnswer Quantized::under(const LayoutQuestion& question) const {
    LayoutAnswer answer = ask(*inner, question);
    if (!answer) return answer;
    bool movesScales = !obstacle.empty() && question.change.changes();
    for (std::size_t index = 0; index < std::min(dataInputs.size(), answer.inputs.size()); ++index)
        movesScales |= dataInputs[index] >= 0 && inputs[dataInputs[index]].axis && answer.inputs[index].changes();
    for (std::size_t index = 0; index < std::min(results.size(), answer.outputs.size()); ++index)
        movesScales |= results[index].quantization.axis && answer.outputs[index].changes();
    if (movesScales) return LayoutAnswer::refusal("has a scale for each position along an axis");
    Quantized changed = *this;
    changed.inner = answer.op;
    answer.op = makeOperator(std::move(changed));
    return answer;
}

void Quantized::run(Execution& io) const {
    if (!obstacle.empty()) throw Error("{}", obstacle);
    if (!inner->hasKernel()) throw Error("there is no kernel for it");
    const InnerCall call(*this, io);
    if (arithmetic == Arithmetic::FixedPoint) {
        for (int position = 0; position < inputs.size(); ++position) requireUsable(call.ofPosition(position));
        for (int index = 0; index < results.size(); ++index) requireUsable(call.ofOutput(index));
        if (const Tensor exact = integerResultOf(call)) return io.setOutput(0, exact);
    }

    const std::vector<Tensor> reals = resultsOnReals(call);
    const auto quantize = arithmetic == Arithmetic::FixedPoint ? quantizedAwayFromZero : quantizedValues;
    for (int index = 0; index < std::min(reals.size(), results.size()); ++index) {
        if (!reals[index]) continue;
        const Tensor result = index == 0 ? activated(reals[index], activation) : reals[index];
        const Quantization* quantization = call.ofOutput(index);
        io.setOutput(index, quantization ? quantize(result, *quantization, io.outputType(index)) : result);
    }
}

bool Quantized::operator==(const Quantized& other) const {
    return inner->equals(*other.inner) && inputs == other.inputs && results == other.results &&
           arithmetic == other.arithmetic && activation == other.activation && dataRange == other.dataRange &&
           shiftsOperands == other.shiftsOperands && obstacle == other.obstacle;
}

const Operator& withoutQuantization(const Operator& op) {
    const auto* quantized = op.as<Quantized>();
    return quantized ? *quantized->inner : op;
}

}  // namespace graphstep
