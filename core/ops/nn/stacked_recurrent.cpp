#include "core/ops/nn/stacked_recurrent.h"

#include "core/kernels/recurrent.h"
#include "core/ops/layers.h"
#include "core/ops/math/matmul.h"
#include "core/ops/movement.h"
#include "core/ops/shape/concat.h"

#include <array>

namespace graphstep {
namespace {

using StackedCell = StackedRecurrent::Cell;

/// For each of the kernel's gates, its place among the packed ones.
Ints packedGateOrder(StackedCell cell) {
    return cell == StackedCell::Lstm ? Ints{0, 3, 1, 2} : cell == StackedCell::Gru ? Ints{1, 0, 2} : Ints{0};
}

/// Hands out the consecutive parts of a tensor.
class PackedParts {
public:
    PackedParts(Tensor packed, std::int64_t start) : m_packed(std::move(packed)), m_next(start) {}

    Tensor take(const Extents& extents) {
        Tensor part = Tensor::allocate(m_packed.dtype(), extents);
        std::ranges::copy(m_packed.bytes().subspan(m_next * byteSize(part.dtype()), part.bytes().size()),
                          part.writableBytes().begin());
        m_next += part.count();
        return part;
    }
    Tensor takeGates(const Ints& order, std::int64_t width, std::optional<std::int64_t> columns = {}) {
        const Tensor gates = slicesAt(take({std::ssize(order), width, columns.value_or(1)}), 0, order);
        const std::int64_t rows = std::ssize(order) * width;
        return gates.reshaped(columns ? Extents{rows, *columns} : Extents{rows});
    }

private:
    Tensor m_packed;
    std::int64_t m_next = 0;
};

}  // namespace

void StackedRecurrent::infer(Inference& facts) const {
    if (width < 1 || layers < 1 || projection.value_or(1) < 1)
        throw Error("its sizes and its number of layers must be positive");
    facts.sameType(facts.ports());
    const Port data = facts.input(0);
    facts.setRank(data, 3, "the data is steps, batch and features");
    const Size directions = bidirectional ? 2 : 1;
    const Size stateWidth = projection.value_or(width);
    facts.setShape(facts.output(), {data[0], data[1], stateWidth * directions},
                   "each step gives a state for each direction");
    for (const int index : {2, 3})
        for (const Port& state : {facts.input(index), facts.output(index - 1)})
            facts.setShape(state, {directions * layers, data[1], index == 2 ? stateWidth : Size(width)},
                           "each layer and direction has a state for each item of the batch");

    const Size rows = Size(std::ssize(packedGateOrder(cell))) * width;
    const Size columns = data[2] + (layers - 1) * (stateWidth * directions) + (stateWidth + 2) * layers;
    const Size projecting = Size(projection.value_or(0)) * width * layers;
    facts.setShape(facts.input(1), {(rows * columns + projecting) * directions},
                   "the list holds two matrices and two biases for each layer and direction");
}

void StackedRecurrent::run(Execution& io) const {
    if (projection) throw Error("there is no kernel for an LSTM with a projection");
    using kernels::UnaryFunction;
    const DType type = realTypeFor(io.input(0).dtype());
    const Ints order = packedGateOrder(cell);
    const std::int64_t directions = bidirectional ? 2 : 1;
    const std::int64_t batch = io.input(0).extents()[1];
    const Tensor packed = io.input(1).cast(type);
    PackedParts matrices(packed, 0);
    PackedParts biases(packed, packed.count() - 2 * layers * directions * std::ssize(order) * width);
    PackedParts firstStates(io.input(2).cast(type), 0);
    PackedParts firstCells(castIfPresent(io.input(3), type), 0);

    const std::array<kernels::Activation, 4> functions{
        {{UnaryFunction::Sigmoid}, {UnaryFunction::Tanh}, {UnaryFunction::Tanh}, {UnaryFunction::Relu}}};
    const Ints lengths(batch, io.input(0).extents()[0]);
    kernels::RecurrentLayer layer{.resetsAfterProduct = true, .lengths = lengths};
    layer.cell = cell == StackedCell::Lstm  ? kernels::RecurrentCell::Lstm
                 : cell == StackedCell::Gru ? kernels::RecurrentCell::Gru
                                            : kernels::RecurrentCell::Plain;
    layer.activations = std::span(functions).subspan(cell == StackedCell::Relu ? 3 : cell == StackedCell::Tanh ? 1 : 0);

    Tensor data = io.input(0).cast(type);
    std::vector<Tensor> states;
    std::vector<Tensor> cells;
    for (std::int64_t depth = 0; depth < layers; ++depth) {
        std::vector<Tensor> results;
        for (std::int64_t direction = 0; direction < directions; ++direction) {
            const Tensor dataWeights = matrices.takeGates(order, width, data.extents()[2]);
            const Tensor stateWeights = matrices.takeGates(order, width, width);
            const Tensor gateInputs = compute(Dense{}, {data, dataWeights, biases.takeGates(order, width)});
            const Tensor stateBias = biases.takeGates(order, width);
            layer.reverse = direction == 1;
            layer.weights = stateWeights.view();
            layer.bias = stateBias.view();
            states.push_back(firstStates.take({batch, width}));
            cells.push_back(io.input(3) ? firstCells.take({batch, width}) : Tensor::zeros(type, {batch, width}));
            results.push_back(Tensor::zeros(type, {data.extents()[0], batch, width}));
            kernels::recur(gateInputs.view(), layer, states.back().target(), cells.back().target(),
                           results.back().target());
        }
        data = compute(Concat{Axis(2)}, results);
    }
    deliver(io, data);
    if (io.hasOutput(1)) deliver(io, compute(Concat{Axis(0)}, states), 1);
    if (io.hasOutput(2)) deliver(io, compute(Concat{Axis(0)}, cells), 2);
}

Dim StackedRecurrent::operations(const PortFacts& ports) const {
    const Fact& data = ports.input(0);
    return data.rank() == 3 ? 2 * (*data.shape)[0] * (*data.shape)[1] * ports.input(1).count() : Dim();
}

std::string StackedRecurrent::summary(const PortFacts&) const {
    const char* name = cell == StackedCell::Lstm ? "LSTM" : cell == StackedCell::Gru ? "GRU" : "plain";
    return fmt::format("{} {}×{}{}", name, layers, width, bidirectional ? " both ways" : "");
}

}  // namespace graphstep
