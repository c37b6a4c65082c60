#include "core/ops/control/control_flow.h"

#include "core/ir/graph.h"
#include "core/ops/forward_inference.h"
#include "core/ops/pieces.h"
#include "core/ops/rules.h"

namespace graphstep {
namespace {

using Certainty = Inference::Certainty;
using Facts = std::vector<Fact>;

std::optional<bool> truthOf(const Fact& fact) {
    if (!fact.contents || fact.count() != Dim(1)) return std::nullopt;
    const auto number = fact.contents->elements().front().integer().constant();
    return number ? std::optional(*number != 0) : std::nullopt;
}

bool isTrue(const Tensor& condition) {
    if (!condition || condition.count() != 1) throw Error("a condition must be one element");
    return condition.integers().front() != 0;
}

const Fact& declaredOutput(const Region& region, std::size_t index) {
    return region.graph->value(region.graph->outputs[index]).stored;
}

/// Where inference stops inside a region, the element types that the file declares still hold.
std::optional<Facts> resultsOf(Inference& facts, const Region& region, Facts inputs, Certainty certainty) {
    auto results = facts.inferRegion(region, std::move(inputs), certainty);
    for (std::size_t index = 0; results && index < results->size(); ++index)
        if (DType& dtype = (*results)[index].dtype; dtype == DType::Unknown)
            dtype = declaredOutput(region, index).dtype;
    return results;
}

/// Gives a symbol to each size that is known in both cases, and yet differs between them.
void nameDifferences(Inference& facts, int output, const Fact& a, const Fact& b, std::string_view reason) {
    const Port port = facts.output(output);
    if (!port.rank() || a.rank() != port.rank() || b.rank() != port.rank()) return;
    for (int axis = 0; axis < *port.rank(); ++axis) {
        const Dim least = min((*a.shape)[axis], (*b.shape)[axis]);
        if (!port[axis].known() && least.known())
            facts.equate(port[axis], facts.dataDependent(fmt::format("out{}_dim{}", output, axis)), reason);
    }
}

/// What holds at every turn of a loop.
struct Invariant {
    Facts state;
    Facts first;  ///< The body's results for the first state.
    Facts any;    ///< Its results for any state.
};

/// Forgets whatever a turn changes, until nothing does. Each visit to the body has symbols of its own for sizes that
/// depend on data, so those never pass for the same in two turns.
std::optional<Invariant> widened(Facts state, std::size_t firstStateOutput,
                                 const std::function<std::optional<Facts>(const Facts&, bool first)>& turn) {
    constexpr int mostRounds = 12;
    Invariant invariant{std::move(state)};
    for (int round = 0;; ++round) {
        auto results = turn(invariant.state, round == 0);
        if (!results) return std::nullopt;
        if (round == 0) invariant.first = *results;
        invariant.any = std::move(*results);
        Facts next(invariant.state.size());
        if (round < mostRounds)
            for (std::size_t index = 0; index < next.size(); ++index)
                next[index] = agreement(invariant.state[index], invariant.any[firstStateOutput + index]);
        if (next == invariant.state) return invariant;
        invariant.state = std::move(next);
    }
}

Facts firstState(Inference& facts, std::size_t count) {
    Facts state;
    for (int index = 0; index < count; ++index) state.push_back(facts.input(index).fact());
    return state;
}

Facts loopArguments(Fact turn, const Facts& state) {
    Facts arguments{std::move(turn), Fact::of(Tensor::scalar(true))};
    arguments.insert(arguments.end(), state.begin(), state.end());
    return arguments;
}

/// How many turns of a loop inference follows one by one.
std::int64_t turnsToFollow(const Region& body) {
    constexpr std::int64_t mostIterations = 32;
    constexpr std::int64_t mostNodeVisits = 10'000;
    return std::min<std::int64_t>(mostIterations, mostNodeVisits / (body.graph->nodeCount() + 1));
}

/// An entry of a stacked output where there is none. The file's declaration stands in for what cannot be inferred.
Fact absentEntry(const Fact& inferred, const Fact& declared) {
    Fact entry{inferred.dtype == DType::Unknown ? declared.dtype : inferred.dtype, inferred.shape};
    if (!entry.shape && declared.shape) entry.shape = Shape(declared.shape->size());
    for (int axis = 0; entry.rank() == declared.rank() && axis < entry.rank().value_or(0); ++axis)
        if (!(*entry.shape)[axis].known() && (*declared.shape)[axis].constant())
            (*entry.shape)[axis] = (*declared.shape)[axis];
    return entry;
}

void inferNoIterations(const Loop& loop, Inference& facts) {
    const Facts state = firstState(facts, facts.inputCount());
    for (int index = 0; index < state.size(); ++index)
        facts.assign(facts.output(index), state[index], "with no iteration, the state stays as it is");
    if (facts.outputCount() <= facts.inputCount()) return;
    const auto results =
        facts.inferRegion(loop.body, loopArguments(Fact::of(DType::Int64, {}), state), Certainty::MayRun);
    for (int index = facts.inputCount(); index < facts.outputCount(); ++index) {
        const Fact entry = absentEntry(results ? (*results)[index + 1] : Fact(), declaredOutput(loop.body, index + 1));
        facts.assign(facts.output(index), withAxis(entry, Axis(0), 0), "with no iteration, there is no entry");
    }
}

/// Follows a short loop turn by turn. False if its end cannot be told so.
bool inferUnrolled(const Loop& loop, Inference& facts, std::optional<std::int64_t> limit, std::optional<bool> goesOn) {
    const std::int64_t budget = turnsToFollow(loop.body);
    if (limit == 0 || goesOn == false) {
        inferNoIterations(loop, facts);
        return true;
    }
    if (limit > budget) return false;
    Facts state = firstState(facts, facts.inputCount());
    Facts stacked;
    std::int64_t turn = 0;
    for (; turn < limit.value_or(INT64_MAX) && goesOn != false; ++turn) {
        if (!goesOn || turn == budget) return false;
        const auto results =
            resultsOf(facts, loop.body, loopArguments(Fact::of(Tensor::scalar(turn)), state), Certainty::Runs);
        if (!results) return true;
        goesOn = truthOf(results->front());
        const auto endOfState = results->begin() + 1 + std::ssize(state);
        state.assign(results->begin() + 1, endOfState);
        if (turn == 0) stacked.assign(endOfState, results->end());
        std::transform(stacked.begin(), stacked.end(), endOfState, stacked.begin(), agreement);
    }
    for (int index = 0; index < state.size(); ++index)
        facts.assign(facts.output(index), state[index], fmt::format("it is the state after {} turns", turn));
    for (int index = 0; index < stacked.size(); ++index)
        facts.assign(facts.output(facts.inputCount() + index), withAxis(stacked[index], Axis(0), turn),
                     "each turn adds one entry");
    return true;
}

Facts factsOfTensors(std::span<const Tensor> tensors) {
    Facts facts;
    for (const Tensor& tensor : tensors) {
        const bool whole = tensor.isSequence() || tensor.count() <= maxFoldedElements;
        facts.push_back(!tensor ? Fact() : whole ? Fact::of(tensor) : Fact::of(tensor.dtype(), tensor.extents()));
    }
    return facts;
}

/// What the body would give, in a run that never enters it.
Facts absentEntries(const Execution& io, const Region& body, Facts arguments) {
    Facts entries = inferForward(*body.graph, std::move(arguments), factsOfTensors(io.captures(body)));
    for (std::size_t index = 0; index < entries.size(); ++index)
        entries[index] = absentEntry(entries[index], declaredOutput(body, index));
    return entries;
}

/// A size that only an iteration could tell is 0.
Tensor emptyStack(const Fact& entry, Axis axis) {
    Extents extents;
    for (const Dim& dim : withAxis(entry, axis, 0).shape.value_or(Shape{0}))
        extents.push_back(dim.constant().value_or(0));
    return entry.dtype == DType::String ? Tensor::ofStrings(std::move(extents), {})
                                        : Tensor::allocate(entry.dtype, std::move(extents));
}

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
    if (length > maxLoopIterations) throw Error("it would take {} turns; the limit is {}", length, maxLoopIterations);
    std::vector<Tensor> state(inputs.begin(), inputs.begin() + stateCount);
    std::vector<std::vector<Tensor>> stacks(scan.body.graph->outputs.size() - stateCount);
    for (std::int64_t turn = 0; turn < length; ++turn) {
        for (int index = 0; index < scan.scannedInputs; ++index)
            state.push_back(pieceAt(inputs[stateCount + index], axisOf(index),
                                    entryOrZero(scan.inputsReversed, index) != 0 ? length - 1 - turn : turn));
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

void Branch::infer(Inference& facts) const {
    facts.acceptSequences();
    for (const Region* branch : {&whenTrue, &whenFalse})
        if (branch->graph->outputs.size() != facts.outputCount())
            throw Error("it has {} outputs, but a branch gives {}", facts.outputCount(), branch->graph->outputs.size());
    Facts arguments = firstState(facts, facts.inputCount());
    if (!arguments.empty()) arguments.erase(arguments.begin());
    const Port condition = facts.input(0);
    facts.setType(condition, DType::Bool, "a condition is a boolean");
    if (condition.count().constant()) facts.equate(condition.count(), 1, "a condition is one element");
    const auto follow = [&](const std::optional<Facts>& results, std::string_view reason) {
        for (int index = 0; results && index < results->size(); ++index)
            facts.assign(facts.output(index), (*results)[index], reason);
    };
    if (const auto truth = truthOf(condition.fact()))
        return follow(resultsOf(facts, *truth ? whenTrue : whenFalse, arguments, Certainty::Runs),
                      *truth ? "the condition is true, and that branch gives it"
                             : "the condition is false, and that branch gives it");

    const auto yes = resultsOf(facts, whenTrue, arguments, Certainty::MayRun);
    const auto no = resultsOf(facts, whenFalse, arguments, Certainty::MayRun);
    if (!yes && !no) facts.inferRegion(whenTrue, arguments, Certainty::Runs);  // Neither can work, so report why.
    if (!yes || !no) return follow(yes ? yes : no, "only one of the branches can work with these inputs");
    for (int index = 0; index < facts.outputCount(); ++index) {
        facts.assign(facts.output(index), agreement((*yes)[index], (*no)[index]), "both branches give it");
        nameDifferences(facts, index, (*yes)[index], (*no)[index], "it depends on the branch taken");
    }
}

void Branch::run(Execution& io) const {
    std::vector<Tensor> arguments;
    for (int index = 1; index < io.inputCount(); ++index) arguments.push_back(io.input(index));
    std::vector<Tensor> results = io.runRegion(isTrue(io.input(0)) ? whenTrue : whenFalse, std::move(arguments));
    for (int index = 0; index < results.size(); ++index) io.setOutput(index, std::move(results[index]));
}

void Loop::infer(Inference& facts) const {
    facts.acceptSequences();
    const int stateCount = facts.inputCount();
    const Graph& graph = *body.graph;
    if (graph.inputs.size() != stateCount + 2 || graph.outputs.size() < std::max(stateCount, facts.outputCount()) + 1)
        throw Error("with {} states and {} outputs, its body cannot have {} inputs and {} outputs", stateCount,
                    facts.outputCount(), graph.inputs.size(), graph.outputs.size());
    const Port limitPort = facts.operand(limit);
    facts.equate(limitPort.count(), 1, "the number of turns is one number");
    const auto limits = limitPort.integers();
    const Size most = limits && limits->size() == 1 ? max(limits->front(), 0) : Size();
    const auto starts = condition.present() ? truthOf(facts.operand(condition).fact()) : true;
    // Exporters spell "no limit" as a huge one.
    const bool unlimited = !limit.present() || most.constant() >= INT32_MAX;
    if ((unlimited || most.constant()) &&
        inferUnrolled(*this, facts, unlimited ? std::nullopt : most.constant(), starts))
        return;

    const bool runs = starts == true && (!limit.present() || most.dim().lowerBound() >= 1);
    const Facts initial = firstState(facts, stateCount);
    const auto invariant = widened(initial, 1, [&](const Facts& state, bool first) {
        return resultsOf(facts, body, loopArguments(Fact::of(DType::Int64, {}), state),
                         first && runs ? Certainty::Runs : Certainty::MayRun);
    });
    if (!invariant) return;
    for (int index = 0; index < stateCount; ++index) {
        facts.assign(facts.output(index), runs ? invariant->any[index + 1] : invariant->state[index],
                     "it holds after every turn");
        nameDifferences(facts, index, initial[index], invariant->first[index + 1], "it changes from turn to turn");
    }
    const bool usesEveryIteration = starts == true && truthOf(invariant->any.front()) == true && most.known();
    for (int index = stateCount; index < facts.outputCount(); ++index) {
        const Port output = facts.output(index);
        facts.assign(output, withAxis(invariant->any[index + 1], Axis(0), {}), "each turn adds one entry");
        if (output.rank())
            facts.equate(output[0], usesEveryIteration ? most : facts.dataDependent("turns", runs ? 1 : 0),
                         "each turn adds one entry");
    }
}

void Loop::run(Execution& io) const {
    const int stateCount = io.inputCount();
    const std::int64_t most = io.operand(limit) ? io.operand(limit).integers().front() : INT64_MAX;
    // The turn, the condition and the state.
    std::vector<Tensor> arguments{{}, io.operand(condition) ? io.operand(condition) : Tensor::scalar(true)};
    for (int index = 0; index < stateCount; ++index) arguments.push_back(io.input(index));
    std::vector<std::vector<Tensor>> stacks(std::max(0, io.outputCount() - stateCount));
    for (std::int64_t turn = 0; turn < most && isTrue(arguments[1]); ++turn) {
        if (turn == maxLoopIterations)
            throw Error("it has not ended after {} turns, which is the limit", maxLoopIterations);
        arguments[0] = Tensor::scalar(turn);
        const std::vector<Tensor> results = io.runRegion(body, arguments);
        std::copy_n(results.begin(), stateCount + 1, arguments.begin() + 1);
        for (std::size_t index = 0; index < stacks.size(); ++index)
            stacks[index].push_back(results[1 + stateCount + index]);
    }
    for (int index = 0; index < stateCount; ++index) io.setOutput(index, arguments[index + 2]);
    Facts entries;
    if (!stacks.empty() && stacks.front().empty())
        entries = absentEntries(
            io, body, loopArguments(Fact::of(DType::Int64, {}), factsOfTensors(std::span(arguments).subspan(2))));
    for (int index = 0; index < stacks.size(); ++index)
        io.setOutput(stateCount + index, entries.empty() ? stackedPieces(stacks[index], Axis(0))
                                                         : emptyStack(entries[1 + stateCount + index], Axis(0)));
}

void While::infer(Inference& facts) const {
    facts.acceptSequences();
    const std::size_t count = facts.inputCount();
    if (condition.graph->inputs.size() != count || condition.graph->outputs.size() != 1)
        throw Error("its condition must take its {} states and give one truth value", count);
    if (body.graph->inputs.size() != count || body.graph->outputs.size() != count || facts.outputCount() > count)
        throw Error("its body must take and give its {} states, which are also its outputs", count);
    // The state after as many turns as are sure to happen.
    Facts state = firstState(facts, count);
    for (std::int64_t turn = 0;; ++turn) {
        const auto verdict = resultsOf(facts, condition, state, Certainty::Runs);
        if (!verdict) return;
        const auto goesOn = truthOf(verdict->front());
        for (int index = 0; goesOn == false && index < count; ++index)
            facts.assign(facts.output(index), state[index], fmt::format("it is the state after {} turns", turn));
        if (goesOn == false) return;
        if (!goesOn || turn == turnsToFollow(body)) break;
        auto next = resultsOf(facts, body, state, Certainty::Runs);
        if (!next) return;
        state = std::move(*next);
    }
    const auto invariant =
        widened(state, 0, [&](const Facts& any, bool) { return resultsOf(facts, body, any, Certainty::MayRun); });
    for (int index = 0; invariant && index < count; ++index) {
        facts.assign(facts.output(index), invariant->state[index], "it holds after every turn");
        nameDifferences(facts, index, state[index], invariant->first[index], "it changes from turn to turn");
    }
}

void While::run(Execution& io) const {
    std::vector<Tensor> state(io.inputCount());
    for (int index = 0; index < io.inputCount(); ++index) state[index] = io.input(index);
    for (std::int64_t turn = 0; isTrue(io.runRegion(condition, state).front()); ++turn) {
        if (turn == maxLoopIterations)
            throw Error("it has not ended after {} turns, which is the limit", maxLoopIterations);
        state = io.runRegion(body, std::move(state));
    }
    for (int index = 0; index < state.size(); ++index) io.setOutput(index, std::move(state[index]));
}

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

    const auto invariant = widened(initial, 0, [&](Facts arguments, bool first) {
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
                     index < stateCount ? "it holds after every turn" : "each turn adds one entry");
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
