#pragma once

#include "core/ir/history.h"

namespace graphstep {

/// What one run takes. A figure is an expression while the inputs have symbols.
struct Cost {
    /// A multiply-add is two. What depends on constants alone is computed once, and counts nothing.
    Dim operations = 0;
    /// Elements of the weights. One that is shared counts at its first reader; shapes and indices do not count.
    Dim parameters = 0;
    Dim parameterBytes = 0;
    Dim activationBytes = 0;  ///< Of the outputs.
    /// Nodes of which something is left out, because a shape or the operator is unknown or it is a loop.
    int incomplete = 0;

    Cost& operator+=(const Cost& other);
};

struct ModelCost {
    std::vector<Cost> nodes;  ///< By node index.
    Cost total;
    /// The most that inputs and activations take at once when the nodes run in order, each tensor is freed after its
    /// last use and none is overwritten in place. Unknown if a shape is, or if symbols leave too many candidates.
    Dim peakBytes;
    NodeId peakNode;  ///< Where that is, if it does not depend on the symbols.

    /// For a group.
    Cost sum(std::span<const NodeId> members) const;
};

/// With symbols, finding the peak takes most of the time.
enum class PeakMemory : std::uint8_t { Found, LeftUnknown };

/// At any step of any pass. A node includes its subgraphs: the branch that is taken, or else the costlier one, and one
/// iteration of a loop. The parameters are those of all branches.
ModelCost costOf(const Revision& revision, PeakMemory peak = PeakMemory::Found);

}  // namespace graphstep
