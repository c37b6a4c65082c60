#include "core/runtime/sweep.h"

#include <chrono>

namespace graphstep {
namespace {

bool readsOnlyInTraining(const Node& node, int position) {
    const auto& signature = node.meaning.signature;
    const PortSpec* port =
        signature && position < node.portCount() ? signature->inputs.at(position, node.portCount()) : nullptr;
    return port && port->role == PortSpec::Role::Label;
}

/// Whether "no tensor" is a value to the node, and not a missing operand that its kernel would trip over.
bool takesEmptyOptionals(const Node& node) {
    const Operator& op = *node.meaning.op;
    return op.category() == Category::Control || op.family() == "Identity" || op.family().starts_with("Optional");
}

}  // namespace

PreparedGraph::PreparedGraph(GraphPtr source)
    : graph(std::move(source)), topology(*graph), isConstant(constantValues(*graph, topology)),
      constants(graph->valueCount()) {}

Sweep::Sweep(PreparedGraph& prepared, Workspace& workspace, const Progress& progress, Options options)
    : m_prepared(prepared), m_graph(*prepared.graph), m_workspace(workspace), m_progress(progress),
      m_options(std::move(options)), m_slots(m_graph.valueCount()), m_runs(m_graph.nodeCount()) {}

void Sweep::give(ValueId value, Tensor tensor) {
    m_slots[value.index()] = {.tensor = std::move(tensor), .ready = true, .given = true};
}

void Sweep::run(std::span<const ValueId> wanted, bool everyNode) {
    schedule(wanted, everyNode);
    for (std::size_t index = 0; index < m_order.size(); ++index) {
        m_progress.advance(index, m_order.size());
        step(m_order[index]);
    }
}

void Sweep::schedule(std::span<const ValueId> wanted, bool everyNode) {
    std::vector<bool> needed(m_graph.nodeCount(), everyNode);
    const auto require = [&](ValueId value) {
        Slot& slot = m_slots[value.index()];
        if (slot.readers++ > 0 || slot.ready) return;
        const Tensor& constant = m_prepared.constants[value.index()];
        if (const Tensor* known = constant ? &constant : m_options.known ? m_options.known(value) : nullptr) {
            slot.tensor = *known;
            slot.ready = true;
        } else if (const NodeId producer = m_graph.value(value).producer) {
            needed[producer.index()] = true;
        }
    };
    for (const ValueId value : wanted) require(value);
    const auto& order = m_prepared.topology.order();
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
        if (!needed[id->index()]) continue;
        m_order.push_back(*id);
        for (const ValueId input : m_graph.node(*id).inputs)
            if (input) require(input);
    }
    std::ranges::reverse(m_order);
}

void Sweep::step(NodeId id) {
    const Node& node = m_graph.node(id);
    NodeRun& run = m_runs[id.index()];
    for (const ValueId input : node.inputs) {
        const NodeId producer = input && !has(input) ? m_graph.value(input).producer : NodeId();
        if (producer && !run.culprit) run.culprit = m_runs[producer.index()].culprit;
    }
    if (run.culprit) {
        run.state = NodeRun::State::Skipped;
        run.message = fmt::format("it depends on {}, which failed", m_graph.node(run.culprit).label());
    } else {
        const auto fail = [&](std::string message) { run = {NodeRun::State::Failed, 0, std::move(message), id}; };
        try {
            execute(id);
        } catch (const Error& error) {
            fail(error.what());
        } catch (const std::bad_alloc&) {
            fail("it needs more memory than there is");
        } catch (const std::logic_error& error) {
            fail(fmt::format("an internal error: {}", error.what()));
        }
    }
    for (const ValueId input : node.inputs)
        if (input) release(input);
}

