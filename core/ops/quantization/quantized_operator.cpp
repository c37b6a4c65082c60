#include "core/ops/quantization/quantized_operator.h"

#include "core/kernels/fixed_point.h"
#include "core/ops/index/gather.h"
#include "core/ops/layers.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/quantization/integer_arithmetic.h"

#include <cmath>

namespace graphstep {
namespace {

void requireUsable(const Quantization& levels) {
    for (const float scale : levels.scale.elements<float>())
        if (!std::isfinite(scale) || scale < 0 || (scale == 0 && levels.scale.count() == 1))
            throw Error("a scale must be a positive number, not {}", scale);
    for (const std::int64_t zeroPoint : levels.zeroPoint.elements<std::int64_t>())
        if (zeroPoint < INT16_MIN || zeroPoint > UINT16_MAX)
            throw Error("the zero point {} is out of range", zeroPoint);
}

/// The data as a product with quantized weights sees it.
Tensor dataInOwnRange(const Quantized& op, const Execution& io) {
    const Tensor& data = io.input(0);
    if (data.count() == 0) return data;
    if (op.inner->as<Dense>()) return roundedToOwnRange(data, io.input(1).extents().back(), op.dataRange);
    if (const auto* product = op.inner->as<MatMul>()) {
        std::vector<int> order = Permutation::identity(data.rank()).order();
        if (product->transposeLeft && data.rank() > 1) std::swap(order.back(), order[data.rank() - 2]);
        const Tensor rows = transposed(data, order);
        return transposed(roundedToOwnRange(rows, rows.extents().back(), op.dataRange), order);
    }
    const LayoutChange toSamples = toChannelsLast(*op.inner);
    const Tensor samples = relaid(data, toSamples);
    return relaid(roundedToOwnRange(samples, samples.count() / samples.extents()[0], op.dataRange),
                  toSamples.inverse());
}

/// Picks first, so that a large table is not turned into reals as a whole.
Tensor realsPickedBy(const Gather& gather, const Execution& io, Quantization levels) {
    const Tensor& table = io.input(0);
    const int axis = gather.axis.resolve(table.rank());
    if (levels.scale.count() == 1) return levels.realValues(compute(gather, {table, io.input(1)}));
    if (gather.batchAxes != 0 || levels.axis.resolve(table.rank()) != axis)
        return compute(gather, {levels.realValues(table), io.input(1)});
    const Tensor indices = io.input(1).reshaped({io.input(1).count()});
    for (Tensor* parameter : {&levels.scale, &levels.zeroPoint})
        if (parameter->count() > 1) *parameter = compute(Gather{Axis(0), gather.outOfRange}, {*parameter, indices});
    levels.axis = Axis(axis);
    return levels.realValues(compute(gather, {table, indices})).reshaped(io.outputExtents());
}

std::vector<Tensor> resultsOnReals(const Quantized& op, const Execution& io) {
    if (const auto* gather = op.inner->as<Gather>(); gather && op.levelsOf(0))
        return {realsPickedBy(*gather, io, *op.levelsOf(0))};
    std::vector<Tensor> inputs = inputsByPosition(op, io);
    for (int position = 0; position < inputs.size(); ++position) {
        if (!op.inputs[position] || !inputs[position]) continue;
        const auto reals = [&] { return op.inputs[position]->realValues(inputs[position]); };
        const auto data = std::ranges::find(op.dataInputs, position) - op.dataInputs.begin();
        inputs[position] = data < io.inputCount() ? derivedFrom(io, static_cast<int>(data), reals) : reals();
    }
    if (op.dataRange != OwnRange::None && op.multiplies()) inputs[op.dataInputs[0]] = dataInOwnRange(op, io);
    return runInside(op, *op.inner, io, std::move(inputs));
}

}  // namespace

Tensor roundedToOwnRange(const Tensor& reals, std::int64_t length, OwnRange range) {
    if (range == OwnRange::None || reals.count() == 0) return reals;
    const Tensor rows = reals.cast(DType::Float32).reshaped({reals.count() / length, length});
    Tensor rounded = Tensor::allocate(DType::Float32, reals.extents());
    kernels::roundToOwnRange(rows.view(), range == OwnRange::Symmetric, rounded.target());
    return rounded;
}

const Quantization* Quantized::levelsOf(int input) const {
    const int position = input < dataInputs.size() ? dataInputs[input] : -1;
    return position >= 0 && inputs[position] ? &*inputs[position] : nullptr;
}

bool Quantized::multiplies() const {
    return inner->as<Convolution>() || inner->as<TransposedConvolution>() || inner->as<Dense>() || inner->as<MatMul>();
}

Category Quantized::category() const {
    return inner->as<Cast>() ? Category::Quantization : inner->category();
}

void Quantized::infer(Inference& facts) const {
    Ports levels;
    for (int position = 0; position < inputs.size(); ++position) {
        const Port port = facts.operand(Operand::fromInput(position));
        if (!inputs[position]) continue;
        if (isFloat(port.dtype()))
            throw Error("its input {} is {}, but is said to be levels", position, nameOf(port.dtype()));
        levels.push_back(port);
        if (const std::int64_t scales = inputs[position]->scale.count(); scales > 1 && port.rank())
            facts.equate(port[inputs[position]->axis], scales, "there is a scale for each position along the axis");
    }
    // A bias is in the units of the sums, whether or not the file gives it a scale.
    if (multiplies() && isInteger(facts.input(2).dtype())) levels.push_back(facts.input(2));
    for (int index = 0; index < results.size(); ++index)
        if (results[index].levels) levels.push_back(facts.output(index));
    facts.relateAsReals(*inner, levels);
    for (int index = 0; index < results.size(); ++index)
        facts.setType(facts.output(index), results[index].dtype, "the file gives the result this type");
}

LayoutAnswer Quantized::under(const LayoutQuestion& question) const {
    LayoutAnswer answer = ask(*inner, question);
    if (!answer) return answer;
    const auto isTorn = [](const Quantization* levels, const LayoutChange& change) {
        return levels && levels->scale.count() > 1 && change.changes();
    };
    bool torn = !obstacle.empty() && question.change.changes();
    for (int index = 0; index < answer.inputs.size(); ++index)
        torn = torn || isTorn(levelsOf(index), answer.inputs[index]);
    for (std::size_t index = 0; index < std::min(results.size(), answer.outputs.size()); ++index)
        torn = torn || (results[index].levels && isTorn(&*results[index].levels, answer.outputs[index]));
    if (torn) return LayoutAnswer::refusal("has a scale for each position along an axis");
    Quantized changed = *this;
    changed.inner = answer.op;
    answer.op = makeOperator(std::move(changed));
    return answer;
}

void Quantized::run(Execution& io) const {
    if (!obstacle.empty()) throw Error("{}", obstacle);
    if (!inner->hasKernel()) throw Error("there is no kernel for it");
    for (const auto& levels : inputs)
        if (levels) requireUsable(*levels);
    for (const Result& result : results)
        if (result.levels) requireUsable(*result.levels);
    if (const Tensor exact = integerResultOf(*this, io)) return io.setOutput(0, exact);

    const std::vector<Tensor> reals = resultsOnReals(*this, io);
    for (int index = 0; index < std::min(reals.size(), results.size()); ++index) {
        if (!reals[index]) continue;
        const Tensor result = index == 0 ? activated(reals[index], activation) : reals[index];
        io.setOutput(index, results[index].levels ? nearestLevels(result, results[index]) : result);
    }
}

bool Quantized::operator==(const Quantized& other) const {
    return inner->equals(*other.inner) && inputs == other.inputs && results == other.results &&
           activation == other.activation && dataRange == other.dataRange && shiftsOperands == other.shiftsOperands &&
           obstacle == other.obstacle;
}

const Operator& withoutQuantization(const Operator& op) {
    const auto* quantized = op.as<Quantized>();
    return quantized ? *quantized->inner : op;
}

}  // namespace graphstep
