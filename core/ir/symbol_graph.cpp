#include "core/ir/symbol_node.h"
#include "core/ir/topology.h"

#include <fmt/format.h>

#include "core/ir/dialect.h"
#include <unordered_map>
#include <unordered_set>

namespace graphstep {
namespace {

/// Makes a graph's nodes and values into a symbol's.
class SymbolReader {
public:
    SymbolReader(const Graph& graph, Symbol::Rules rules, std::shared_ptr<const SymbolFrame> frame)
        : m_graph(graph), m_rules(std::move(rules)), m_frame(std::move(frame)), m_entries(graph.valueCount()),
          m_nodes(graph.nodeCount()) {
        for (const ValueId id : graph.inputs) addVariable(id);
        for (const ValueId id : graph.captures) addVariable(id);
        for (const ValueId id : graph.values())
            if (!graph.value(id).producer || graph.node(graph.value(id).producer).removed) addVariable(id);
        const Topology topology(graph);
        for (const NodeId id : topology.order()) addOperator(id);
        for (const NodeId id : topology.order()) connect(id, topology);
    }

    Symbol::Entry entry(ValueId id) const { return id ? m_entries[id.index()] : Symbol::Entry(); }

    std::vector<SymbolNodePtr> members;

private:
    SymbolNode::Output outputFor(ValueId id, const std::string& followedName) const {
        if (!id) return {.present = false};
        Value value = m_graph.value(id);
        if (value.name == followedName) value.name.clear();
        value.producer = {};
        value.origin = {};
        value.change = {};
        return {std::move(value), true, id};
    }

    void addVariable(ValueId id) {
        if (!id || m_entries[id.index()].node) return;
        const SymbolNodePtr& made = members.emplace_back(std::make_shared<SymbolNode>());
        made->node.name = m_graph.value(id).name;
        made->outputs.push_back(outputFor(id, made->node.name));
        made->frame = m_frame;
        m_entries[id.index()] = {made};
    }

    void addOperator(NodeId id) {
        const SymbolNodePtr& made = members.emplace_back(std::make_shared<SymbolNode>());
        made->kind = SymbolNode::Kind::Operator;
        made->node = m_graph.node(id);
        made->node.inputs.clear();
        made->node.controlInputs.clear();
        made->rules = m_rules;
        made->frame = m_frame;
        for (const ValueId output : std::exchange(made->node.outputs, {})) {
            const std::size_t index = made->outputs.size();
            if (output) m_entries[output.index()] = {made, static_cast<int>(index)};
            made->outputs.push_back(outputFor(output, tensorNameOf(made->node.name, index)));
        }
        m_nodes[id.index()] = made;
    }

    Symbol::Entry feedbackFrom(const Symbol::Entry& later, const std::string& name) const {
        const auto made = std::make_shared<SymbolNode>();
        made->kind = SymbolNode::Kind::Feedback;
        made->node.name = name;
        made->outputs.push_back({{.name = name}});
        made->feedback = later.node;
        made->feedbackIndex = later.index;
        return {made};
    }

    void connect(NodeId id, const Topology& topology) {
        const auto comesLater = [&](NodeId other) {
            return other && topology.position(other) >= topology.position(id);
        };
        SymbolNode& reader = *m_nodes[id.index()];
        for (const ValueId input : m_graph.node(id).inputs) {
            const Symbol::Entry read = entry(input);
            const bool loops = read.node && !read.node->isVariable() && comesLater(m_graph.value(input).producer);
            reader.inputs.push_back(loops ? feedbackFrom(read, m_graph.value(input).name) : read);
        }
        for (const NodeId awaited : m_graph.node(id).controlInputs)
            if (const SymbolNodePtr& node = m_nodes[awaited.index()])
                reader.controlInputs.push_back(comesLater(awaited) ? feedbackFrom({node}, node->node.name).node : node);
    }

    const Graph& m_graph;
    Symbol::Rules m_rules;
    std::shared_ptr<const SymbolFrame> m_frame;
    std::vector<Symbol::Entry> m_entries;
    std::vector<SymbolNodePtr> m_nodes;
};

/// The other way round.
class SymbolWriter {
public:
    SymbolWriter(const std::vector<SymbolNodePtr>& nodes, const SymbolFrame* frame) : m_frame(frame) {
        if (frame) graph = frame->empty;
        std::size_t operators = 0;
        for (const SymbolNodePtr& node : nodes) {
            m_written[node.get()].node = node->node.source ? NodeId(operators++) : NodeId();
            m_givenNames.insert(node->node.name);
            if (!graph.dialect.empty() || !node->node.source) continue;
            graph.dialect = node->node.source->dialect;
            graph.version = node->node.source->domain.empty() ? node->node.source->version : 0;
        }
        if (graph.dialect.empty()) graph.dialect = "onnx";
        for (const SymbolNodePtr& node : nodes) addValues(*node);
        for (const SymbolNodePtr& node : nodes)
            if (node->node.source) addOperator(*node);
        moveBlocks();
    }