void Sweep::execute(NodeId id) {
    const Node& node = m_graph.node(id);
    if (node.meaning.status != Meaning::Status::Whole) throw Error("{}", node.meaning.problem);
    const bool varies = std::ranges::any_of(
        node.outputs, [&](ValueId output) { return output && !m_prepared.isConstant[output.index()]; });
    std::vector<Tensor> inputs(node.inputs.size());
    for (int position = 0; position < inputs.size(); ++position) {
        const ValueId input = node.inputs[position];
        if (!input || (!has(input) && readsOnlyInTraining(node, position))) continue;
        fetch(input);
        if (varies) keepConstant(input);
        inputs[position] = m_slots[input.index()].tensor;
        if (!inputs[position] && !takesEmptyOptionals(node))
            throw Error("its input '{}' holds no tensor", m_graph.value(input).name);
    }

    m_current = id;
    const auto start = std::chrono::steady_clock::now();
    std::vector<Tensor> outputs = runNode(node, std::move(inputs), this);
    m_runs[id.index()] = {NodeRun::State::Done,
                          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};

    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const ValueId output = node.outputs[index];
        if (!output) continue;
        Slot& slot = m_slots[output.index()];
        if (!slot.given) slot.tensor = std::move(outputs[index]);
        slot.ready = true;
        if (m_options.computed) m_options.computed(output, slot.tensor);
        if (slot.readers == 0) slot.tensor = {};
    }
}

void Sweep::fetch(ValueId id) {
    Slot& slot = m_slots[id.index()];
    if (slot.ready) return;
    const Value& value = m_graph.value(id);
    if (value.producer) throw Error("'{}' is computed on a cycle", value.name);
    if (value.kind == Value::Kind::Input)
        throw Error("the input '{}' was not given, and its type or shape is too little known to draw it", value.name);
    if (value.kind != Value::Kind::Weight) throw Error("nothing defines '{}'", value.name);
    if (!value.weight) throw Error("the weight '{}' is missing", value.name);
    try {
        slot.tensor = value.weight->load();
    } catch (const Error& error) {
        throw Error("the weight '{}': {}", value.name, error.what());
    }
    slot.ready = true;
}

void Sweep::keepConstant(ValueId value) {
    const Tensor& tensor = m_slots[value.index()].tensor;
    Tensor& kept = m_prepared.constants[value.index()];
    if (!m_options.repeats || kept || !m_prepared.isConstant[value.index()] ||
        tensor.byteCount() > m_workspace.constantAllowance)
        return;
    kept = tensor;
    m_workspace.constantAllowance -= tensor.byteCount();
}

void Sweep::release(ValueId value) {
    Slot& slot = m_slots[value.index()];
    if (--slot.readers == 0) slot.tensor = {};
}

std::string Sweep::failureOf(NodeId id) const {
    const Node& node = m_graph.node(id);
    const std::string type = node.source->qualifiedType();
    const std::string& cause = m_runs[id.index()].message;
    if (!node.name.empty()) return fmt::format("node '{}' ({}): {}", node.name, type, cause);
    const bool hasOutput = !node.outputs.empty() && node.outputs[0];
    return fmt::format("the {} node that gives '{}': {}", type, hasOutput ? m_graph.value(node.outputs[0]).name : "",
                       cause);
}

Tensor Sweep::result(ValueId value) {
    if (const NodeId producer = m_graph.value(value).producer; producer && !has(value))
        if (const NodeId culprit = m_runs[producer.index()].culprit) throw Error("{}", failureOf(culprit));
    fetch(value);
    return m_slots[value.index()].tensor;
}

std::vector<Tensor> Sweep::runRegion(const GraphPtr& graph, std::vector<Tensor> inputs, std::vector<Tensor> captures) {
    m_progress.checkpoint();
    if (inputs.size() > graph->inputs.size() || captures.size() != graph->captures.size())
        throw Error("its nested graph takes {} inputs, not {}", graph->inputs.size(), inputs.size());
    inputs.resize(graph->inputs.size());
    const Progress quiet{m_progress.stop};
    Sweep inner(m_workspace.regions.try_emplace(graph.get(), graph).first->second, m_workspace, quiet,
                {.repeats = true});
    for (std::size_t index = 0; index < inputs.size(); ++index)
        inner.give(graph->inputs[index], std::move(inputs[index]));
    for (std::size_t index = 0; index < captures.size(); ++index)
        inner.give(graph->captures[index], std::move(captures[index]));
    inner.run(graph->outputs, false);
    std::vector<Tensor> outputs;
    outputs.reserve(graph->outputs.size());
    for (const ValueId output : graph->outputs) outputs.push_back(inner.result(output));
    return outputs;
}

Tensor Sweep::allocate(DType dtype, Extents extents) {
    return m_workspace.pool.allocate(dtype, std::move(extents));
}

std::shared_ptr<void>* Sweep::memo(int position) {
    const ValueId input = m_graph.node(m_current).inputs.at(position);
    return input && m_prepared.constants[input.index()] ? &m_prepared.memos[{m_current, position}] : nullptr;
}

}  // namespace graphstep
