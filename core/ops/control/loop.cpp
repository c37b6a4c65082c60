#include "core/ops/control/loop.h"

#include "core/ops/control/subgraphs.h"
#include "core/ops/pieces.h"

namespace graphstep {
namespace {

Facts loopArguments(Fact iteration, const Facts& state) {
    Facts arguments{std::move(iteration), Fact::of(Tensor::scalar(true))};
    arguments.insert(arguments.end(), state.begin(), state.end());
    return arguments;
}

/// How many iterations of a loop inference follows one by one.
std::int64_t iterationsToUnroll(const Region& body) {
    constexpr std::int64_t maxIterations = 32;
    constexpr std::int64_t maxNodeVisits = 10'000;
    return std::min<std::int64_t>(maxIterations, maxNodeVisits / (body.graph->nodeCount() + 1));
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

/// Follows a short loop one iteration at a time. False if the number of iterations is unknown or too large.
bool inferUnrolled(const Loop& loop, Inference& facts, std::optional<std::int64_t> limit,
                   std::optional<bool> continues) {
    const std::int64_t budget = iterationsToUnroll(loop.body);
    if (limit == 0 || continues == false) {
        inferNoIterations(loop, facts);
        return true;
    }
    if (limit > budget) return false;
    Facts state = firstState(facts, facts.inputCount());
    Facts stacked;
    std::int64_t iteration = 0;
    for (; iteration < limit.value_or(INT64_MAX) && continues != false; ++iteration) {
        if (!continues || iteration == budget) return false;
        const auto results =
            resultsOf(facts, loop.body, loopArguments(Fact::of(Tensor::scalar(iteration)), state), Certainty::Runs);
        if (!results) return true;
        continues = truthOf(results->front());
        const auto endOfState = results->begin() + 1 + std::ssize(state);
        state.assign(results->begin() + 1, endOfState);
        if (iteration == 0) stacked.assign(endOfState, results->end());
        std::transform(stacked.begin(), stacked.end(), endOfState, stacked.begin(), agreement);
    }
    for (int index = 0; index < state.size(); ++index)
        facts.assign(facts.output(index), state[index], fmt::format("it is the state after {} iterations", iteration));
    for (int index = 0; index < stacked.size(); ++index)
        facts.assign(facts.output(facts.inputCount() + index), withAxis(stacked[index], Axis(0), iteration),
                     "each iteration adds one entry");
    return true;
}

}  // namespace

void Loop::infer(Inference& facts) const {
    facts.acceptSequences();
    const int stateCount = facts.inputCount();
    const Graph& graph = *body.graph;
    if (graph.inputs.size() != stateCount + 2 || graph.outputs.size() < std::max(stateCount, facts.outputCount()) + 1)
        throw Error("with {} states and {} outputs, its body cannot have {} inputs and {} outputs", stateCount,
                    facts.outputCount(), graph.inputs.size(), graph.outputs.size());
    const Port limitPort = facts.operand(limit);
    facts.equate(limitPort.count(), 1, "the number of iterations is one number");
    const auto limits = limitPort.integers();
    const Size tripCount = limits && limits->size() == 1 ? max(limits->front(), 0) : Size();
    const auto starts = condition.present() ? truthOf(facts.operand(condition).fact()) : true;
    // Exporters spell "no limit" as a huge one.
    const bool unlimited = !limit.present() || tripCount.constant() >= INT32_MAX;
    if ((unlimited || tripCount.constant()) &&
        inferUnrolled(*this, facts, unlimited ? std::nullopt : tripCount.constant(), starts))
        return;

    const bool runs = starts == true && (!limit.present() || tripCount.dim().lowerBound() >= 1);
    const Facts initial = firstState(facts, stateCount);
    const auto invariant = loopInvariant(initial, 1, [&](const Facts& state, bool first) {
        return resultsOf(facts, body, loopArguments(Fact::of(DType::Int64, {}), state),
                         first && runs ? Certainty::Runs : Certainty::MayRun);
    });
    if (!invariant) return;
    for (int index = 0; index < stateCount; ++index) {
        facts.assign(facts.output(index), runs ? invariant->any[index + 1] : invariant->state[index],
                     "it holds after every iteration");
        nameDifferences(facts, index, initial[index], invariant->first[index + 1], "it changes between iterations");
    }
    const bool usesEveryIteration = starts == true && truthOf(invariant->any.front()) == true && tripCount.known();
    for (int index = stateCount; index < facts.outputCount(); ++index) {
        const Port output = facts.output(index);
        facts.assign(output, withAxis(invariant->any[index + 1], Axis(0), {}), "each iteration adds one entry");
        if (output.rank())
            facts.equate(output[0], usesEveryIteration ? tripCount : facts.dataDependent("iterations", runs ? 1 : 0),
                         "each iteration adds one entry");
    }
}

void Loop::run(Execution& io) const {
    const int stateCount = io.inputCount();
    const std::int64_t tripCount = io.operand(limit) ? io.operand(limit).integers().front() : INT64_MAX;
    // The iteration, the condition and the state.
    std::vector<Tensor> arguments{{}, io.operand(condition) ? io.operand(condition) : Tensor::scalar(true)};
    for (int index = 0; index < stateCount; ++index) arguments.push_back(io.input(index));
    std::vector<std::vector<Tensor>> stacks(std::max(0, io.outputCount() - stateCount));
    for (std::int64_t iteration = 0; iteration < tripCount && isTrue(arguments[1]); ++iteration) {
        if (iteration == maxLoopIterations)
            throw Error("it has not ended after {} iterations, which is the limit", maxLoopIterations);
        arguments[0] = Tensor::scalar(iteration);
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
    // The state after as many iterations as are sure to happen.
    Facts state = firstState(facts, count);
    for (std::int64_t iteration = 0;; ++iteration) {
        const auto verdict = resultsOf(facts, condition, state, Certainty::Runs);
        if (!verdict) return;
        const auto continues = truthOf(verdict->front());
        for (int index = 0; continues == false && index < count; ++index)
            facts.assign(facts.output(index), state[index],
                         fmt::format("it is the state after {} iterations", iteration));
        if (continues == false) return;
        if (!continues || iteration == iterationsToUnroll(body)) break;
        auto next = resultsOf(facts, body, state, Certainty::Runs);
        if (!next) return;
        state = std::move(*next);
    }
    const auto invariant =
        loopInvariant(state, 0, [&](const Facts& any, bool) { return resultsOf(facts, body, any, Certainty::MayRun); });
    for (int index = 0; invariant && index < count; ++index) {
        facts.assign(facts.output(index), invariant->state[index], "it holds after every iteration");
        nameDifferences(facts, index, state[index], invariant->first[index], "it changes between iterations");
    }
}

void While::run(Execution& io) const {
    std::vector<Tensor> state(io.inputCount());
    for (int index = 0; index < io.inputCount(); ++index) state[index] = io.input(index);
    for (std::int64_t iteration = 0; isTrue(io.runRegion(condition, state).front()); ++iteration) {
        if (iteration == maxLoopIterations)
            throw Error("it has not ended after {} iterations, which is the limit", maxLoopIterations);
        state = io.runRegion(body, std::move(state));
    }
    for (int index = 0; index < state.size(); ++index) io.setOutput(index, std::move(state[index]));
}

}  // namespace graphstep
