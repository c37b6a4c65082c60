#pragma once

#include "core/ir/topology.h"
#include "core/ops/execution.h"
#include "core/runtime/buffer_pool.h"
#include "core/runtime/executor.h"
#include "core/runtime/fusion.h"
#include "core/runtime/repeated_call.h"

#include "core/runtime/run_checks.h"
#include <map>

namespace graphstep {

/// What lasts from one sweep over a graph to the next.
struct PreparedGraph {
    explicit PreparedGraph(GraphPtr source);

    GraphPtr graph;
    Topology topology;
    /// By value: whether it is the same in every sweep.
    std::vector<bool> isConstant;
    /// By value: the constants that a varying node read, once loaded or computed.
    std::vector<Tensor> constants;
    /// By node and input position. See ExecutionHost::memo.
    std::map<std::pair<NodeId, int>, std::shared_ptr<void>> memos;
    std::vector<Fusion> fusions;
    /// One for each node, then one for each fusion.
    std::vector<RepeatedCall> calls;
    /// See gatedNodes().
    std::vector<bool> isGated;
    /// See checkingNodes().
    std::vector<bool> isCheck;
};

/// What an executor's sweeps share.
struct RunMemory {
    BufferPool pool;
    std::map<const Graph*, PreparedGraph> regions;
    /// How many more bytes of constants may be kept.
    std::int64_t constantAllowance = 0;
};

/// The node's inputs without labels, which only training reads.
std::vector<ValueId> inputsToRead(const Node& node);

/// Runs a nested graph once. Throws Error that names the node at fault.
std::vector<Tensor> sweepRegion(const GraphPtr& graph, std::vector<Tensor> inputs, std::vector<Tensor> captures,
                                RunMemory& workspace, const Progress& progress);

/// One pass over the nodes that some values need. Each tensor is dropped after its last use.
class Sweep final : private ExecutionHost {
public:
    struct Options {
        /// The graph will be swept again, so its constants are worth keeping.
        bool repeats = false;
        /// Offers a value that need not be computed, or null.
        std::function<const Tensor*(ValueId)> known;
        /// Sees each node's outputs as they are made. Without it, nodes are fused and work in place where they can.
        std::function<void(ValueId, const Tensor&)> computed;
    };

    Sweep(PreparedGraph& prepared, RunMemory& workspace, const Progress& progress, Options options);

    void give(ValueId value, Tensor tensor);
    /// Computes `wanted`, and with `everyNode` all else too. Call it once. The checks that `wanted` waits for run too,
    /// and so do all others if it has every output of the graph.
    void run(std::span<const ValueId> wanted, bool everyNode);

    bool has(ValueId value) const { return m_slots[value.index()].ready; }
    /// One of the wanted values. Throws Error that names the node at fault.
    Tensor result(ValueId value);
    /// Throws Error that names the node at fault, if a check failed or could not run.
    void requireChecksPassed() const;
    const std::vector<NodeId>& order() const { return m_order; }
    const std::vector<NodeRun>& nodeRuns() const { return m_runs; }

private:
    struct Slot {
        Tensor tensor;  ///< May be no tensor even when ready, as an empty optional is.
        int readers = 0;
        bool ready = false;
        bool given = false;
        bool wanted = false;
        bool exclusive = false;  ///< No other tensor shares its memory.
    };

    void schedule(std::span<const ValueId> wanted, bool everyNode);
    std::vector<const Fusion*> fusionsByMember() const;
    void stepFused(const Fusion& fusion);
    void step(NodeId id);
    std::vector<NodeId> gatesOf(const Node& node) const;
    /// Whether it lies on the side of a Switch that is not taken.
    bool isUntaken(const Node& node) const;
    void execute(NodeId id, const Node& node, RepeatedCall& call);
    std::vector<Tensor> gatherInputs(const Node& node);
    void storeOutputs(const Node& node, std::vector<Tensor> outputs);
    void fetch(ValueId value);
    void keepConstant(ValueId value);
    void releaseInputs(NodeId id);
    std::string failureOf(NodeId id) const;

    std::vector<Tensor> runRegion(const GraphPtr& graph, std::vector<Tensor> inputs,
                                  std::vector<Tensor> captures) override;
    Tensor allocate(DType dtype, Extents extents) override;
    std::shared_ptr<void>* memo(int position) override;

    PreparedGraph& m_prepared;
    const Graph& m_graph;
    RunMemory& m_workspace;
    const Progress& m_progress;
    Options m_options;
    std::vector<Slot> m_slots;
    std::vector<bool> m_scheduled;  ///< By node.
    std::vector<NodeId> m_order;
    std::vector<NodeRun> m_runs;
    std::vector<bool> m_untaken;  ///< By node.
    RunChecks m_checks;
    NodeId m_current;
    const void* m_lastAllocation = nullptr;
};

}  // namespace graphstep
