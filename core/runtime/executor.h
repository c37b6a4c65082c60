#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"
#include "core/kernels/statistics.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace graphstep {

struct RunOptions {
    /// Bytes of activations to keep for inspection. The default is a quarter of usableMemory().
    std::optional<std::int64_t> cacheBytes;
    /// Summarize every node's outputs and keep what fits. Without this, a tensor that was not asked for is freed
    /// after its last use.
    bool watchAll = true;
    /// Tensors that stand in for these values, whatever their nodes give.
    std::vector<std::pair<ValueId, Tensor>> overrides;
};

/// What a run saw of one tensor. It outlives the tensor's place in the cache.
struct Observation {
    DType dtype = DType::Unknown;
    Extents extents;
    kernels::Statistics statistics;
    bool isSequence = false;  ///< Then the one extent is its length, and the statistics cover all items.
};

struct NodeRun {
    enum class State {
        NotRun,
        Done,
        Failed,   ///< `message` says why.
        Skipped,  ///< It needs the output of a node that failed.
    };

    State state = State::NotRun;
    double seconds = 0;
    std::string message;
    NodeId culprit;  ///< The node that failed: this one, or one that it depends on.
};

/// The outcome of a run, by node and value index. A frozen copy, so any thread may read it.
struct RunRecord {
    std::vector<NodeId> order;  ///< As executed.
    std::vector<NodeRun> nodes;
    std::vector<std::optional<Observation>> values;
    ValueId firstNan;  ///< The first node output that holds a NaN.
};

/// The type, extents and statistics of a tensor of any kind.
Observation observe(const Tensor& tensor);

/// Runs one graph on one set of inputs. Any thread may call it; calls take turns.
class Executor {
public:
    /// Throws Error as checkInputs() does. A node that needs an input that is not given fails.
    Executor(GraphPtr graph, std::vector<NamedTensor> inputs, RunOptions options = {});
    ~Executor();

    /// Computes `wanted` (every node, if empty) afresh. A node that fails is noted, and what does not depend on it
    /// still runs.
    RunRecord run(const std::vector<ValueId>& wanted = {}, const Progress& progress = {});
    /// Any value, weights too, recomputed if it left the cache. Throws Error that names the node at fault.
    Tensor tensor(ValueId value, const Progress& progress = {});
    const GraphPtr& graph() const;

private:
    class State;
    std::unique_ptr<State> m_state;
};

}  // namespace graphstep
