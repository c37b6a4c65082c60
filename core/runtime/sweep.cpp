#include "core/runtime/sweep.h"

#include "core/base/mapping.h"
#include "core/kernels/threads.h"
#include "core/ops/control/switch_merge.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/shape/identity.h"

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
    return op.category() == Category::Control || op.as<Identity>();
}

/// Whether each output element is written only after the input elements at its place were read for the last time.
bool worksInPlace(const Node& node) {
    const Operator& op = *node.meaning.op;
    return op.as<Unary>() || op.as<Clip>() || op.as<Quantize>() || (op.as<Elementwise>() && node.inputs.size() <= 2);
}

}  // namespace

std::vector<ValueId> inputsToRead(const Node& node) {
    std::vector<ValueId> inputs = node.inputs;
    for (int position = 0; position < node.portCount(); ++position)
        if (readsOnlyInTraining(node, position)) inputs[position] = {};
    return inputs;
}

PreparedGraph::PreparedGraph(GraphPtr source)
    : graph(std::move(source)), topology(*graph), isConstant(constantValues(*graph, topology)),
      constants(graph->valueCount()), fusions(findFusions(*graph, topology)),
      calls(graph->nodeCount() + fusions.size()), isGated(gatedNodes(*graph, topology)),
      isCheck(checkingNodes(*graph)) {
    // Whether a constant on one side of a Switch has a tensor depends on the run.
    if (!isGated.empty()) isConstant.assign(isConstant.size(), false);
}

Sweep::Sweep(PreparedGraph& prepared, RunMemory& workspace, const Progress& progress, Options options)
    : m_prepared(prepared), m_graph(*prepared.graph), m_workspace(workspace), m_progress(progress),
      m_options(std::move(options)), m_slots(m_graph.valueCount()), m_runs(m_graph.nodeCount()),
      m_untaken(m_graph.nodeCount()), m_checks(m_graph, prepared.topology, prepared.isCheck) {}

void Sweep::give(ValueId value, Tensor tensor) {
    m_slots[value.index()] = {.tensor = std::move(tensor), .ready = true, .given = true};
    m_checks.noteGiven(value);
}

void Sweep::run(std::span<const ValueId> wanted, bool everyNode) {
    std::optional<kernels::Interruptible> interruptible;
    if (m_progress.stop.stop_possible()) interruptible.emplace([this] { m_progress.checkpoint(); });
    schedule(wanted, everyNode);
    const std::vector<const Fusion*> fusions = fusionsByMember();
    for (std::size_t index = 0; index < m_order.size(); ++index) {
        m_progress.advance(index, m_order.size());
        const NodeId id = m_order[index];
        if (const Fusion* fusion = fusions[id.index()]; !fusion)
            step(id);
        else if (id == fusion->members.back())
            stepFused(*fusion);
    }
}

std::vector<const Fusion*> Sweep::fusionsByMember() const {
    std::vector<const Fusion*> byMember(m_graph.nodeCount());
    if (m_options.computed || !m_prepared.isGated.empty()) return byMember;
    const auto unseen = [&](ValueId value) {
        const Slot& slot = m_slots[value.index()];
        return !slot.ready && !slot.wanted;
    };
    const auto untouched = [&](NodeId member) {
        // A Clip's bounds are part of the fused node, so the caller must not have replaced them.
        const std::vector<ValueId>& inputs = m_graph.node(member).inputs;
        return m_scheduled[member.index()] && std::ranges::none_of(inputs, [&](ValueId input) {
                   return input && m_slots[input.index()].given && m_graph.value(input).weight;
               });
    };
    for (const Fusion& fusion : m_prepared.fusions)
        if (std::ranges::all_of(fusion.skipped, unseen) && std::ranges::all_of(fusion.members, untouched))
            for (const NodeId member : fusion.members) byMember[member.index()] = &fusion;
    return byMember;
}

void Sweep::stepFused(const Fusion& fusion) {
    if (m_checks.anyFailed()) {
        for (const NodeId member : fusion.members) step(member);
        return;
    }
    try {
        execute(fusion.members.front(), fusion.fused,
                m_prepared.calls[m_graph.nodeCount() + (&fusion - m_prepared.fusions.data())]);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception&) {
        // One by one, the failure gets its right node.
        for (const NodeId member : fusion.members) step(member);
        return;
    }
    for (const NodeId member : fusion.members) {
        m_runs[member.index()].state = NodeRun::State::Done;
        releaseInputs(member);
    }
}

