#pragma once

#include "core/ir/quantization.h"
#include "core/ir/topology.h"
#include "core/runtime/compare.h"
#include "core/runtime/executor.h"

#include <unordered_map>

namespace graphstep {

/// Whether nearly every element is the smallest or the largest, as after a softmax of large numbers. Very different
/// inputs give the same such tensor.
bool isSaturated(const kernels::Statistics& numbers);
/// Whether two tensors that vary are as close as another order of summing explains.
bool differsByRounding(const TensorComparison& comparison, const kernels::Statistics& numbers);

/// One of two compared models, after its run.
class ComparedSide {
public:
    /// The references must outlive this. `layouts` are by value index.
    ComparedSide(Executor& executor, const RunRecord& record, std::vector<Layout> layouts, const Progress& progress);

    const Graph& graph() const { return *m_executor.graph(); }
    const RunRecord& record() const { return m_record; }
    /// The inputs, and then what the run computed from them, in the order computed.
    const std::vector<ValueId>& tensors() const { return m_tensors; }
    /// All that the nodes gave, constants too, in the order computed; then the outputs that no node gives.
    const std::vector<ValueId>& results() const { return m_results; }
    bool isOutput(ValueId id) const { return m_isOutput[id.index()]; }
    const Layout& layout(ValueId id) const { return m_layouts[id.index()]; }
    Tensor tensor(ValueId id) const { return m_executor.tensor(id, m_progress); }
    const std::optional<Quantization>& quantization(ValueId id) const;
    const Observation& seen(ValueId id) const { return *m_record.values[id.index()]; }
    bool computed(ValueId id) const { return id && m_record.values[id.index()]; }

    /// Floats, or quantized values that stand for them: not sizes and indices, which converters compute in their own
    /// ways.
    bool holdsReals(ValueId id) const { return m_holdsReals[id.index()]; }
    /// Dequantized, if it is quantized.
    Tensor realTensor(ValueId id) const;
    /// The largest scale, or 0 if the tensor is not quantized.
    double quantizationStep(ValueId id) const;
    /// The tensor whose elements this one only moves, converts or passes on. None if its node computes.
    ValueId copiedFrom(ValueId id) const { return m_copiedFrom[id.index()]; }

    /// Which tensors may hold the cause of a difference, given those that agree with the other side. One is cleared if
    /// it only copies one that agrees, or if all that it flows into agrees, or if one of `witnesses` depends on it.
    std::vector<bool> suspects(const std::vector<bool>& agreeing, const std::vector<bool>& witnesses) const;
    /// The nodes that make `id` from agreeing tensors and constants, in the order run.
    std::vector<NodeId> nodesSince(const std::vector<bool>& agreeing, ValueId id) const;
    /// By value index: the most layers on a path from an input. Where `known` is not negative, it is taken instead.
    std::vector<int> layerDepths(std::vector<int> known) const;
    std::span<const Use> uses(ValueId id) const { return m_topology.uses(id); }

private:
    ValueId findCopied(const Node& node, ValueId result) const;
    bool leavesElementsOut(const Node& node, ValueId operand, ValueId result) const;

    Executor& m_executor;
    const Progress& m_progress;
    const RunRecord& m_record;
    Topology m_topology;
    std::vector<Layout> m_layouts;
    std::vector<ValueId> m_tensors;
    std::vector<ValueId> m_results;
    std::vector<bool> m_isOutput;
    std::vector<bool> m_holdsReals;
    std::vector<ValueId> m_copiedFrom;
    /// Finding one asks every reader of the tensor.
    mutable std::unordered_map<ValueId, std::optional<Quantization>> m_quantizations;
};

}  // namespace graphstep