    ValueId valueOf(const Symbol::Entry& entry) const {
        if (!entry.node) return {};
        const SymbolNode* later = closedLoop(*entry.node);
        return m_written.at(later ? later : entry.node.get()).values[later ? entry.node->feedbackIndex : entry.index];
    }

    Graph graph;

private:
    struct Written {
        NodeId node;
        std::string name;
        std::vector<ValueId> values;
    };

    /// The node that a feedback stands for, if that is written too.
    const SymbolNode* closedLoop(const SymbolNode& node) const {
        const SymbolNode* later = node.feedback.lock().get();
        return m_written.contains(later) ? later : nullptr;
    }

    std::string nameFor(const SymbolNode& node) {
        const auto needsOne = [](const SymbolNode::Output& output) {
            return output.present && output.value.name.empty();
        };
        if (!node.node.name.empty() || !node.node.source || std::ranges::none_of(node.outputs, needsOne))
            return node.node.name;
        std::string stem = node.node.source->type;
        for (char& letter : stem) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
        for (;;)
            if (std::string name = fmt::format("{}{}", stem, m_counters[stem]++); m_givenNames.insert(name).second)
                return name;
    }

    /// ONNX tells tensors apart by name alone, and two copies of a symbol have the same names.
    std::string distinct(const std::string& wanted) {
        std::string name = wanted;
        while (traitsOf(graph.dialect).requiresUniqueTensorNames && !m_tensorNames.insert(name).second)
            name = fmt::format("{}_{}", wanted, ++m_suffixes[wanted] + 1);
        return name;
    }

    void addValues(const SymbolNode& node) {
        if (closedLoop(node)) return;
        Written& written = m_written[&node];
        written.name = nameFor(node);
        for (const SymbolNode::Output& output : node.outputs) {
            ValueId& id = written.values.emplace_back();
            if (!output.present) continue;
            Value value = output.value;
            const bool follows = value.name.empty();
            value.name = distinct(follows ? tensorNameOf(written.name, written.values.size() - 1) : value.name);
            if (follows && written.values.size() == 1) written.name = value.name;
            id = graph.addValue(std::move(value));
            if (output.value.kind == Value::Kind::Input) graph.inputs.push_back(id);
            if (output.value.kind == Value::Kind::Captured) graph.captures.push_back(id);
            if (m_frame && node.frame.get() == m_frame) m_loaded.emplace(output.loadedAs, id);
        }
    }

    void addOperator(const SymbolNode& symbolNode) {
        const Written& written = m_written.at(&symbolNode);
        Node node = symbolNode.node;
        node.name = written.name;
        node.outputs = written.values;
        for (const Symbol::Entry& input : symbolNode.inputs) node.inputs.push_back(valueOf(input));
        for (const SymbolNodePtr& awaited : symbolNode.controlInputs) {
            const SymbolNode* later = closedLoop(*awaited);
            if (const NodeId id = m_written.at(later ? later : awaited.get()).node) node.controlInputs.push_back(id);
        }
        graph.addNode(std::move(node));
    }

    void moveBlocks() {
        const auto isGone = [&](const auto& entry) { return !m_loaded.contains(entry.second); };
        for (BlockInstance& block : graph.blocks) {
            for (auto* entries : {&block.reads, &block.returns}) {
                std::erase_if(*entries, isGone);
                for (auto& entry : *entries) entry.second = m_loaded.at(entry.second);
            }
        }
        std::erase_if(graph.blocks,
                      [](const BlockInstance& block) { return block.reads.empty() && block.returns.empty(); });
    }

    const SymbolFrame* m_frame;
    std::unordered_map<const SymbolNode*, Written> m_written;
    std::unordered_map<ValueId, ValueId> m_loaded;
    std::unordered_set<std::string> m_givenNames;
    std::unordered_set<std::string> m_tensorNames;
    std::unordered_map<std::string, int> m_counters;
    std::unordered_map<std::string, int> m_suffixes;
};

}  // namespace

Symbol Symbol::fromGraph(const Graph& graph, const Rules& rules) {
    const auto frame = std::make_shared<SymbolFrame>();
    frame->empty.name = graph.name;
    frame->empty.dialect = graph.dialect;
    frame->empty.version = graph.version;
    frame->empty.blocks = graph.blocks;
    frame->empty.record = graph.record;

    SymbolReader reader(graph, rules, frame);
    Symbol result;
    result.m_frame = frame;
    result.m_members = std::move(reader.members);
    for (const ValueId output : graph.outputs)
        if (const Entry entry = reader.entry(output); entry.node) result.m_outputs.push_back(entry);
    return result;
}

Graph Symbol::toGraph() const {
    const std::vector<SymbolNodePtr> nodes = reachable(true);
    SymbolWriter writer(nodes, m_frame.get());
    for (const Entry& entry : m_outputs) writer.graph.outputs.push_back(writer.valueOf(entry));
    return std::move(writer.graph);
}

}  // namespace graphstep
