#include "core/ops/control/scan.h"

#include "core/ops/control/subgraphs.h"
#include "core/ops/pieces.h"

namespace graphstep {
namespace {

std::int64_t entryOrZero(const Ints& list, std::size_t index) {
    return index < list.size() ? list[index] : 0;
}

/// `inputs` describe one scan without a batch.
Facts absentScanEntries(const Scan& scan, const Execution& io, Facts inputs) {
    const std::size_t stateCount = inputs.size() - scan.scannedInputs;
    for (std::size_t index = stateCount; index < inputs.size(); ++index)
        inputs[index] = withoutAxis(inputs[index], Axis(entryOrZero(scan.inputAxes, index - stateCount)));
    return absentEntries(io, scan.body, std::move(inputs));
}

void scanEmptyBatch(const Scan& scan, Execution& io) {
    Facts members;
    for (int index = 0; index < io.inputCount(); ++index)
        members.push_back(withoutAxis(Fact::of(io.input(index)), Axis(0)));
    const Dim length = members.back().shape->front();
    const Facts entries = absentScanEntries(scan, io, std::move(members));
    const int stateCount = io.inputCount() - scan.scannedInputs;
    for (int index = 0; index < io.outputCount(); ++index)
        io.setOutput(index, index < stateCount ? io.input(index)
                                               : emptyStack(withAxis(entries[index], Axis(0), length), Axis(0)));
}

/// One scan without a batch: the last state, then the stacked outputs.
std::vector<Tensor> scanOnce(const Scan& scan, Execution& io, const std::vector<Tensor>& inputs) {
    const std::size_t stateCount = inputs.size() - scan.scannedInputs;
    const auto axisOf = [&](int index) {
        return Axis(entryOrZero(scan.inputAxes, index)).resolve(inputs[stateCount + index].rank());
    };
    const std::int64_t length = inputs[stateCount].extents()[axisOf(0)];
    if (length > maxLoopIterations)
        throw Error("it would take {} iterations; the limit is {}", length, maxLoopIterations);
    std::vector<Tensor> state(inputs.begin(), inputs.begin() + stateCount);
    std::vector<std::vector<Tensor>> stacks(scan.body.graph->outputs.size() - stateCount);
    for (std::int64_t iteration = 0; iteration < length; ++iteration) {
        for (int index = 0; index < scan.scannedInputs; ++index)
            state.push_back(pieceAt(inputs[stateCount + index], axisOf(index),
                                    entryOrZero(scan.inputsReversed, index) != 0 ? length - 1 - iteration : iteration));
        state = io.runRegion(scan.body, std::move(state));
        for (std::size_t index = 0; index < stacks.size(); ++index) stacks[index].push_back(state[stateCount + index]);
        state.resize(stateCount);
    }
    const Facts entries = length == 0 ? absentScanEntries(scan, io, factsOfTensors(inputs)) : Facts();
    for (std::size_t index = 0; index < stacks.size(); ++index) {
        if (entryOrZero(scan.outputsReversed, index) != 0) std::ranges::reverse(stacks[index]);
        const Axis axis(entryOrZero(scan.outputAxes, index));
        state.push_back(length == 0 ? emptyStack(entries[stateCount + index], axis)
                                    : stackedPieces(stacks[index], axis));
    }
    return state;
}

}  // namespace

void Scan::infer(Inference& facts) const {
    const Graph& graph = *body.graph;
    if (scannedInputs < 1 || scannedInputs > facts.inputCount() || facts.inputs().size() != facts.inputCount())
        throw Error("it cannot scan {} of its {} inputs", scannedInputs, facts.inputs().size());
    const int stateCount = facts.inputCount() - scannedInputs;
    if (graph.inputs.size() != facts.inputCount() || graph.outputs.size() < std::max(stateCount, facts.outputCount()))
        throw Error("its body has {} inputs and {} outputs, but the node has {} and {}", graph.inputs.size(),
                    graph.outputs.size(), facts.inputCount(), facts.outputCount());
    Facts initial;
    Facts items;
    Sizes batches;
    Sizes lengthsFound;
    for (int index = 0; index < facts.inputCount(); ++index) {
        const Port input = facts.input(index);
        if (batched) batches.push_back(input[0]);
        const Fact member = batched ? withoutAxis(input.fact(), Axis(0)) : input.fact();
        if (index < stateCount) {
            initial.push_back(member);
            continue;
        }
        const Axis axis(entryOrZero(inputAxes, index - stateCount));
        lengthsFound.push_back(input[batched ? Axis(1) : axis]);
        items.push_back(withoutAxis(member, axis));
    }
    facts.equateAll(batches, "all inputs have the same batch");
    facts.equateAll(lengthsFound, "the scanned inputs have the same length");
    const Size length = lengthsFound.front();

    const auto invariant = loopInvariant(initial, 0, [&](Facts arguments, bool first) {
        arguments.insert(arguments.end(), items.begin(), items.end());
        return resultsOf(facts, body, std::move(arguments),
                         first && length.dim().lowerBound() >= 1 ? Certainty::Runs : Certainty::MayRun);
    });
    for (int index = 0; invariant && index < facts.outputCount(); ++index) {
        const Fact member =
            index < stateCount
                ? invariant->state[index]
                : withAxis(invariant->any[index], Axis(entryOrZero(outputAxes, index - stateCount)), length.dim());
        facts.assign(facts.output(index), batched ? withAxis(member, Axis(0), batches.front().dim()) : member,
                     index < stateCount ? "it holds after every iteration" : "each iteration adds one entry");
    }
}

void Scan::run(Execution& io) const {
    const Extents& scanned = io.input(io.inputCount() - 1).extents();
    if (const Tensor& given = io.operand(lengths); given && given.integers() != Ints(given.count(), scanned[1]))
        throw Error("members of a batch with lengths of their own are not supported");
    if (batched && scanned[0] > maxLoopIterations)
        throw Error("it would take {} scans; the limit is {}", scanned[0], maxLoopIterations);
    if (batched && scanned[0] == 0) return scanEmptyBatch(*this, io);
    std::vector<std::vector<Tensor>> members(io.outputCount());
    for (std::int64_t member = 0; member < (batched ? scanned[0] : 1); ++member) {
        std::vector<Tensor> inputs;
        inputs.reserve(io.inputCount());
        for (int index = 0; index < io.inputCount(); ++index)
            inputs.push_back(batched ? pieceAt(io.input(index), 0, member) : io.input(index));
        const std::vector<Tensor> results = scanOnce(*this, io, inputs);
        for (int index = 0; index < io.outputCount(); ++index) members[index].push_back(results[index]);
    }
    for (int index = 0; index < io.outputCount(); ++index)
        io.setOutput(index, batched ? stackedPieces(members[index], Axis(0)) : members[index].front());
}

}  // namespace graphstep
