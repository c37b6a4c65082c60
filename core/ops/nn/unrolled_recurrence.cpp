#include "core/ops/nn/unrolled_recurrence.h"

#include "core/ops/generate/fill.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/rearrange.h"

namespace graphstep {
namespace {

/// The arithmetic that cells are written in. An absent operand of a sum is left out.
struct CellMath {
    ValueId sum(ValueId a, ValueId b) const { return b ? lowering.binary(BinaryFunction::Add, a, b) : a; }
    ValueId times(ValueId a, ValueId b) const { return b ? lowering.binary(BinaryFunction::Mul, a, b) : ValueId(); }
    ValueId dense(ValueId x, ValueId weights, ValueId bias = {}) const {
        return lowering.add(Dense{}, {x, weights, bias});
    }
    ValueId apply(const kernels::Activation& activation, ValueId x) const {
        return lowering.unary(activation.function, x, activation.alpha, activation.beta);
    }
    ValueId clipped(ValueId x, double bound) const {
        return bound > 0 ? lowering.unary(UnaryFunction::Clip, x, -bound, bound) : x;
    }
    ValueId oneMinus(ValueId x) const { return lowering.binary(BinaryFunction::Sub, lowering.number(1, x), x); }

    std::vector<ValueId> steps(ValueId data, Axis axis) const {
        constexpr std::int64_t mostSteps = 1024;
        const std::int64_t count = lowering.extent(data, axis);
        if (count < 1 || count > mostSteps)
            throw Error("it has {} steps, and from 1 to {} can be unrolled", count, mostSteps);
        return lowering.split(data, axis, count, true);
    }

    Lowering& lowering;
};

/// One direction of a Recurrent.
class UnrolledDirection : CellMath {
public:
    UnrolledDirection(const Recurrent& op, std::span<const kernels::Activation> activations, int side,
                      Lowering& context)
        : CellMath{context}, m_op(op), m_activations(activations), m_side(side), m_weights(own(2)),
          m_size(lowering.extent(m_weights, Axis(1))) {}

    /// All states as (steps, batch, state), the last state and the last cell.
    std::array<ValueId, 3> unroll(ValueId data) {
        const std::int64_t gates = lowering.extent(m_weights, Axis(0));
        ValueId bias;
        if (const ValueId both = own(3)) {
            bias = lowering.slice(both, Axis(0), 0, gates);
            m_bias = lowering.slice(both, Axis(0), gates, 2 * gates);
        }
        const std::vector<ValueId> rows = steps(dense(data, own(1), bias), Axis(0));
        m_state = first(5, data);
        if (m_op.cell == kernels::RecurrentCell::Lstm) m_cell = first(6, data);
        if (const ValueId peepholes = own(7))
            for (int gate = 0; gate < 3; ++gate) m_peepholes[gate] = part(peepholes, gate, gate + 1);
        if (m_op.cell == kernels::RecurrentCell::Gru)
            m_gru = {part(m_weights, 0, 2), part(m_bias, 0, 2), part(m_weights, 2, 3), part(m_bias, 2, 3)};

        const bool isReverse = m_side == 1 || m_op.direction == RecurrentDirection::Reverse;
        std::vector<ValueId> states(rows.size());
        for (std::size_t done = 0; done < rows.size(); ++done) {
            const std::size_t at = isReverse ? rows.size() - 1 - done : done;
            states[at] = advance(rows[at], isRunning(at));
        }
        return {lowering.add(Stack{Axis(0)}, states), m_state, m_cell};
    }

private:
    ValueId own(int input, Axis axis = Axis(0)) const {
        const ValueId all = lowering.input(input);
        return all ? lowering.add(Gather{axis}, {all, lowering.constant(Tensor::scalar<std::int64_t>(m_side))}) : all;
    }
    ValueId part(ValueId gates, int from, int to) const {
        return gates ? lowering.slice(gates, Axis(0), from * m_size, to * m_size) : gates;
    }
    ValueId first(int input, ValueId data) const {
        if (lowering.input(input)) return own(input, Axis(m_op.batchFirst ? 1 : 0));
        const Operand shape = lowering.asOperand(lowering.sizeList({lowering.shape(data)[1], Dim(m_size)}));
        return lowering.add(Fill{.shape = shape, .dtype = lowering.dtype(data)}, {});
    }
    ValueId gate(int activation, ValueId x) const {
        return apply(m_activations[activation], clipped(x, m_op.clip.value_or(0)));
    }

    /// For each sequence, whether it has this step. No id if all do.
    ValueId isRunning(std::size_t step) const {
        const ValueId lengths = lowering.input(4);
        const Tensor* known = lengths ? lowering.fact(lengths).exact() : nullptr;
        if (!lengths ||
            (known && std::ranges::all_of(known->integers(), [&](std::int64_t length) { return length > step; })))
            return {};
        return lowering.binary(BinaryFunction::Greater, lowering.extend(lengths, 1), static_cast<double>(step));
    }

    ValueId advance(ValueId row, ValueId running) {
        const auto ifRunning = [&](ValueId now, ValueId otherwise) {
            return running && now ? lowering.add(Where{}, {running, now, otherwise}) : now;
        };
        ValueId cell;
        const ValueId state = m_op.cell == kernels::RecurrentCell::Lstm ? lstmStep(row, cell)
                              : m_op.cell == kernels::RecurrentCell::Gru
                                  ? gruStep(row)
                                  : gate(0, sum(row, dense(m_state, m_weights, m_bias)));
        m_state = ifRunning(state, m_state);
        m_cell = ifRunning(cell, m_cell);
        return ifRunning(state, lowering.number(0, state));
    }

