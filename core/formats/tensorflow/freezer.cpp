#include "core/formats/tensorflow/freezer.h"

#include "core/formats/dialects.h"
#include "core/formats/tensorflow/graph_reader.h"
#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/control/call.h"

#include <set>

namespace graphstep::tensorflow {
namespace {

/// What a value of the original stands for: a value of the new graph, or the handle of the variable with that weight.
struct FrozenValue {
    ValueId value;
    bool isHandle = false;
};
using FrozenValues = std::map<ValueId, FrozenValue>;

/// The nodes that some values need, and those that these wait for. Nothing before a value that is `given`.
std::vector<bool> nodesNeededFor(const Graph& graph, const std::vector<ValueId>& values, const FrozenValues& given) {
    std::vector<bool> needed(graph.nodeCount());
    std::vector<NodeId> pending;
    const auto need = [&](ValueId id) {
        if (id && !given.contains(id) && graph.value(id).producer) pending.push_back(graph.value(id).producer);
    };
    std::ranges::for_each(values, need);
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (needed[id.index()]) continue;
        needed[id.index()] = true;
        std::ranges::for_each(graph.node(id).inputs, need);
        std::ranges::copy(graph.node(id).controlInputs, std::back_inserter(pending));
    }
    return needed;
}

bool updatesVariable(const Node& node) {
    const std::string& type = node.source->type;
    if (type.starts_with("Assign") || (type.starts_with("Resource") && !type.starts_with("ResourceGather")))
        return true;
    return std::ranges::any_of(node.source->regions(), [](const auto& region) {
        const Graph& inner = *region.second.graph;
        return std::ranges::any_of(inner.nodes(), [&](NodeId id) { return updatesVariable(inner.node(id)); });
    });
}

class Freezer {
public:
    Freezer(const Graph& whole, const SignaturePorts& ports, const std::map<ValueId, WeightPtr>& variables) {
        m_graph.dialect = whole.dialect;
        FrozenValues values;
        for (const auto& [name, id] : ports.inputs)
            values[id] = {m_graph.addInput(freeName(name), whole.value(id).stored)};
        Strings outputNames;
        std::vector<ValueId> results;
        for (const auto& [name, id] : ports.outputs) {
            outputNames.push_back(freeName(name));
            results.push_back(id);
        }
        for (const auto& [handle, weight] : variables) {
            if (values.contains(handle)) continue;
            const ValueId id = m_graph.addWeight(freeName(whole.value(handle).name), weight);
            values[handle] = {m_held[id] = id, true};
        }
        for (std::size_t index = 0; const FrozenValue& result : copy(whole, results, std::move(values), false))
            m_graph.outputs.push_back(addPlain("Identity", outputNames[index++], {current(result)}));
    }

    Graph finish(const Dialect* rules) && {
        std::set<ValueId> read;
        for (const NodeId id : m_graph.nodes())
            read.insert(m_graph.node(id).inputs.begin(), m_graph.node(id).inputs.end());
        for (const auto& [variable, value] : m_held) m_graph.value(variable).removed = !read.contains(variable);
        bindGraph(m_graph, rules);
        return std::move(m_graph);
    }

private:
    std::string freeName(const std::string& wanted) {
        std::string name = wanted;
        while (!m_names.insert(name).second) name = fmt::format("{}_{}", wanted, ++m_repeats[wanted]);
        return name;
    }

    ValueId current(const FrozenValue& frozen) const {
        return frozen.isHandle ? m_held.at(frozen.value) : frozen.value;
    }

    ValueId addPlain(const std::string& type, const std::string& name, std::vector<ValueId> inputs) {
        const ValueId result = m_graph.addValue({.name = name});
        m_graph.addNode({.name = name,
                         .inputs = std::move(inputs),
                         .outputs = {result},
                         .source = std::make_shared<const Source>(Source{.dialect = m_graph.dialect, .type = type})});
        return result;
    }

    /// A value that is read before its node is copied, as around a loop, gets its id now.
    FrozenValue frozen(const Graph& graph, ValueId id, FrozenValues& values) {
        if (id && !values.contains(id))
            values[id] = {m_graph.addValue({.name = graph.value(id).name, .stored = graph.value(id).stored})};
        return id ? values.at(id) : FrozenValue();
    }

    /// Reads and plain assignments become dataflow. Returns false for any other node.
    bool followVariable(const Node& node, const std::vector<FrozenValue>& inputs, FrozenValues& values) {
        const std::string& type = node.source->type;
        if (inputs.empty() || !inputs[0].isHandle) return false;
        if (type == "ReadVariableOp" && node.outputs.size() == 1) {
            values[node.outputs[0]] = {current(inputs[0])};
            return true;
        }
        const bool adds = type == "AssignAddVariableOp";
        if (inputs.size() != 2 || (type != "AssignVariableOp" && !adds && type != "AssignSubVariableOp")) return false;
        m_held[inputs[0].value] = type == "AssignVariableOp" ? current(inputs[1])
                                                             : addPlain(adds ? "AddV2" : "Sub", freeName(node.name),
                                                                        {current(inputs[0]), current(inputs[1])});
        return true;
    }

