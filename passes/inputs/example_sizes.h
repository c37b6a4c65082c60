#pragma once

#include "core/ir/history.h"
#include "core/runtime/inputs.h"

namespace graphstep {

/// A number for each size that the inputs leave open. Drawn inputs, costs and the layout planner all use these.
///
/// A symbol starts at 1 on a first axis, at 224 on the other axes of an image, and at 32 elsewhere. It moves to the
/// nearest size that satisfies the model's input rules. All are lowered while some tensor would take over 64 MiB.
class ExampleSizes {
public:
    ExampleSizes() = default;
    /// `inferred` is the end of InferShape.
    explicit ExampleSizes(const Revision& inferred);

    explicit ExampleSizes(SymbolSizes sizes) : m_sizes(std::move(sizes)) {}

    /// Symbols that depend on data stay.
    Dim operator()(const Dim& figure) const;
    /// Nothing if a size is unknown or depends on data.
    std::optional<Extents> extents(const Fact& fact) const;
    const SymbolSizes& bySymbol() const { return m_sizes; }

private:
    SymbolSizes m_sizes;
};

/// Two small sets of sizes that satisfy the model's input rules, for a check that a rewrite holds at more than one. The
/// first has a batch of 1. In the second the symbols differ from each other where they can. Empty if no size is open.
std::vector<SymbolSizes> trialSizes(const Revision& inferred);

/// Larger sizes with the same batch, in the order to try, for a model that fails at `trial` though its rules allow it.
std::vector<SymbolSizes> fallbackSizes(const Revision& inferred, const SymbolSizes& trial);

}  // namespace graphstep