    ValueId lstmStep(ValueId row, ValueId& cell) const {
        const std::vector<ValueId> sums = lowering.split(sum(row, dense(m_state, m_weights, m_bias)), Axis(1), 4);
        const ValueId admitted = gate(0, sum(sums[0], times(m_cell, m_peepholes[0])));
        const ValueId kept =
            m_op.couplesGates ? oneMinus(admitted) : gate(0, sum(sums[2], times(m_cell, m_peepholes[2])));
        cell = sum(times(kept, m_cell), times(admitted, gate(1, sums[3])));
        return times(gate(0, sum(sums[1], times(cell, m_peepholes[1]))), apply(m_activations[2], cell));
    }

    ValueId gruStep(ValueId row) const {
        const auto& [gateWeights, gateBias, weights, bias] = m_gru;
        const ValueId sums = sum(lowering.slice(row, Axis(1), 0, 2 * m_size), dense(m_state, gateWeights, gateBias));
        const std::vector<ValueId> gates = lowering.split(gate(0, sums), Axis(1), 2);
        const ValueId recurred = m_op.resetsAfterProduct ? times(gates[1], dense(m_state, weights, bias))
                                                         : dense(times(gates[1], m_state), weights, bias);
        const ValueId candidate = gate(1, sum(lowering.slice(row, Axis(1), 2 * m_size, 3 * m_size), recurred));
        return sum(candidate, times(gates[0], lowering.binary(BinaryFunction::Sub, m_state, candidate)));
    }

    const Recurrent& m_op;
    std::span<const kernels::Activation> m_activations;
    int m_side;
    ValueId m_weights;
    std::int64_t m_size;
    ValueId m_bias;
    std::array<ValueId, 3> m_peepholes;
    /// The weights and bias of the two gates, and then those of the candidate.
    std::array<ValueId, 4> m_gru;
    ValueId m_state;
    ValueId m_cell;
};

}  // namespace

void unrollRecurrent(const Recurrent& op, std::span<const kernels::Activation> activations, Lowering& lowering) {
    const ValueId data = op.batchFirst ? lowering.transpose(lowering.input(0), {1, 0, 2}) : lowering.input(0);
    const int directions = op.direction == RecurrentDirection::Both ? 2 : 1;
    std::array<std::vector<ValueId>, 3> results;
    for (int side = 0; side < directions; ++side) {
        const auto own =
            UnrolledDirection(op, activations.subspan(side * activations.size() / directions), side, lowering)
                .unroll(data);
        for (std::size_t index = 0; index < own.size(); ++index) results[index].push_back(own[index]);
    }
    if (lowering.ports().hasOutput(0)) {
        const ValueId all = lowering.add(Stack{Axis(1)}, results[0]);
        lowering.setOutput(0, op.batchFirst ? lowering.transpose(all, {2, 0, 1, 3}) : all);
    }
    for (const int index : {1, 2})
        if (lowering.ports().hasOutput(index))
            lowering.setOutput(index, lowering.add(Stack{Axis(op.batchFirst ? 1 : 0)}, results[index]));
}

ValueId unrolledLstm(const Lstm& op, int first, Lowering& lowering) {
    const CellMath math{lowering};
    const auto input = [&](int index) { return lowering.input(first + index); };
    const ValueId data = lowering.input(0);
    const bool isOneStep = lowering.rank(data) == 2;
    const Axis axis(op.timeMajor ? 0 : 1);
    const std::vector<ValueId> rows = isOneStep ? std::vector{data} : math.steps(data, axis);
    const Dim batch = lowering.shape(rows[0])[0];
    ValueId state = lowering.reshape(input(Lstm::State), {batch, lowering.shape(input(Lstm::StateWeights + 1))[1]});
    ValueId cell = lowering.reshape(input(Lstm::Cell), {batch, lowering.shape(input(Lstm::Weights + 1))[0]});
    std::vector<ValueId> states(rows.size());
    for (std::size_t done = 0; done < rows.size(); ++done) {
        const std::size_t at = first > 0 ? rows.size() - 1 - done : done;
        const auto summed = [&](int gate, ValueId peephole) {
            const ValueId scale = input(Lstm::NormalizationScales + gate);
            const ValueId bias = input(Lstm::Biases + gate);
            ValueId total = math.sum(math.dense(rows[at], input(Lstm::Weights + gate), scale ? ValueId() : bias),
                                     math.dense(state, input(Lstm::StateWeights + gate)));
            total = math.sum(total, math.times(cell, peephole));
            return scale ? lowering.add(LayerNormalization{.epsilon = 1e-8}, {total, scale, bias}) : total;
        };
        const auto opened = [&](int gate) {
            return lowering.unary(UnaryFunction::Sigmoid, summed(gate, input(Lstm::Peepholes + std::min(gate, 2))));
        };
        const ValueId kept = opened(1);
        const ValueId admitted = input(Lstm::Weights) ? opened(0) : math.oneMinus(kept);
        const ValueId candidate = math.apply(op.activation.value(), summed(2, {}));
        cell = math.clipped(math.sum(math.times(kept, cell), math.times(admitted, candidate)), op.cellClip);
        state = math.times(opened(3), math.apply(op.activation.value(), cell));
        if (const ValueId projection = input(Lstm::Projection))
            state = math.clipped(math.dense(state, projection, input(Lstm::ProjectionBias)), op.projectionClip);
        states[at] = state;
    }
    return isOneStep ? state : lowering.add(Stack{axis}, states);
}

}  // namespace graphstep
