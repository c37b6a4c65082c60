#include "core/runtime/lazy_run.h"

#include "core/base/mapping.h"

namespace graphstep {
namespace {

/// Callers look back a few layers at most, and fresh memory is slower than reused memory.
constexpr std::size_t mostFinishedKept = 192;
constexpr std::size_t mostConstantsKept = 16;

}  // namespace

LazyRun::LazyRun(PreparedGraph& prepared, RunMemory& memory, Tensors inputs, Budget budget, const Progress& progress,
                 LazyRun* constants)
    : m_prepared(prepared), m_graph(*prepared.graph), m_memory(memory), m_progress(progress), m_constants(constants),
      m_inputs(std::move(inputs)), m_finished(budget.activationBytes, mostFinishedKept),
      m_recentConstants(budget.constantBytes, mostConstantsKept), m_isForgotten(m_graph.valueCount()),
      m_waitingReaders(m_graph.valueCount()), m_hasRun(m_graph.nodeCount()) {
    if (!prepared.isGated.empty()) throw Error("a model has TensorFlow 1 control flow");
    if (prepared.topology.cycle()) throw Error("a model has a cycle");
    for (const NodeId id : prepared.topology.order())
        for (const ValueId input : inputsToRead(m_graph.node(id)))
            if (input) ++m_waitingReaders[input.index()];
    for (const ValueId output : m_graph.outputs) ++m_waitingReaders[output.index()];
}

const Tensor* LazyRun::find(ValueId value) {
    for (Tensors* held : {&m_live, &m_inputs})
        if (const auto found = held->find(value); found != held->end()) return &found->second;
    return (m_prepared.isConstant[value.index()] ? m_recentConstants : m_finished).find(value);
}

void LazyRun::retire(ValueId value, const Tensor& tensor) {
    (m_prepared.isConstant[value.index()] ? m_recentConstants : m_finished).put(value, tensor);
}

void LazyRun::hold(ValueId value, const Tensor& tensor) {
    ++m_waitingReaders[value.index()];
    m_live.emplace(value, tensor);
}

void LazyRun::release(ValueId value) {
    --m_waitingReaders[value.index()];
    forget(value);
}

void LazyRun::forget(ValueId value) {
    if (m_waitingReaders[value.index()] > 0) return;
    m_isForgotten[value.index()] = true;
    m_live.erase(value);
    m_finished.erase(value);
}

bool LazyRun::isAtHand(ValueId value) const {
    return m_prepared.isConstant[value.index()] || m_live.contains(value) || m_inputs.contains(value);
}

void LazyRun::replace(ValueId value, Tensor tensor) {
    if (m_waitingReaders[value.index()] > 0) m_live[value] = std::move(tensor);
}

/// No tensor if this run has yet to compute it.
Tensor LazyRun::operand(ValueId id) {
    if (const Tensor* held = find(id)) return *held;
    const Value& value = m_graph.value(id);
    if (m_constants && m_prepared.isConstant[id.index()]) return m_constants->tensor(id);
    if (value.weight && !value.weight->available()) throw Error("the weight '{}' is missing", value.name);
    if (value.weight) {
        Tensor loaded = value.weight->load();
        m_recentConstants.put(id, loaded);
        return loaded;
    }
    if (!value.producer) throw Error("nothing gives '{}'", value.name);
    return {};
}

Tensor LazyRun::tensor(ValueId value) {
    if (Tensor ready = operand(value)) return ready;
    // Each node on the way holds its operands, so that the cache cannot drop one while another is computed.
    struct Pending {
        ValueId wanted;
        Tensors operands;
        std::size_t next = 0;
    };
    std::vector<Pending> pending{{value}};
    while (true) {
        Pending& top = pending.back();
        const NodeId id = m_graph.value(top.wanted).producer;
        const std::vector<ValueId> inputs = inputsToRead(m_graph.node(id));
        for (; top.next < inputs.size(); ++top.next) {
            const ValueId input = inputs[top.next];
            if (input && !top.operands[input] && !(top.operands[input] = operand(input))) break;
        }
        if (top.next < inputs.size()) {
            pending.push_back({inputs[top.next]});
            continue;
        }
        execute(id, top.operands);
        const bool isFirstTime = !m_hasRun[id.index()];
        m_hasRun[id.index()] = true;
        for (const ValueId output : m_graph.node(id).outputs) {
            if (output && m_waitingReaders[output.index()] > 0) m_live.emplace(output, top.operands[output]);
            if (output && m_waitingReaders[output.index()] == 0) retire(output, top.operands[output]);
        }
        for (const ValueId input : inputs)
            if (input && isFirstTime && --m_waitingReaders[input.index()] == 0 && m_live.erase(input) > 0)
                retire(input, top.operands[input]);
        const ValueId made = top.wanted;
        Tensor result = top.operands[made];
        if (!result) throw Error("'{}' holds no tensor in this run", m_graph.value(made).name);
        pending.pop_back();
        if (pending.empty()) return result;
        pending.back().operands[made] = std::move(result);
    }
}

void LazyRun::tryNode(NodeId node, Tensors& trial) {
    Tensors operands;
    for (const ValueId input : inputsToRead(m_graph.node(node)))
        if (input) operands[input] = trial.contains(input) ? trial.at(input) : tensor(input);
    execute(node, operands);
    for (const ValueId output : m_graph.node(node).outputs)
        if (output) trial[output] = operands[output];
}

/// Adds the results to the operands.
void LazyRun::execute(NodeId id, Tensors& operands) {
    m_progress.checkpoint();
    const Node& node = m_graph.node(id);
    std::vector<Tensor> inputs;
    for (const ValueId input : inputsToRead(node)) inputs.push_back(input ? operands.at(input) : Tensor());
    try {
        std::vector<Tensor> outputs = runNode(node, inputs, this);
        for (const Tensor& input : inputs) requireUnchanged(input.bytes().data());
        for (std::size_t index = 0; index < outputs.size(); ++index)
            if (node.outputs[index]) operands[node.outputs[index]] = std::move(outputs[index]);
    } catch (const Error& error) {
        throw Error("{} ({}): {}", node.label(), node.source->qualifiedType(), error.what());
    }
}

std::vector<Tensor> LazyRun::runRegion(const GraphPtr& graph, std::vector<Tensor> inputs,
                                       std::vector<Tensor> captures) {
    return sweepRegion(graph, std::move(inputs), std::move(captures), m_memory, m_progress);
}

Tensor LazyRun::allocate(DType dtype, Extents extents) {
    return m_memory.pool.allocate(dtype, std::move(extents));
}

}  // namespace graphstep
