#include "core/ops/control/subgraphs.h"

#include "core/ops/forward_inference.h"
#include "core/ops/pieces.h"

namespace graphstep {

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

std::optional<Facts> resultsOf(Inference& facts, const Region& region, Facts inputs, Certainty certainty) {
    auto results = facts.inferRegion(region, std::move(inputs), certainty);
    for (std::size_t index = 0; results && index < results->size(); ++index)
        if (DType& dtype = (*results)[index].dtype; dtype == DType::Unknown)
            dtype = declaredOutput(region, index).dtype;
    return results;
}

void nameDifferences(Inference& facts, int output, const Fact& a, const Fact& b, std::string_view reason) {
    const Port port = facts.output(output);
    if (!port.rank() || a.rank() != port.rank() || b.rank() != port.rank()) return;
    for (int axis = 0; axis < *port.rank(); ++axis) {
        const Dim least = min((*a.shape)[axis], (*b.shape)[axis]);
        if (!port[axis].known() && least.known())
            facts.equate(port[axis], facts.dataDependent(fmt::format("out{}_dim{}", output, axis)), reason);
    }
}

std::optional<Invariant> loopInvariant(Facts state, std::size_t firstStateOutput,
                                       const std::function<std::optional<Facts>(const Facts&, bool first)>& inferBody) {
    constexpr int maxRounds = 12;
    Invariant invariant{std::move(state)};
    for (int round = 0;; ++round) {
        auto results = inferBody(invariant.state, round == 0);
        if (!results) return std::nullopt;
        if (round == 0) invariant.first = *results;
        invariant.any = std::move(*results);
        Facts next(invariant.state.size());
        if (round < maxRounds)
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

Fact absentEntry(const Fact& inferred, const Fact& declared) {
    Fact entry{inferred.dtype == DType::Unknown ? declared.dtype : inferred.dtype, inferred.shape};
    if (!entry.shape && declared.shape) entry.shape = Shape(declared.shape->size());
    for (int axis = 0; entry.rank() == declared.rank() && axis < entry.rank().value_or(0); ++axis)
        if (!(*entry.shape)[axis].known() && (*declared.shape)[axis].constant())
            (*entry.shape)[axis] = (*declared.shape)[axis];
    return entry;
}

Facts factsOfTensors(std::span<const Tensor> tensors) {
    Facts facts;
    for (const Tensor& tensor : tensors) {
        const bool whole = tensor.isSequence() || tensor.count() <= maxFoldedElements;
        facts.push_back(!tensor ? Fact() : whole ? Fact::of(tensor) : Fact::of(tensor.dtype(), tensor.extents()));
    }
    return facts;
}

Facts absentEntries(const Execution& io, const Region& body, Facts arguments) {
    Facts entries = inferForward(*body.graph, std::move(arguments), factsOfTensors(io.captures(body)));
    for (std::size_t index = 0; index < entries.size(); ++index)
        entries[index] = absentEntry(entries[index], declaredOutput(body, index));
    return entries;
}

Tensor emptyStack(const Fact& entry, Axis axis) {
    Extents extents;
    for (const Dim& dim : withAxis(entry, axis, 0).shape.value_or(Shape{0}))
        extents.push_back(dim.constant().value_or(0));
    return entry.dtype == DType::String ? Tensor::ofStrings(std::move(extents), {})
                                        : Tensor::allocate(entry.dtype, std::move(extents));
}

}  // namespace graphstep
