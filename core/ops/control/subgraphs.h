#pragma once

#include "core/ir/graph.h"
#include "core/ops/rules.h"

#include <functional>

// What If, Loop, While and Scan share.

namespace graphstep {

/// A run gives up on a loop after this many turns.
constexpr std::int64_t maxLoopIterations = 1'000'000;

using Certainty = Inference::Certainty;
using Facts = std::vector<Fact>;

std::optional<bool> truthOf(const Fact& fact);

bool isTrue(const Tensor& condition);

const Fact& declaredOutput(const Region& region, std::size_t index);

/// Where inference stops inside a region, the element types that the file declares still hold.
std::optional<Facts> resultsOf(Inference& facts, const Region& region, Facts inputs, Certainty certainty);

/// Gives a symbol to each size that is known in both cases, and yet differs between them.
void nameDifferences(Inference& facts, int output, const Fact& a, const Fact& b, std::string_view reason);

/// What holds at every turn of a loop.
struct Invariant {
    Facts state;
    Facts first;  ///< The body's results for the first state.
    Facts any;    ///< Its results for any state.
};

/// Forgets whatever a turn changes, until nothing does. Each visit to the body has symbols of its own for sizes that
/// depend on data, so those never pass for the same in two turns.
std::optional<Invariant> widened(Facts state, std::size_t firstStateOutput,
                                 const std::function<std::optional<Facts>(const Facts&, bool first)>& turn);

Facts firstState(Inference& facts, std::size_t count);

/// An entry of a stacked output where there is none. The file's declaration stands in for what cannot be inferred.
Fact absentEntry(const Fact& inferred, const Fact& declared);

Facts factsOfTensors(std::span<const Tensor> tensors);

/// What the body would give, in a run that never enters it.
Facts absentEntries(const Execution& io, const Region& body, Facts arguments);

/// A size that only an iteration could tell is 0.
Tensor emptyStack(const Fact& entry, Axis axis);

}  // namespace graphstep
