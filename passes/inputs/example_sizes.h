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

    /// Symbols that depend on data stay.
    Dim operator()(const Dim& figure) const;
    /// Nothing if a size is unknown or depends on data.
    std::optional<Extents> extents(const Fact& fact) const;
    const SymbolSizes& bySymbol() const { return m_sizes; }

private:
    SymbolSizes m_sizes;
};

}  // namespace graphstep