void Sweep::schedule(std::span<const ValueId> wanted, bool everyNode) {
    m_scheduled.assign(m_graph.nodeCount(), everyNode);
    const auto require = [&](ValueId value) {
        Slot& slot = m_slots[value.index()];
        if (slot.readers++ > 0 || slot.ready) return;
        const Tensor& constant = m_prepared.constants[value.index()];
        if (const Tensor* known = constant ? &constant : m_options.known ? m_options.known(value) : nullptr) {
            slot.tensor = *known;
            slot.ready = true;
        } else if (const NodeId producer = m_graph.value(value).producer) {
            m_scheduled[producer.index()] = true;
        }
    };
    for (const ValueId value : wanted) {
        require(value);
        m_slots[value.index()].wanted = true;
    }
    const bool everyCheck =
        std::ranges::all_of(m_graph.outputs, [&](ValueId output) { return output && m_slots[output.index()].wanted; });
    const auto& order = m_prepared.topology.order();
    for (std::size_t place = order.size(); place-- > 0;) {
        const NodeId id = order[place];
        m_scheduled[id.index()] = m_checks.mustRun(id, m_scheduled[id.index()], everyCheck);
        if (!m_scheduled[id.index()]) continue;
        m_order.push_back(id);
        for (const ValueId input : inputsToRead(m_graph.node(id)))
            if (input) require(input);
        for (const NodeId gate : gatesOf(m_graph.node(id))) m_scheduled[gate.index()] = true;
    }
    std::ranges::reverse(m_order);
}

void Sweep::step(NodeId id) {
    const Node& node = m_graph.node(id);
    NodeRun& run = m_runs[id.index()];
    for (const ValueId input : inputsToRead(node)) {
        const NodeId producer = input && !has(input) ? m_graph.value(input).producer : NodeId();
        if (producer && !run.culprit) run.culprit = m_runs[producer.index()].culprit;
    }
    for (const NodeId gate : gatesOf(node))
        if (!run.culprit && m_runs[gate.index()].state == NodeRun::State::Skipped)
            run.culprit = m_runs[gate.index()].culprit;
    if (!run.culprit) run.culprit = m_checks.failureBefore(id);
    if (run.culprit) {
        run.state = NodeRun::State::Skipped;
        run.message = fmt::format("it depends on {}, which failed", m_graph.node(run.culprit).label());
    } else if (isUntaken(node)) {
        run = {NodeRun::State::Done, 0, "It is in the branch of a Switch that was not taken."};
        m_untaken[id.index()] = true;
        storeOutputs(node, std::vector<Tensor>(node.outputs.size()));
    } else {
        const auto fail = [&](std::string message) { run = {NodeRun::State::Failed, 0, std::move(message), id}; };
        try {
            execute(id, node, m_prepared.calls[id.index()]);
        } catch (const Error& error) {
            fail(error.what());
        } catch (const std::bad_alloc&) {
            fail("it needs more memory than there is");
        } catch (const std::logic_error& error) {
            fail(fmt::format("an internal error: {}", error.what()));
        }
        if (run.culprit) m_checks.noteFailure(id);
    }
    releaseInputs(id);
}

std::vector<NodeId> Sweep::gatesOf(const Node& node) const {
    if (m_prepared.isGated.empty()) return {};
    std::vector<NodeId> gates = node.controlInputs;
    std::erase_if(gates, [&](NodeId earlier) { return !m_prepared.isGated[earlier.index()]; });
    return gates;
}

bool Sweep::isUntaken(const Node& node) const {
    if (m_prepared.isGated.empty()) return false;
    const auto isAbsent = [&](ValueId input) { return input && has(input) && !m_slots[input.index()].tensor; };
    if (node.meaning.op && node.meaning.op->as<Merge>()) return std::ranges::all_of(node.inputs, isAbsent);
    return std::ranges::any_of(node.inputs, isAbsent) ||
           std::ranges::any_of(gatesOf(node), [&](NodeId gate) { return m_untaken[gate.index()]; });
}

