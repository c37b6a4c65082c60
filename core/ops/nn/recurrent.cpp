#include "core/ops/nn/recurrent.h"

#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/nn/unrolled_recurrence.h"

namespace graphstep {
namespace {

enum RecurrentInput : std::uint8_t {
    StepData,
    DataWeights,
    StateWeights,
    GateBiases,
    StepCounts,
    FirstState,
    FirstCell,
    Peepholes
};

std::vector<kernels::Activation> usualActivations(kernels::RecurrentCell cell) {
    using enum kernels::UnaryFunction;
    if (cell == kernels::RecurrentCell::Plain) return {{Tanh}};
    if (cell == kernels::RecurrentCell::Gru) return {{Sigmoid}, {Tanh}};
    return {{Sigmoid}, {Tanh}, {Tanh}};
}

Ints stepCounts(const Tensor& given, std::int64_t steps, std::int64_t batch) {
    Ints counts = given ? given.integers() : Ints(batch, steps);
    for (const std::int64_t count : counts)
        if (count < 0 || count > steps) throw Error("a sequence of {} steps does not fit in data of {}", count, steps);
    return counts;
}

}  // namespace

void Recurrent::infer(Inference& facts) const {
    Ports reals = facts.outputs();
    for (const int index : {StepData, DataWeights, StateWeights, GateBiases, FirstState, FirstCell, Peepholes})
        reals.push_back(facts.input(index));
    facts.sameType(reals);
    const int directions = direction == RecurrentDirection::Both ? 2 : 1;
    if (!activations.empty() && activations.size() < directions * usualActivations(cell).size())
        throw Error("it needs {} activations, not {}", directions * usualActivations(cell).size(), activations.size());
    for (const int index : {StepData, DataWeights, StateWeights})
        facts.setRank(facts.input(index), 3, "data and weights have three axes");

    const Port data = facts.input(StepData);
    const Size steps = data[batchFirst ? 1 : 0];
    const Size batch = data[batchFirst ? 0 : 1];
    const Size state = stateSize ? Size(*stateSize) : facts.input(StateWeights)[2];
    const Size gates = state * (cell == kernels::RecurrentCell::Lstm ? 4 : cell == kernels::RecurrentCell::Gru ? 3 : 1);
    facts.setShape(facts.input(DataWeights), {directions, gates, data[2]}, "each gate reads every feature");
    facts.setShape(facts.input(StateWeights), {directions, gates, state}, "each gate reads the whole state");
    facts.setShape(facts.input(GateBiases), {directions, gates * 2}, "each gate has two biases");
    facts.setShape(facts.input(StepCounts), {batch}, "each sequence has a length");
    facts.setShape(facts.input(Peepholes), {directions, state * 3}, "three gates see the cell");
    for (const Port& port : {facts.input(FirstState), facts.input(FirstCell), facts.output(1), facts.output(2)})
        facts.setShape(port, batchFirst ? Sizes{batch, directions, state} : Sizes{directions, batch, state},
                       "each sequence has a state in each direction");
    facts.setShape(facts.output(),
                   batchFirst ? Sizes{batch, steps, directions, state} : Sizes{steps, directions, batch, state},
                   "each step gives a state in each direction");
}

void Recurrent::run(Execution& io) const {
    const DType type = realTypeFor(io.input(StepData).dtype());
    const auto batchSecond = [&](const Tensor& tensor) { return batchFirst ? transposed(tensor, {1, 0, 2}) : tensor; };
    const Tensor data = batchSecond(io.input(StepData)).cast(type);
    const std::int64_t steps = data.extents()[0];
    const std::int64_t batch = data.extents()[1];
    const std::int64_t directions = io.input(StateWeights).extents()[0];
    const std::int64_t gates = io.input(StateWeights).extents()[1];
    const std::int64_t size = io.input(StateWeights).extents()[2];
    const auto startingFrom = [&](const Tensor& given) {
        Tensor start = Tensor::zeros(type, {directions, batch, size});
        if (given) std::ranges::copy(batchSecond(given).cast(type).bytes(), start.writableBytes().begin());
        return start;
    };
    const Tensor states = startingFrom(io.input(FirstState));
    const Tensor cells = startingFrom(io.input(FirstCell));
    const Tensor all = Tensor::zeros(type, {directions, steps, batch, size});
    const Tensor biases = io.input(GateBiases) ? io.input(GateBiases).cast(type).reshaped({2 * directions, gates})
                                               : Tensor::zeros(type, {2 * directions, gates});
    const Tensor dataWeights = io.input(DataWeights).cast(type);
    const Tensor stateWeights = io.input(StateWeights).cast(type);
    const Tensor peepholes = castIfPresent(io.input(Peepholes), type);
    const Ints lengths = stepCounts(io.input(StepCounts), steps, batch);
    const std::vector<kernels::Activation> usual = usualActivations(cell);
    Tensor gateInputs = Tensor::allocate(type, {steps, batch, gates});
    for (std::int64_t side = 0; side < directions; ++side) {
        kernels::matMul(data.view(), itemOf(dataWeights, side),
                        {.transposeRight = true, .bias = itemOf(biases, 2 * side)}, gateInputs.target());
        const kernels::RecurrentLayer layer{
            .cell = cell,
            .activations = activations.empty() ? std::span(usual) : std::span(activations).subspan(side * usual.size()),
            .reverse = side == 1 || direction == RecurrentDirection::Reverse,
            .clamp = clip ? kernels::Clamp{-*clip, *clip} : kernels::Clamp{},
            .couplesGates = couplesGates,
            .resetsAfterProduct = resetsAfterProduct,
            .weights = itemOf(stateWeights, side),
            .bias = itemOf(biases, 2 * side + 1),
            .peepholes = peepholes ? itemOf(peepholes, side) : kernels::View(),
            .lengths = lengths};
        kernels::recur(gateInputs.view(), layer, {itemOf(states, side)}, {itemOf(cells, side)}, {itemOf(all, side)});
    }
    deliver(io, transposed(all, batchFirst ? std::vector{2, 1, 0, 3} : std::vector{1, 0, 2, 3}));
    deliver(io, batchSecond(states), 1);
    deliver(io, batchSecond(cells), 2);
}

Dim Recurrent::operations(const PortFacts& ports) const {
    const Fact& data = ports.input(StepData);
    if (data.rank() != 3) return {};
    return 2 * (*data.shape)[0] * (*data.shape)[1] *
           (ports.input(DataWeights).count() + ports.input(StateWeights).count());
}

std::string Recurrent::summary(const PortFacts&) const {
    return stateSize ? fmt::format("{}{} units", direction == RecurrentDirection::Both ? "2×" : "", *stateSize) : "";
}

void Recurrent::lower(Lowering& lowering) const {
    const std::vector<kernels::Activation> usual = usualActivations(cell);
    const std::size_t count = usual.size() * (direction == RecurrentDirection::Both ? 2 : 1);
    std::vector<kernels::Activation> all = activations;
    while (all.size() < count) all.insert(all.end(), usual.begin(), usual.end());
    unrollRecurrent(*this, std::span(all).first(count), lowering);
}

}  // namespace graphstep
