#pragma once

#include "views/state/workspace.h"

namespace graphstep {

/// Where a tensor's elements come from: at most one of `weight`, `executor` and `inferred`. Frozen.
struct TensorOrigin {
    ValueId value;
    Layout layout;
    WeightPtr weight;
    std::shared_ptr<Executor> executor;
    std::shared_ptr<const Contents> inferred;
    /// A graph in which the value has just these elements.
    Revision revision;

    bool available() const { return weight || executor || inferred; }
    /// May take long, so not for the GUI thread. Throws Error.
    Tensor fetch(const Progress& progress) const;
    bool operator==(const TensorOrigin&) const = default;
};

/// With no value if the graph at the cursor has none such.
TensorOrigin originOf(const Workspace& workspace, ValueId id);

}  // namespace graphstep
