#include "passes/layout/written_layouts.h"

#include "core/ir/error.h"
#include "core/ops/layout_question.h"
#include "core/ops/shape/transpose.h"

#include "core/ir/dialect.h"
#include <deque>

namespace graphstep {
namespace {

class LayoutSpread {
public:
    LayoutSpread(const Revision& inferred, const Graph& graph, const Topology& topology)
        : m_inferred(inferred), m_graph(graph), m_topology(topology), m_constant(constantValues(graph, topology)),
          m_layouts{std::vector<Layout>(graph.valueCount()), std::vector<Layout>(graph.nodeCount())} {}

    void fromOperators() {
        // Outputs go first, so that where two operators disagree about a tensor, its producer names it.
        std::vector<std::pair<NodeId, LayoutAnswer>> seeds;
        for (const NodeId id : m_topology.order()) {
            const Node& node = m_graph.node(id);
            const Layout layout = definedLayout(m_inferred, node);
            if (!layout.defined()) continue;
            m_layouts.nodes[id.index()] = layout;
            LayoutAnswer answer = askAsWritten(node, layout);
            if (!answer) answer.inputs = answer.outputs = {{layout, layout}};
            labelOutputs(node, answer);
            seeds.emplace_back(id, std::move(answer));
        }
        for (const auto& [id, answer] : seeds) labelInputs(m_graph.node(id), answer);
        spread();
    }

    void fromValue(ValueId value, const Layout& layout) {
        label(value, layout);
        spread();
    }

    void fromConvention(const std::map<ValueId, Layout>& supplied) {
        for (const auto& [id, layout] : supplied)
            if (!m_layouts.values[id.index()].defined()) m_layouts.assumed.push_back(id);
        for (const ValueId id : m_layouts.assumed) fromValue(id, conventionFor(id, supplied.at(id)));
        std::erase_if(m_layouts.assumed, [&](ValueId id) { return !m_layouts.values[id.index()].defined(); });
    }

    WrittenLayouts take() { return std::move(m_layouts); }

private:
    /// The axes of `supplied` in the order that is usual for the format.
    Layout conventionFor(ValueId input, const Layout& supplied) const {
        const bool channelsLast = traitsOf(m_graph.dialect).usuallyChannelsLast;
        const Layout order = channelsLast ? Layout::channelsLast(5) : Layout::channelsFirst(5);
        const Layout usual = order.only(supplied.primals());
        if (!usual.convertibleTo(supplied) && !m_layouts.values[input.index()].defined())
            throw Error("no operator defines the layout of '{}', and the format has no usual order for the axes of {}",
                        m_graph.value(input).name, supplied.text());
        return usual;
    }

    LayoutAnswer askAsWritten(const Node& node, const Layout& layout) const {
        return ask(*node.meaning.op, LayoutQuestion(PortFacts(m_inferred, node), {layout, layout}));
    }

    void label(ValueId value, const Layout& layout) {
        if (!value || !layout.defined() || m_layouts.values[value.index()].defined()) return;
        if (m_inferred.fact(value).sequence || m_inferred.fact(value).rank().value_or(layout.rank()) != layout.rank())
            return;
        m_layouts.values[value.index()] = layout;
        // A constant takes whatever layout its reader has, and says nothing about its other readers.
        if (!m_constant[value.index()]) m_pending.push_back(value);
    }

    void labelInputs(const Node& node, const LayoutAnswer& answer) {
        const std::vector<int>& positions = node.meaning.dataInputs;
        for (std::size_t index = 0; index < std::min(positions.size(), answer.inputs.size()); ++index)
            if (positions[index] >= 0) label(node.inputs[positions[index]], answer.inputs[index].from);
    }

    void labelOutputs(const Node& node, const LayoutAnswer& answer) {
        for (std::size_t index = 0; index < std::min(node.outputs.size(), answer.outputs.size()); ++index)
            label(node.outputs[index], answer.outputs[index].from);
    }

    void spread() {
        for (; !m_pending.empty(); m_pending.pop_front()) {
            const ValueId value = m_pending.front();
            for (const Use& use : m_topology.uses(value)) through(use.node, value, use.input);
            if (const NodeId producer = m_graph.value(value).producer) through(producer, value, -1);
        }
    }

    /// Carries the layout of the value at an input's position (-1 for an output) to the node's other ports.
    void through(NodeId id, ValueId value, int position) {
        const Node& node = m_graph.node(id);
        if (!node.meaning.op || m_layouts.nodes[id.index()].defined()) return;
        const Layout known = m_layouts.values[value.index()];
        const std::vector<int>& data = node.meaning.dataInputs;
        const auto port = position < 0 ? std::ranges::find(node.outputs, value) - node.outputs.begin()
                                       : std::ranges::find(data, position) - data.begin();
        if (data.empty() || (position >= 0 && port == data.size())) return;
        const auto rankAt = [&](int at) { return at < 0 ? 0 : m_inferred.fact(node.inputs[at]).rank().value_or(0); };
        const bool first = position >= 0 && port == 0;
        if (!first && std::ranges::any_of(data, [&](int at) { return rankAt(at) > known.rank(); })) return;
        if (position < 0 && std::ranges::none_of(data, [&](int at) { return rankAt(at) == known.rank(); })) return;

        const Layout layout = position < 0 ? beforeTranspose(node, known) : known;
        const LayoutAnswer answer = askAsWritten(node, layout);
        if (!answer || (position < 0 ? answer.outputs : answer.inputs)[port].from != known) return;
        m_layouts.nodes[id.index()] = layout;
        labelInputs(node, answer);
        labelOutputs(node, answer);
    }

    static Layout beforeTranspose(const Node& node, const Layout& result) {
        const auto* transpose = node.meaning.op->as<Transpose>();
        try {
            return transpose ? result.permuted(transpose->permutation(result.rank()).inverse()) : result;
        } catch (const Error&) {
            return result;  // A broken order, which InferShape has reported.
        }
    }

    const Revision& m_inferred;
    const Graph& m_graph;
    const Topology& m_topology;
    std::vector<bool> m_constant;
    WrittenLayouts m_layouts;
    std::deque<ValueId> m_pending;
};

}  // namespace

Layout definedLayout(const Revision& inferred, const Node& node) {
    if (!node.meaning.op) return {};
    try {
        return node.meaning.op->writtenLayout(PortFacts(inferred, node));
    } catch (const Error&) {
        return {};  // Its parameters do not fit its inputs, which InferShape has reported.
    }
}

WrittenLayouts writtenLayouts(const Revision& inferred, const Graph& graph, const Topology& topology,
                              const std::map<ValueId, Layout>& supplied) {
    LayoutSpread spread(inferred, graph, topology);
    spread.fromOperators();
    for (const ValueId id : graph.values()) spread.fromValue(id, graph.value(id).storedLayout);
    spread.fromConvention(supplied);
    return spread.take();
}

}  // namespace graphstep
