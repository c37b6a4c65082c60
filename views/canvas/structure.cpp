#include "views/canvas/structure.h"

#include "core/ir/topology.h"
#include "core/ops/math/cast.h"
#include "core/ops/quantization/min_max_quantize.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/shape_of.h"
#include "passes/export/stored_shapes.h"
#include "views/canvas/scopes.h"
#include "views/common/format.h"

#include <algorithm>
#include <ranges>

namespace graphstep::canvas {
namespace {

constexpr int longestDetour = 6;

bool readsOnlyShape(const Node& node) {
    const OperatorPtr& op = node.meaning.op;
    return op && (op->as<ShapeOf>() || op->as<SizeOf>() || op->as<RankOf>());
}

bool copiesOrConverts(const Operator& op) {
    if (const auto* quantized = op.as<Quantized>()) return copiesOrConverts(*quantized->inner);
    if (const auto* quantize = op.as<Quantize>()) return quantize->inverse;
    return op.as<Identity>() || op.as<Cast>() || op.as<RangeDequantize>();
}

/// Exporters rename a weight through Identity, and converters store it in a smaller type and add a node to unpack it.
bool onlyUnpacks(const Node& node) {
    return node.meaning.op && !node.inputs.empty() && node.controlInputs.empty() && node.outputs.size() == 1 &&
           node.outputs[0] && copiesOrConverts(*node.meaning.op);
}

class StructureBuilder {
public:
    explicit StructureBuilder(Structure& structure)
        : m_out(structure), m_history(*structure.history), m_first(structure.history, StepId(0)),
          m_last(structure.history), m_topology(*m_history.base()) {}

    void addItems() {
        foldConstants();
        m_out.nodeItems.assign(m_history.nodeCount(), -1);
        m_out.valueItems.assign(m_history.valueCount(), -1);
        for (const ValueId input : m_first.inputs()) addSource(input);
        m_order = orderByScope(*m_history.base(), m_topology, m_foldedNodes);
        for (const ScopedNode& node : m_order) addNodeAfterItsInsertions(node.id);
        for (std::size_t index = m_history.base()->nodeCount(); index < m_history.nodeCount(); ++index)
            if (!m_foldedNodes[index]) addNodeAfterItsInsertions(NodeId(index));
        for (int output = 0; output < std::ssize(m_last.outputs()); ++output) {
            addSourceIfUnproduced(m_last.outputs()[output]);
            m_out.items.push_back({.kind = Item::Kind::Sink, .output = output});
        }
        hostConstants();
    }

    void addWires() {
        findOrigins();
        for (int item = 0; item < std::ssize(m_out.items); ++item) {
            const Item& target = m_out.items[item];
            const std::size_t first = m_out.wires.size();
            if (target.kind == Item::Kind::Sink) {
                connectOutput(item);
            } else if (target.kind == Item::Kind::Node) {
                forEachVersion(target.node, [&](const Node& node, StepId since) { connectInputs(node, item, since); });
            }
            const auto ends = [](const Wire& wire) { return std::tuple(wire.toPort, wire.from, wire.fromPort); };
            const std::ranges::subrange added(m_out.wires.begin() + first, m_out.wires.end());
            std::ranges::sort(added, {}, ends);
            m_out.wires.erase(std::ranges::unique(added, {}, ends).begin(), m_out.wires.end());
        }
        m_out.wiresInto = placement::Buckets::by(m_out.items.size(), m_out.wires, &Wire::to);
        m_out.wiresOutOf = placement::Buckets::by(m_out.items.size(), m_out.wires, &Wire::from);
        for (const int item : m_out.transients)
            for (const int wire : m_out.wiresOutOf[item]) findWiresThatRunAlong(wire);
    }

    void markDataPath() {
        for (int index = 0; index < std::ssize(m_out.items); ++index) {
            Item& item = m_out.items[index];
            if (item.kind != Item::Kind::Node || m_first.inputs().empty()) continue;
            item.isOnDataPath =
                !readsOnlyShape(m_first.node(item.node)) && std::ranges::any_of(m_out.wiresInto[index], [&](int wire) {
                    return !m_out.wires[wire].isControl() && m_out.items[m_out.wires[wire].from].isOnDataPath;
                });
        }
    }

