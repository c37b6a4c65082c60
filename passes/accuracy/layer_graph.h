#pragma once

#include "core/runtime/sweep.h"
#include "passes/accuracy/precision.h"

namespace graphstep::accuracy {

/// What the search for layers asks about one model, for all samples.
class LayerGraph {
public:
    explicit LayerGraph(const GraphPtr& graph);

    const Graph& graph() const { return *m_prepared.graph; }
    const Topology& topology() const { return m_prepared.topology; }
    PreparedGraph& prepared() { return m_prepared; }

    /// Whether it depends on the inputs.
    bool varies(ValueId id) const { return id && !m_prepared.isConstant[id.index()]; }
    /// Whether the node depends on the inputs, and the outputs on it.
    bool matters(NodeId id) const { return m_matters[id.index()]; }
    /// The most convolutions, products and the like on a path from an input.
    int depth(ValueId id) const { return m_depths[id.index()]; }
    /// Inputs come before all nodes' outputs.
    std::int64_t position(ValueId id) const;
    Precision precision(ValueId id, const Tensor& tensor) const;

    bool isLayer(NodeId id) const;
    /// Only the shapes of its inputs matter to it.
    bool readsShapes(NodeId id) const;
    /// Quantizes, dequantizes or casts.
    bool converts(NodeId id) const;
    /// Converts to quantized values or a narrow float.
    bool narrows(NodeId id) const;
    /// Converts, reshapes, transposes or passes on.
    bool copies(NodeId id) const;
    /// Whether all that read it narrow it. Such a tensor may lack an activation that was folded into the quantization.
    bool isOnlyNarrowed(ValueId id) const;

    /// The nodes that make `id` from the tensors that `isStart` accepts, sorted. Those before `earliest` are left out.
    std::vector<NodeId> nodesBehind(ValueId id, const std::function<bool(ValueId)>& isStart,
                                    std::int64_t earliest) const;
    /// The nearest nodes that depend on `starts`, sorted, up to a depth.
    std::vector<NodeId> nodesAhead(std::vector<ValueId> starts, int deepest, std::size_t most) const;

private:
    const Operator* operatorOf(NodeId id) const { return graph().node(id).meaning.op.get(); }
    std::vector<NodeId> sorted(std::vector<NodeId> nodes) const;

    PreparedGraph m_prepared;
    std::vector<bool> m_matters;
    std::vector<bool> m_isOutput;
    std::vector<int> m_depths;
    mutable std::unordered_map<ValueId, std::optional<Quantization>> m_quantizations;
};

}  // namespace graphstep::accuracy