    /// Its variables then have no value to run with, which is better than a stale one.
    void forgetVariablesOf(const Node& node, const std::vector<FrozenValue>& inputs) {
        for (const FrozenValue& input : inputs) {
            if (!input.isHandle) continue;
            WeightPtr& weight = m_graph.value(input.value).weight;
            weight = std::make_shared<const Weight>(
                Weight{weight->dtype, weight->extents, nullptr,
                       fmt::format("'{}' updates it in a way that graphstep does not follow", node.name)});
        }
    }

    NodeId copyNode(const Graph& graph, const Node& node, const std::vector<FrozenValue>& inputs,
                    FrozenValues& values) {
        if (updatesVariable(node)) forgetVariablesOf(node, inputs);
        Source source = *node.source;
        source.record = {};
        std::erase_if(source.metadata, [](const auto& entry) { return entry.first == controlResultKey; });
        Node made{.name = freeName(node.name), .source = std::make_shared<const Source>(std::move(source))};
        for (const FrozenValue& input : inputs) made.inputs.push_back(current(input));
        for (const ValueId output : node.outputs) {
            const ValueId id = made.outputs.emplace_back(frozen(graph, output, values).value);
            // A tensor that the signature feeds is not this node's any more.
            if (m_graph.value(id).kind != Value::Kind::Computed) made.outputs.back() = m_graph.addValue({});
            m_graph.value(made.outputs.back()).name = tensorNameOf(made.name, made.outputs.size() - 1);
        }
        return m_graph.addNode(std::move(made));
    }

    /// Replaces a call by its function's nodes, and drops what only wraps a function's results.
    bool dissolve(const Graph& graph, const Node& node, const std::vector<FrozenValue>& inputs, FrozenValues& values,
                  bool isFunction) {
        const std::string& type = node.source->type;
        if (isFunction && type == "NoOp") return true;
        if (type == "Identity" && inputs.size() == 1 && node.outputs.size() == 1 && !values.contains(node.outputs[0]) &&
            (isFunction && (inputs[0].isHandle || std::ranges::count(graph.outputs, node.outputs[0]) > 0))) {
            values[node.outputs[0]] = inputs[0];
            return true;
        }
        const Call* call = node.meaning.op ? node.meaning.op->as<Call>() : nullptr;
        if (!call || call->body.graph->inputs.size() != inputs.size()) return false;
        const Graph& body = *call->body.graph;
        FrozenValues arguments;
        for (std::size_t index = 0; index < inputs.size(); ++index) arguments[body.inputs[index]] = inputs[index];
        const std::vector<FrozenValue> results = copy(body, body.outputs, std::move(arguments), true);
        for (std::size_t index = 0; index < std::min(results.size(), node.outputs.size()); ++index)
            values[node.outputs[index]] = results[index];
        return true;
    }

    /// A function runs whole, since its effects count even if no result waits for them.
    std::vector<FrozenValue> copy(const Graph& graph, const std::vector<ValueId>& results, FrozenValues values,
                                  bool isFunction) {
        const std::vector<bool> needed =
            isFunction ? std::vector(graph.nodeCount(), true) : nodesNeededFor(graph, results, values);
        const Topology topology(graph);
        for (const ValueId id : graph.inputs)
            if (!values.contains(id) &&
                std::ranges::any_of(topology.uses(id), [&](const Use& use) { return needed[use.node.index()]; }))
                values[id] = {m_graph.addInput(freeName(graph.value(id).name), graph.value(id).stored)};
        std::map<NodeId, NodeId> copies;
        for (const NodeId id : topology.order()) {
            if (!needed[id.index()]) continue;
            const Node& node = graph.node(id);
            std::vector<FrozenValue> inputs;
            for (const ValueId input : node.inputs) inputs.push_back(frozen(graph, input, values));
            if (!followVariable(node, inputs, values) && !dissolve(graph, node, inputs, values, isFunction))
                copies[id] = copyNode(graph, node, inputs, values);
        }
        for (const auto& [original, made] : copies)
            for (const NodeId awaited : graph.node(original).controlInputs)
                if (copies.contains(awaited)) m_graph.node(made).controlInputs.push_back(copies.at(awaited));
        std::vector<FrozenValue> found;
        for (const ValueId id : results) found.push_back(frozen(graph, id, values));
        return found;
    }

    Graph m_graph;
    std::set<std::string> m_names;
    std::map<std::string, int> m_repeats;
    /// What each variable holds at this point.
    std::map<ValueId, ValueId> m_held;
};

}  // namespace

Graph freezeSignature(const Graph& whole, const SignaturePorts& ports, const std::map<ValueId, WeightPtr>& variables,
                      const Dialect* rules) {
    return Freezer(whole, ports, variables).finish(rules);
}

}  // namespace graphstep::tensorflow