    void findStoredFacts(const Revision& inferred) {
        const StoredShapes stored(inferred);
        for (const ValueId id : m_history.base()->values())
            if (auto fact = inferred.has(id) ? stored.completed(id) : std::nullopt;
                fact && fact->shape != inferred.fact(id).shape)
                m_out.storedFacts.emplace(id, std::move(*fact));
    }

    void addGroups() { m_out.groups = findGroups(m_out, m_order); }

private:
    struct Origin {
        int value = 0;
        int item = 0;
        int port = 0;
        StepId since;
    };

    void forEachVersion(NodeId id, const std::function<void(const Node&, StepId)>& visit) const {
        if (m_out.isInModel(id)) visit(m_history.base()->node(id), StepId(0));
        for (const auto& version : m_history.nodeEdits(id).versions()) visit(version.value, version.since);
    }

    void foldConstants() {
        std::vector<bool>& folded = m_out.foldedValues;
        folded.resize(m_history.valueCount());
        for (std::size_t index = 0; index < folded.size(); ++index) {
            const Value& value = m_first.value(ValueId(index));
            folded[index] = value.weight || value.kind == Value::Kind::Weight;
        }
        const auto unfoldOutputs = [&] {
            for (const Revision* at : {&m_first, &m_last})
                for (const ValueId output : at->outputs())
                    if (output) folded[output.index()] = false;
        };
        unfoldOutputs();
        for (const NodeId id : m_topology.order()) {
            const Node& node = m_first.node(id);
            if (onlyUnpacks(node) &&
                std::ranges::all_of(node.inputs, [&](ValueId input) { return !input || m_out.isFolded(input); }))
                folded[node.outputs[0].index()] = true;
            for (const ValueId output : node.outputs)
                if (output && m_topology.uses(output).empty()) folded[output.index()] = false;
        }
        // A constant is converted once, so its transform is only a mark on its reader.
        for (std::size_t index = m_history.base()->nodeCount(); index < m_history.nodeCount(); ++index)
            if (const Node& node = m_first.node(NodeId(index)); node.transform && m_out.isFolded(node.inputs.at(0)))
                folded[node.outputs.at(0).index()] = true;
        unfoldOutputs();

        m_foldedNodes.resize(m_history.nodeCount());
        for (std::size_t index = 0; index < m_foldedNodes.size(); ++index) {
            const Node& node = m_first.node(NodeId(index));
            m_foldedNodes[index] = node.removed || (node.outputs.size() == 1 && m_out.isFolded(node.outputs[0]));
            if (m_foldedNodes[index]) continue;
            for (const ValueId output : node.outputs)
                if (output) folded[output.index()] = false;
        }
    }

    void addSource(ValueId id) {
        if (!id || m_out.valueItems[id.index()] >= 0) return;
        m_out.valueItems[id.index()] = static_cast<int>(m_out.items.size());
        const bool isWeight = m_first.value(id).kind == Value::Kind::Weight;
        m_out.items.push_back({.kind = Item::Kind::Source, .value = id, .isOnDataPath = !isWeight});
    }

    void addSourceIfUnproduced(ValueId id) {
        if (id && !m_out.isFolded(id) && !m_first.value(id).producer && !m_last.value(id).producer) addSource(id);
    }

    /// An inserted node goes just before its first reader, which keeps it outside a group that the reader begins.
    void addNodeAfterItsInsertions(NodeId root) {
        constexpr int pending = -2;
        if (m_out.nodeItems[root.index()] != -1) return;
        // A node is listed twice: once to list what it reads, and then to be added after those.
        for (std::vector<std::pair<NodeId, bool>> stack{{root, false}}; !stack.empty();) {
            const auto [id, isReady] = stack.back();
            stack.pop_back();
            if (isReady) {
                addNode(id);
            } else if (m_out.nodeItems[id.index()] == -1) {
                m_out.nodeItems[id.index()] = pending;
                stack.emplace_back(id, true);
                for (const NodeId producer : insertionsReadBy(id)) stack.emplace_back(producer, false);
            }
        }
    }

