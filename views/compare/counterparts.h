#pragma once

#include "passes/jobs/compare.h"
#include "views/state/cursor.h"

namespace graphstep {

/// Which nodes and tensors of two compared models stand for each other.
class Counterparts {
public:
    Counterparts() = default;
    explicit Counterparts(const ModelComparison& comparison);

    /// Empty if it has none.
    Selection inSecond(const Selection& first) const { return m_toSecond.find(first); }
    Selection inFirst(const Selection& second) const { return m_toFirst.find(second); }

private:
    struct Links {
        Selection find(const Selection& from) const;

        std::map<NodeId, NodeId> nodes;
        std::map<ValueId, ValueId> values;
    };

    void linkLayer(const Graph& first, const Graph& second, const PairedLayer& layer);
    void linkTensors(const Graph& first, const Graph& second, ValueId own, ValueId other);

    Links m_toSecond;
    Links m_toFirst;
};

}  // namespace graphstep
