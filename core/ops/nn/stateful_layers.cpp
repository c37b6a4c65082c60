#include "core/ops/nn/stateful_layers.h"

#include "core/ops/index/gather.h"
#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/reduce.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/unrolled_recurrence.h"
#include "core/ops/pieces.h"
#include "core/ops/rules.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/squeeze.h"

namespace graphstep {
namespace {

constexpr int lstmGates = 4;

/// The size of the batch, once the data's rank is known.
std::optional<Size> relateSteps(const SteppedLayer& layer, Inference& facts) {
    const Port data = facts.input(0);
    facts.sameType(facts.ports());
    if (!data.rank()) return std::nullopt;
    if (data.rank() != 2 && data.rank() != 3) throw Error("its data has 2 or 3 axes, not {}", *data.rank());
    return data[layer.timeMajor && data.rank() == 3 ? 1 : 0];
}

void relateStates(Inference& facts, int output, const Size& width) {
    Sizes dims = facts.input(0).dims();
    dims.back() = width;
    facts.setShape(facts.output(output), dims, "each step gives a state");
}

/// The width of one direction's state.
Size relateLstmDirection(Inference& facts, int first, const Size& batch) {
    const auto port = [&](int input) { return facts.input(first + input); };
    for (const int needed : {Lstm::Weights, Lstm::StateWeights, Lstm::Biases}) {
        for (int gate = 1; gate < lstmGates; ++gate)
            if (!port(needed + gate).present()) throw Error("a gate lacks its weights or its bias");
        if (port(Lstm::Weights).present() && !port(needed).present())
            throw Error("the input gate lacks weights or a bias");
    }
    if (!port(Lstm::State).present() || !port(Lstm::Cell).present()) throw Error("it lacks a state");
    for (const int matrix : {Lstm::Weights, Lstm::StateWeights})
        facts.setRank(port(matrix + 1), 2, "weights are a matrix");
    const Size cells = port(Lstm::Weights + 1)[0];
    const Size width = port(Lstm::StateWeights + 1)[1];
    for (int gate = 0; gate < lstmGates; ++gate) {
        facts.setShape(port(Lstm::Weights + gate), {cells, facts.input(0)[-1]}, "each cell reads every feature");
        facts.setShape(port(Lstm::StateWeights + gate), {cells, width}, "each cell reads the whole state");
        facts.setShape(port(Lstm::Biases + gate), {cells}, "each cell has a bias");
        facts.setShape(port(Lstm::NormalizationScales + gate), {cells}, "each cell has a scale");
        if (gate + 1 < lstmGates) facts.setShape(port(Lstm::Peepholes + gate), {cells}, "each cell has a peephole");
    }
    facts.setShape(port(Lstm::Projection), {width, cells}, "the cells are projected to the state");
    facts.setShape(port(Lstm::ProjectionBias), {width}, "each element of the state has a bias");
    if (!port(Lstm::Projection).present()) facts.equate(width, cells, "each cell gives an element of the state");
    facts.equate(port(Lstm::State).count(), batch * width, "each member of the batch has a state");
    facts.equate(port(Lstm::Cell).count(), batch * cells, "each member of the batch has its cells");
    return width;
}

Tensor stepSum(const Tensor& a, const Tensor& b) {
    return b ? compute(Elementwise{BinaryFunction::Add}, {a, b}) : a;
}

Tensor stepProduct(const Tensor& a, const Tensor& b) {
    return compute(Elementwise{BinaryFunction::Mul}, {a, b});
}

Tensor clippedTo(const Tensor& tensor, double bound) {
    return bound > 0 ? compute(Unary{UnaryFunction::Clip, -bound, bound}, {tensor}) : tensor;
}

Tensor weighted(const SteppedLayer& layer, const Tensor& rows, const Tensor& weights) {
    return compute(Dense{}, {roundedToDynamicRange(rows, rows.extents().back(), layer.dataRange), weights});
}

/// Calls `step` on each step's (batch, features), and stacks what it gives as the data is stacked.
Tensor eachStep(const SteppedLayer& layer, const Tensor& data, bool backward,
                const std::function<Tensor(const Tensor&)>& step) {
    if (data.rank() == 2) return step(data);
    const Axis axis(layer.timeMajor ? 0 : 1);
    std::vector<Tensor> states(data.extents()[axis.value()]);
    if (data.count() == 0) throw Error("its data is empty");
    for (std::int64_t done = 0; done < std::ssize(states); ++done) {
        const std::int64_t at = backward ? std::ssize(states) - 1 - done : done;
        states[at] = step(compute(Gather{axis}, {data, Tensor::scalar(at)}));
    }
    return stackedPieces(states, axis);
}

Tensor runLstmDirection(const Lstm& layer, const Execution& io, int first) {
    const auto input = [&](int index) -> const Tensor& { return io.input(first + index); };
    Tensor state = input(Lstm::State);
    Tensor cell = input(Lstm::Cell);
    return eachStep(layer, io.input(0), first > 0, [&](const Tensor& data) {
        state = state.reshaped({data.extents()[0], input(Lstm::StateWeights + 1).extents()[1]});
        cell = cell.reshaped({data.extents()[0], input(Lstm::Weights + 1).extents()[0]});
        const auto summed = [&](int gate, const Tensor& peephole) {
            Tensor sum = stepSum(weighted(layer, data, input(Lstm::Weights + gate)),
                                 weighted(layer, state, input(Lstm::StateWeights + gate)));
            if (peephole) sum = stepSum(sum, stepProduct(cell, peephole));
            if (const Tensor& scale = input(Lstm::NormalizationScales + gate))
                sum = compute(LayerNormalization{.epsilon = 1e-8}, {sum, scale});
            return stepSum(sum, input(Lstm::Biases + gate));
        };
        const auto opened = [&](int gate) {
            return compute(Unary{UnaryFunction::Sigmoid}, {summed(gate, input(Lstm::Peepholes + std::min(gate, 2)))});
        };
        const Tensor kept = opened(1);
        const Tensor admitted = input(Lstm::Weights) ? opened(0) : compute(Unary{UnaryFunction::Affine, -1, 1}, {kept});
        const Tensor candidate = activated(summed(2, {}), layer.activation);
        cell = clippedTo(stepSum(stepProduct(kept, cell), stepProduct(admitted, candidate)), layer.cellClip);
        // With no activation, the runtime leaves the candidate in the buffer that would receive the activated cell.
        state = stepProduct(opened(3), layer.activation ? activated(cell, layer.activation) : candidate);
        if (const Tensor& projection = input(Lstm::Projection))
            state = clippedTo(stepSum(weighted(layer, state, projection), input(Lstm::ProjectionBias)),
                              layer.projectionClip);
        return state;
    });
}

/// Each of the matrices meets each row of the data once.
Dim steppedOperations(const PortFacts& ports, const std::vector<int>& matrices) {
    const Fact& data = ports.input(0);
    if (data.rank().value_or(0) < 2) return {};
    Dim weights = 0;
    for (const int index : matrices)
        if (ports.hasInput(index)) weights = weights + ports.input(index).count();
    return 2 * weights * Fact{.shape = Shape(data.shape->begin(), data.shape->end() - 1)}.count();
}

/// Whether Recurrent has all that the direction does.
bool isPlainLstm(const Lstm& layer, const Lowering& lowering, int first) {
    const auto has = [&](int index) { return bool(lowering.input(first + index)); };
    return layer.cellClip <= 0 && layer.activation == Lstm().activation && lowering.rank(lowering.input(0)) == 3 &&
           has(Lstm::Weights) && !has(Lstm::Peepholes + 1) && !has(Lstm::Projection) &&
           !has(Lstm::NormalizationScales + 1);
}

ValueId asRecurrent(const Lstm& layer, Lowering& lowering, int first) {
    const auto oneDirection = [&](ValueId x) { return lowering.add(Stack{Axis(0)}, {x}); };
    const auto gates = [&](int kind) {
        std::vector<ValueId> parts;
        for (const int gate : {0, 3, 1, 2}) parts.push_back(lowering.input(first + kind + gate));
        return oneDirection(lowering.add(Concat{}, parts));
    };
    const Ints order = layer.timeMajor ? Ints{0, 1, 2} : Ints{1, 0, 2};
    const ValueId data = lowering.transpose(lowering.input(0), order);
    const std::int64_t size = lowering.extent(lowering.input(first + Lstm::Weights), Axis(0));
    const auto start = [&](int input) {
        return lowering.reshape(lowering.input(first + input), {Dim(1), lowering.shape(data)[1], Dim(size)});
    };
    const ValueId biases =
        lowering.add(Concat{Axis(1)}, {gates(Lstm::Biases),
                                       lowering.constant(Tensor::zeros(lowering.dtype(data), {1, lstmGates * size}))});
    const Recurrent plain{kernels::RecurrentCell::Lstm, size,
                          first > 0 ? RecurrentDirection::Reverse : RecurrentDirection::Forward};
    const ValueId all = lowering.spell(
        plain,
        {data, gates(Lstm::Weights), gates(Lstm::StateWeights), biases, {}, start(Lstm::State), start(Lstm::Cell)});
    return lowering.transpose(lowering.add(Squeeze{Operand(Ints{1})}, {all}), order);
}

}  // namespace

void Lstm::infer(Inference& facts) const {
    const auto batch = relateSteps(*this, facts);
    if (!batch) return;
    const Size forward = relateLstmDirection(facts, 0, *batch);
    const Size backward = bidirectional ? relateLstmDirection(facts, InputsOfDirection, *batch) : Size(0);
    relateStates(facts, 0, bidirectional && joinsOutputs ? forward + backward : forward);
    if (bidirectional && !joinsOutputs) relateStates(facts, 1, backward);
}

void Lstm::run(Execution& io) const {
    const Tensor forward = runLstmDirection(*this, io, 0);
    if (!bidirectional) return io.setOutput(0, forward);
    const Tensor backward = runLstmDirection(*this, io, InputsOfDirection);
    io.setOutput(0, joinsOutputs ? compute(Concat{Axis(-1)}, {forward, backward}) : forward);
    if (!joinsOutputs) io.setOutput(1, backward);
}

Dim Lstm::operations(const PortFacts& ports) const {
    const int directions = bidirectional ? 2 : 1;
    std::vector<int> matrices;
    for (int first = 0; first < directions * InputsOfDirection; first += InputsOfDirection) {
        for (int input = Weights; input < Peepholes; ++input) matrices.push_back(first + input);
        matrices.push_back(first + Projection);
    }
    return steppedOperations(ports, matrices);
}

void PlainRecurrence::infer(Inference& facts) const {
    const auto batch = relateSteps(*this, facts);
    if (!batch) return;
    facts.setRank(facts.input(1), 2, "weights are a matrix");
    const Size units = facts.input(1)[0];
    facts.equate(facts.input(1)[1], facts.input(0)[-1], "each unit reads every feature");
    facts.setShape(facts.input(2), {units, units}, "each unit reads the whole state");
    facts.setShape(facts.input(3), {units}, "each unit has a bias");
    facts.setShape(facts.input(4), {*batch, units}, "each member of the batch has a state");
    relateStates(facts, 0, units);
}

void PlainRecurrence::run(Execution& io) const {
    Tensor state = io.input(4);
    io.setOutput(0, eachStep(*this, io.input(0), false, [&](const Tensor& data) {
                     const Tensor sum =
                         stepSum(weighted(*this, data, io.input(1)), weighted(*this, state, io.input(2)));
                     return state = activated(stepSum(sum, io.input(3)), activation);
                 }));
}

Dim PlainRecurrence::operations(const PortFacts& ports) const {
    return steppedOperations(ports, {1, 2});
}

void Svdf::infer(Inference& facts) const {
    for (int matrix = 0; matrix < 3; ++matrix)
        facts.setRank(facts.input(matrix), 2, "the data and the weights are matrices");
    const Size batch = *relateSteps(*this, facts);
    const Size filters = facts.input(1)[0];
    const Size units = exactShare(facts, filters, rank, "the filters divide evenly among the units");
    facts.equate(facts.input(1)[1], facts.input(0)[1], "each filter reads every feature");
    facts.equate(facts.input(2)[0], filters, "each filter has weights over time");
    facts.requireAtMost(1, facts.input(2)[1], "a filter remembers at least the newest step");
    facts.setShape(facts.input(3), {units}, "each unit has a bias");
    facts.setShape(facts.input(4), {batch, filters * facts.input(2)[1]}, "each filter remembers its last steps");
    relateStates(facts, 0, units);
}

void Svdf::run(Execution& io) const {
    const std::int64_t batch = io.input(0).extents()[0];
    const std::int64_t filters = io.input(2).extents()[0];
    const std::int64_t memory = io.input(2).extents()[1];
    const Tensor older = compute(Slice{Operand(Ints{1}), Operand(Ints{memory}), Operand(Ints{2})},
                                 {io.input(4).reshaped({batch, filters, memory})});
    const Tensor newest = weighted(*this, io.input(0), io.input(1)).reshaped({batch, filters, 1});
    const Tensor terms = stepProduct(compute(Concat{Axis(2)}, {older, newest}), io.input(2));
    const Tensor sums = compute(Reduce{Reduction::Sum, Operand(Ints{2}), false},
                                {terms.reshaped({batch, filters / rank, rank * memory})});
    io.setOutput(0, activated(stepSum(sums, io.input(3)), activation));
}

Dim Svdf::operations(const PortFacts& ports) const {
    return steppedOperations(ports, {1, 2});
}

void VariableHandle::infer(Inference& facts) const {
    facts.setRank(facts.output(), 0, "a handle is one element");
}

void VariableHandle::run(Execution& io) const {
    io.setOutput(0, Tensor::scalar<std::int32_t>(0));
}

void Lstm::lower(Lowering& lowering) const {
    if (dataRange != DynamicRange::None || !activation) return;
    lowering.differsWhere("the original keeps its recurrent state from one call to the next");
    const bool unrolls = !lowering.offer();
    const auto direction = [&](int first) {
        return !unrolls && isPlainLstm(*this, lowering, first) ? asRecurrent(*this, lowering, first)
                                                               : unrolledLstm(*this, first, lowering);
    };
    const ValueId forward = direction(0);
    if (!bidirectional) return lowering.setOutput(0, forward);
    const ValueId backward = direction(InputsOfDirection);
    lowering.setOutput(0, joinsOutputs ? lowering.add(Concat{Axis(-1)}, {forward, backward}) : forward);
    if (!joinsOutputs) lowering.setOutput(1, backward);
}

}  // namespace graphstep