    std::vector<NodeId> insertionsReadBy(NodeId id) {
        std::vector<NodeId> producers;
        forEachVersion(id, [&](const Node& node, StepId) {
            for (const ValueId input : node.inputs) {
                addSourceIfUnproduced(input);
                const NodeId producer = input ? m_last.value(input).producer : NodeId();
                if (producer && !m_out.isInModel(producer) && !m_foldedNodes[producer.index()])
                    producers.push_back(producer);
            }
        });
        return producers;
    }

    void addNode(NodeId id) {
        const int item = static_cast<int>(m_out.items.size());
        m_out.nodeItems[id.index()] = item;
        m_out.items.push_back({.node = id, .isTransient = !m_first.has(id) || !m_last.has(id)});
        if (m_out.items.back().isTransient) m_out.transients.push_back(item);
    }

    /// Points each folded constant, and the nodes that make it, at the first item that reads it.
    void hostConstants() {
        std::vector<NodeId> readers;
        for (int item = 0; item < std::ssize(m_out.items); ++item) {
            if (m_out.items[item].node) readers.push_back(m_out.items[item].node);
            while (!readers.empty()) {
                const NodeId reader = readers.back();
                readers.pop_back();
                forEachVersion(reader, [&](const Node& node, StepId) {
                    for (const ValueId value : node.inputs) {
                        if (!m_out.isFolded(value) || m_out.valueItems[value.index()] >= 0) continue;
                        m_out.valueItems[value.index()] = item;
                        const NodeId producer = m_first.value(value).producer;
                        if (!producer || !m_foldedNodes[producer.index()]) continue;
                        m_out.nodeItems[producer.index()] = item;
                        readers.push_back(producer);
                    }
                });
            }
        }
    }

    /// A value can change its producer: a graph's output keeps its name when a transform is put before it.
    void findOrigins() {
        for (int index = 0; index < std::ssize(m_out.items); ++index) {
            const Item& item = m_out.items[index];
            if (item.kind == Item::Kind::Source)
                m_origins.push_back({static_cast<int>(item.value.index()), index, 0, StepId(0)});
            if (item.kind != Item::Kind::Node) continue;
            forEachVersion(item.node, [&](const Node& node, StepId since) {
                for (int port = 0; port < std::ssize(node.outputs); ++port)
                    if (node.outputs[port])
                        m_origins.push_back({static_cast<int>(node.outputs[port].index()), index, port, since});
            });
        }
        m_originsOf = placement::Buckets::by(m_history.valueCount(), m_origins, &Origin::value);
    }

    void connect(ValueId value, int item, int port, StepId since) {
        if (!value) return;
        for (const int index : m_originsOf[static_cast<int>(value.index())]) {
            const Origin& origin = m_origins[index];
            const Wire wire{origin.item, origin.port, item, port};
            if (m_out.exists(wire, m_first.at(std::max(since, origin.since)))) m_out.wires.push_back(wire);
        }
    }

    void connectOutput(int item) {
        const auto connectAt = [&](StepId step) { connect(m_out.valueAt(item, 0, m_first.at(step)), item, 0, step); };
        connectAt(m_first.step());
        ValueId last = m_out.valueAt(item, 0, m_first);
        for (const auto& [since, outputs] : m_history.outputEdits().versions())
            if (const ValueId value = outputs[m_out.items[item].output]; std::exchange(last, value) != value)
                connectAt(since);
        connectAt(m_last.step());
    }

    void connectInputs(const Node& node, int item, StepId since) {
        int port = 0;
        for (const ValueId input : node.inputs) connect(input, item, port++, since);
        for (const NodeId before : node.controlInputs)
            if (before && !m_foldedNodes[before.index()] && m_out.itemOf(before) >= 0)
                m_out.wires.push_back({m_out.itemOf(before), -1, item, port++});
    }

    /// `last` leaves a transient node. Looks for wires into the same port that start further up the same chain.
    void findWiresThatRunAlong(int last) {
        std::vector<Wire>& wires = m_out.wires;
        if (!wires[last].legs.empty()) return;
        std::vector<int> legs{last};
        while (legs.size() < longestDetour && m_out.items[wires[legs.front()].from].isTransient) {
            const std::span<const int> into = m_out.wiresInto[wires[legs.front()].from];
            const auto leg = std::ranges::find_if(into, [&](int wire) { return wires[wire].legs.empty(); });
            if (leg == into.end() || wires[*leg].from >= wires[*leg].to) return;
            legs.insert(legs.begin(), *leg);
            for (const int index : m_out.wiresInto[wires[last].to]) {
                Wire& wire = wires[index];
                if (wire.toPort == wires[last].toPort && wire.from == wires[*leg].from &&
                    wire.fromPort == wires[*leg].fromPort && wire.legs.empty() && !m_out.items[wire.from].isTransient)
                    wire.legs = legs;
            }
        }
    }

