#pragma once

#include "core/runtime/sweep.h"
#include "core/runtime/tensor_cache.h"

namespace graphstep {

/// A run that computes a tensor only when asked, so that two models can advance side by side. It holds a tensor until
/// all its readers have run, and then for a while in a cache. Its functions throw Error that names the node at fault.
class LazyRun final : private ExecutionHost {
public:
    using Tensors = std::unordered_map<ValueId, Tensor>;

    struct Budget {
        std::int64_t activationBytes = 0;
        std::int64_t constantBytes = 0;
    };

    /// The references must outlive this. `constants`, if not null, is another run of the graph that supplies those.
    LazyRun(PreparedGraph& prepared, RunMemory& memory, Tensors inputs, Budget budget, const Progress& progress,
            LazyRun* constants = nullptr);

    Tensor tensor(ValueId value);
    /// Whether asking for it would run no node that depends on the inputs.
    bool isAtHand(ValueId value) const;
    /// The readers that have not run yet get this in the value's place.
    void replace(ValueId value, Tensor tensor);
    /// A tensor that is held stays until it is released, whatever the cache's limit.
    void hold(ValueId value, const Tensor& tensor);
    void release(ValueId value);
    /// Frees a tensor that no reader waits for. It can still be asked for, at the price of computing it again.
    void forget(ValueId value);
    bool isForgotten(ValueId value) const { return m_isForgotten[value.index()] && !m_live.contains(value); }
    /// Runs a node on `trial`, and on this run's tensors where that has none. The results go only into `trial`.
    void tryNode(NodeId node, Tensors& trial);

private:
    const Tensor* find(ValueId value);
    Tensor operand(ValueId value);
    void retire(ValueId value, const Tensor& tensor);
    void execute(NodeId id, Tensors& operands);

    std::vector<Tensor> runRegion(const GraphPtr& graph, std::vector<Tensor> inputs,
                                  std::vector<Tensor> captures) override;
    Tensor allocate(DType dtype, Extents extents) override;

    PreparedGraph& m_prepared;
    const Graph& m_graph;
    RunMemory& m_memory;
    const Progress& m_progress;
    LazyRun* m_constants;
    Tensors m_inputs;
    Tensors m_live;
    TensorCache m_finished;
    TensorCache m_recentConstants;
    std::vector<bool> m_isForgotten;
    std::vector<int> m_waitingReaders;  ///< By value. The caller counts as a reader of each output.
    std::vector<bool> m_hasRun;         ///< By node.
};

}  // namespace graphstep
