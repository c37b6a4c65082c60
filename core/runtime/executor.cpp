#include "core/runtime/executor.h"

#include "core/base/mapping.h"
#include "core/base/memory.h"
#include "core/kernels/cast.h"
#include "core/runtime/inputs.h"
#include "core/runtime/open_sizes.h"
#include "core/runtime/sweep.h"
#include "core/runtime/tensor_cache.h"

#include <mutex>

namespace graphstep {

Observation observe(const Tensor& tensor) {
    Observation seen{tensor.dtype(), tensor.extents(), {}, tensor.isSequence()};
    if (tensor.isSequence())
        for (const Tensor& item : tensor.items()) seen.statistics = merged(seen.statistics, observe(item).statistics);
    else if (kernels::canCast(tensor.dtype(), DType::Float64))
        seen.statistics = kernels::statistics(tensor.view());
    else
        seen.statistics.count = tensor.count();
    return seen;
}

class Executor::State {
public:
    State(GraphPtr graph, std::vector<NamedTensor> inputs, RunOptions options)
        : m_prepared(std::move(graph)), m_graph(*m_prepared.graph), m_watchAll(options.watchAll),
          m_cache(options.cacheBytes.value_or(usableMemory() / 4)) {
        m_workspace.constantAllowance = usableMemory() / 4;
        inputs = checkInputs(m_graph, std::move(inputs)).tensors;
        const std::vector<ValueId> ids = findInputs(m_graph, inputs);
        for (std::size_t index = 0; index < ids.size(); ++index) m_given[ids[index]] = std::move(inputs[index].tensor);
        for (auto& [value, tensor] : options.overrides) m_given[value] = std::move(tensor);
        for (auto& [value, tensor] : settleOpenFills(m_graph, m_prepared.topology, {m_given.begin(), m_given.end()}))
            m_given.emplace(value, std::move(tensor));
    }

    const GraphPtr& graph() const { return m_prepared.graph; }

    RunRecord run(const std::vector<ValueId>& wanted, const Progress& progress) {
        const std::scoped_lock lock(m_mutex);
        m_cache.clear();
        m_results.clear();
        const std::vector<ValueId>& results = wanted.empty() ? m_graph.outputs : wanted;
        RunRecord record;
        record.values.resize(m_graph.valueCount());

        Sweep::Options options{.repeats = !m_watchAll};
        if (m_watchAll) {
            for (const auto& [value, tensor] : m_given) note(record, value, tensor);
            options.computed = [&](ValueId value, const Tensor& tensor) {
                note(record, value, tensor);
                m_cache.put(value, tensor);
            };
        }
        Sweep sweep = startSweep(progress, std::move(options));
        sweep.run(results, wanted.empty());
        for (const ValueId value : results)
            if (sweep.has(value)) note(record, value, m_results[value] = sweep.result(value));
        record.order = sweep.order();
        record.nodes = sweep.nodeRuns();
        for (const NodeId id : record.order)
            for (const ValueId output : m_graph.node(id).outputs) {
                if (record.firstNan || !output || !record.values[output.index()]) continue;
                if (record.values[output.index()]->statistics.nans > 0) record.firstNan = output;
            }
        return record;
    }

    Tensor tensor(ValueId value, const Progress& progress) {
        const std::scoped_lock lock(m_mutex);
        const auto known = [&](ValueId id) {
            const auto result = m_results.find(id);
            return result != m_results.end() ? &result->second : m_cache.find(id);
        };
        Tensor result;
        if (const Tensor* kept = known(value)) {
            result = *kept;
        } else {
            Sweep sweep =
                startSweep(progress, {.known = known, .computed = std::bind_front(&TensorCache::put, &m_cache)});
            sweep.run({&value, 1}, false);
            result = sweep.result(value);
        }
        if (!result) throw Error("'{}' holds no tensor in this run", m_graph.value(value).name);
        requireUnchanged(result.bytes().data());
        return result;
    }

private:
    Sweep startSweep(const Progress& progress, Sweep::Options options) {
        Sweep sweep(m_prepared, m_workspace, progress, std::move(options));
        for (const auto& [value, tensor] : m_given) sweep.give(value, tensor);
        return sweep;
    }

    static void note(RunRecord& record, ValueId value, const Tensor& tensor) {
        if (tensor && !record.values[value.index()]) record.values[value.index()] = observe(tensor);
    }

    std::mutex m_mutex;
    PreparedGraph m_prepared;
    const Graph& m_graph;
    bool m_watchAll;
    RunMemory m_workspace;
    TensorCache m_cache;
    std::unordered_map<ValueId, Tensor> m_given;
    /// What the last run was asked for, which stays whatever the cache's limit.
    std::unordered_map<ValueId, Tensor> m_results;
};

Executor::Executor(GraphPtr graph, std::vector<NamedTensor> inputs, RunOptions options)
    : m_state(std::make_unique<State>(std::move(graph), std::move(inputs), std::move(options))) {}

Executor::~Executor() = default;

RunRecord Executor::run(const std::vector<ValueId>& wanted, const Progress& progress) {
    return m_state->run(wanted, progress);
}

Tensor Executor::tensor(ValueId value, const Progress& progress) {
    return m_state->tensor(value, progress);
}

const GraphPtr& Executor::graph() const {
    return m_state->graph();
}

}  // namespace graphstep