    Structure& m_out;
    const History& m_history;
    Revision m_first;
    Revision m_last;
    Topology m_topology;
    std::vector<bool> m_foldedNodes;
    std::vector<ScopedNode> m_order;
    std::vector<Origin> m_origins;
    placement::Buckets m_originsOf;
};

}  // namespace

Structure::Structure(HistoryPtr source, const Progress& progress, const Revision& inferred, Notation names)
    : history(std::move(source)), notation(std::move(names)) {
    StructureBuilder builder(*this);
    builder.addItems();
    progress.checkpoint();
    builder.addWires();
    builder.markDataPath();
    if (inferred) builder.findStoredFacts(inferred);
    progress.checkpoint();
    builder.addGroups();
}

bool Structure::exists(int item, const Revision& at) const {
    const Item& it = items[item];
    if (it.kind == Item::Kind::Node) return at.has(it.node);
    return it.kind == Item::Kind::Source ? at.has(it.value) : it.output < std::ssize(at.outputs());
}

bool Structure::exists(const Wire& wire, const Revision& at) const {
    if (!exists(wire.from, at) || !exists(wire.to, at)) return false;
    if (wire.isControl()) return true;
    const ValueId value = valueAt(wire.from, wire.fromPort, at);
    if (items[wire.to].kind == Item::Kind::Sink) return value == valueAt(wire.to, 0, at);
    const std::vector<ValueId>& inputs = at.node(items[wire.to].node).inputs;
    return wire.toPort < std::ssize(inputs) && inputs[wire.toPort] == value;
}

ValueId Structure::valueAt(int item, int port, const Revision& at) const {
    const Item& it = items[item];
    if (port < 0 || !exists(item, at)) return {};
    if (it.kind == Item::Kind::Source) return it.value;
    if (it.kind == Item::Kind::Sink) return at.outputs()[it.output];
    const std::vector<ValueId>& outputs = at.node(it.node).outputs;
    return port < std::ssize(outputs) ? outputs[port] : ValueId();
}

int Structure::itemOf(NodeId node) const {
    return node && node.index() < nodeItems.size() ? nodeItems[node.index()] : -1;
}

int Structure::itemOf(ValueId value, const Revision& at) const {
    if (!value || value.index() >= valueItems.size()) return -1;
    if (valueItems[value.index()] >= 0) return valueItems[value.index()];
    return itemOf((at.has(value) ? at : Revision(history)).value(value).producer);
}

const Fact* Structure::storedFact(ValueId value, const Revision& at) const {
    const auto found = storedFacts.find(value);
    return found == storedFacts.end() || at.value(value).change.changes() ? nullptr : &found->second;
}

NodeGroupPtr Structure::nodeGroup(int index) const {
    const Group& group = groups[index];
    NodeGroup found{index, shortened(group.title), group.repeats};
    for (std::size_t node = 0; node < nodeItems.size(); ++node)
        if (group.holds(nodeItems[node])) found.nodes.emplace_back(node);
    return std::make_shared<const NodeGroup>(std::move(found));
}

std::vector<bool> Structure::reachable(std::vector<int> starts, Direction direction, int reach,
                                       const Revision& at) const {
    std::vector<bool> found(items.size());
    for (const int start : starts) found[start] = true;
    const bool goesUp = direction == Direction::Upstream;
    for (std::vector<int> frontier = std::move(starts); !frontier.empty() && reach > 0; --reach)
        for (const int item : std::exchange(frontier, {}))
            for (const int index : (goesUp ? wiresInto : wiresOutOf)[item]) {
                const int next = goesUp ? wires[index].from : wires[index].to;
                if (found[next] || !exists(wires[index], at)) continue;
                found[next] = true;
                frontier.push_back(next);
            }
    return found;
}

}  // namespace graphstep::canvas
