#pragma once

#include "core/ir/history.h"
#include "core/ir/topology.h"

namespace graphstep {

/// Whether a DefaultedInput node takes tensors of other shapes than its default's.
bool declaresOpenShape(const Node& placeholder);

/// What follows from the inputs that have a default. InferShape takes such an input for its default, but a rewritten
/// model must still work when the caller feeds something else.
class InputDefaults {
public:
    /// `graph` is that of the revision.
    InputDefaults(const Revision& inferred, const Graph& graph, const Topology& topology);

    /// The same in every run, whatever is fed.
    bool isFixed(ValueId id) const { return m_constant[id.index()] && !m_replaceable[id.index()]; }
    /// Its elements come from a default, and from no other input.
    bool isReplaceable(ValueId id) const { return m_replaceable[id.index()]; }
    /// Its inferred sizes may hold only for the defaults.
    bool sizesMayVary(ValueId id) const { return m_sizesMayVary[id.index()]; }
    /// Whether the node takes axes, a target shape or the like from a default.
    bool givesParameterTo(const Node& node) const;

private:
    const Revision m_inferred;
    std::vector<bool> m_constant;
    std::vector<bool> m_replaceable;
    std::vector<bool> m_sizesMayVary;
};

}  // namespace graphstep