void Sweep::execute(NodeId id, const Node& node, RepeatedCall& call) {
    if (node.meaning.status != Meaning::Status::Whole) throw Error("{}", node.meaning.problem);
    if (node.inputs.empty() && node.outputs.size() == 1 && node.outputs[0] && m_slots[node.outputs[0].index()].given) {
        m_runs[id.index()] = {NodeRun::State::Done};
        return storeOutputs(node, std::vector<Tensor>(1));
    }
    std::vector<Tensor> inputs = gatherInputs(node);
    m_current = id;
    m_lastAllocation = nullptr;
    const auto start = std::chrono::steady_clock::now();
    std::vector<Tensor> outputs =
        m_options.repeats ? call.run(node, std::move(inputs), this) : runNode(node, std::move(inputs), this);
    for (const ValueId input : node.inputs)
        if (input) requireUnchanged(m_slots[input.index()].tensor.bytes().data());
    m_runs[id.index()] = {NodeRun::State::Done,
                          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
    storeOutputs(node, std::move(outputs));
}

std::vector<Tensor> Sweep::gatherInputs(const Node& node) {
    const bool varies = std::ranges::any_of(
        node.outputs, [&](ValueId output) { return output && !m_prepared.isConstant[output.index()]; });
    std::vector<Tensor> inputs(node.inputs.size());
    for (int position = 0; position < inputs.size(); ++position) {
        const ValueId input = node.inputs[position];
        if (!input || readsOnlyInTraining(node, position)) continue;
        fetch(input);
        if (varies) keepConstant(input);
        inputs[position] = m_slots[input.index()].tensor;
        if (!inputs[position] && !takesEmptyOptionals(node))
            throw Error("its input '{}' holds no tensor", m_graph.value(input).name);
    }
    return inputs;
}

void Sweep::storeOutputs(const Node& node, std::vector<Tensor> outputs) {
    // Any result but one in memory from allocate() may be a view of an input.
    const bool fresh = outputs.size() == 1 && m_lastAllocation && outputs[0].bytes().data() == m_lastAllocation;
    for (const ValueId input : node.inputs)
        if (input && !fresh) m_slots[input.index()].exclusive = false;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const ValueId output = node.outputs[index];
        if (!output) continue;
        Slot& slot = m_slots[output.index()];
        if (!slot.given) slot.tensor = std::move(outputs[index]);
        slot.ready = true;
        slot.exclusive = fresh && !slot.given && !m_options.computed && !m_prepared.isConstant[output.index()];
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
        throw Error("the input '{}' was not given, and its type or shape is not known well enough to generate it",
                    value.name);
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

void Sweep::releaseInputs(NodeId id) {
    for (const ValueId input : inputsToRead(m_graph.node(id)))
        if (input && --m_slots[input.index()].readers == 0) m_slots[input.index()].tensor = {};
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

void Sweep::requireChecksPassed() const {
    for (const NodeId id : m_order)
        if (const NodeId culprit = m_runs[id.index()].culprit; culprit && m_checks.isCheck(id))
            throw Error("{}", failureOf(culprit));
}

std::vector<Tensor> sweepRegion(const GraphPtr& graph, std::vector<Tensor> inputs, std::vector<Tensor> captures,
                                RunMemory& workspace, const Progress& progress) {
    progress.checkpoint();
    if (inputs.size() > graph->inputs.size() || captures.size() != graph->captures.size())
        throw Error("its subgraph takes {} inputs, not {}", graph->inputs.size(), inputs.size());
    inputs.resize(graph->inputs.size());
    const Progress quiet{progress.stop};
    Sweep inner(workspace.regions.try_emplace(graph.get(), graph).first->second, workspace, quiet, {.repeats = true});
    for (std::size_t index = 0; index < inputs.size(); ++index)
        inner.give(graph->inputs[index], std::move(inputs[index]));
    for (std::size_t index = 0; index < captures.size(); ++index)
        inner.give(graph->captures[index], std::move(captures[index]));
    inner.run(graph->outputs, false);
    inner.requireChecksPassed();
    std::vector<Tensor> outputs;
    outputs.reserve(graph->outputs.size());
    for (const ValueId output : graph->outputs) outputs.push_back(inner.result(output));
    return outputs;
}

std::vector<Tensor> Sweep::runRegion(const GraphPtr& graph, std::vector<Tensor> inputs, std::vector<Tensor> captures) {
    return sweepRegion(graph, std::move(inputs), std::move(captures), m_workspace, m_progress);
}

Tensor Sweep::allocate(DType dtype, Extents extents) {
    const Node& node = m_graph.node(m_current);
    // RepeatedCall keeps small inputs to compare with the next ones, so those must stay as they are.
    const auto expendable = [&](ValueId input) {
        if (!input) return false;
        const Slot& slot = m_slots[input.index()];
        return slot.exclusive && slot.readers == 1 && slot.tensor.count() > maxSymbolicElements &&
               slot.tensor.dtype() == dtype && slot.tensor.extents() == extents;
    };
    const auto reused = worksInPlace(node) ? std::ranges::find_if(node.inputs, expendable) : node.inputs.end();
    Tensor result = reused != node.inputs.end() ? m_slots[reused->index()].tensor
                                                : m_workspace.pool.allocate(dtype, std::move(extents));
    m_lastAllocation = result.bytes().data();
    return result;
}

std::shared_ptr<void>* Sweep::memo(int position) {
    const ValueId input = m_graph.node(m_current).inputs.at(position);
    return input && m_prepared.constants[input.index()] ? &m_prepared.memos[{m_current, position}] : nullptr;
}

}  // namespace graphstep
