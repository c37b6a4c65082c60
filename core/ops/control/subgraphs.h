#pragma once

#include "core/ir/graph.h"
#include "core/ops/rules.h"

#include <functional>

// What If, Loop, While and Scan share.

namespace graphstep {

/// A run fails if a loop takes more than this many iterations.
constexpr std::int64_t maxLoopIterations = 1'000'000;

using Certainty = Inference::Certainty;
using Facts = std::vector<Fact>;

/// A condition's value, if it is known.
std::optional<bool> truthOf(const Fact& fact);

bool isTrue(const Tensor& condition);

const Fact& declaredOutput(const Region& region, std::size_t index);

/// Infers a subgraph. An output whose element type stays unknown gets the one that the file declares.
std::optional<Facts> resultsOf(Inference& facts, const Region& region, Facts inputs, Certainty certainty);

/// Gives a fresh symbol to each size of an output that is known in both `a` and `b` but differs between them.
void nameDifferences(Inference& facts, int output, const Fact& a, const Fact& b, std::string_view reason);

/// What holds at every iteration of a loop.
struct Invariant {
    Facts state;
    Facts first;  ///< The body's results for the first state.
    Facts any;    ///< Its results for any state.
};

/// Infers the body repeatedly and drops the facts that an iteration changes, until the state is stable. Each inference
/// has fresh symbols for sizes that depend on data, so those are never taken to be equal between iterations.
std::optional<Invariant> loopInvariant(Facts state, std::size_t firstStateOutput,
                                       const std::function<std::optional<Facts>(const Facts&, bool first)>& inferBody);

/// The facts of the first `count` inputs.
Facts firstState(Inference& facts, std::size_t count);

/// Without the elements of a large tensor.
Facts factsOfTensors(std::span<const Tensor> tensors);

/// The type and shape of one entry of a stacked output that has no entries. What cannot be inferred is taken from the
/// file.
Fact absentEntry(const Fact& inferred, const Fact& declared);

/// The same for each of a body's outputs, in a run that never enters the body.
Facts absentEntries(const Execution& io, const Region& body, Facts arguments);

/// A stacked output with no entries. An unknown size becomes 0.
Tensor emptyStack(const Fact& entry, Axis axis);

}  // namespace graphstep
