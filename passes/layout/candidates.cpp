#include "passes/layout/candidates.h"

#include "core/ir/error.h"
#include "core/ops/shape/reshape.h"
#include "passes/layout/flatten_into_weights.h"
#include "passes/layout/relayout.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

std::map<ValueId, Layout> layoutsByValue(const Graph& graph, const std::vector<ValueId>& values,
                                         const std::map<std::string, Layout>& byName, std::string_view kind) {
    std::vector<std::string> offered;
    for (const ValueId id : values) offered.push_back(graph.value(id).name);
    std::map<ValueId, Layout> result;
    for (const auto& [name, layout] : byName) {
        const auto found = std::ranges::find(offered, name);
        if (found == offered.end())
            throw Error("the model has no {} '{}'; it has {}", kind, name, fmt::join(offered, ", "));
        if (layout.defined()) result[values[found - offered.begin()]] = layout;
    }
    return result;
}

void requireReachable(const Revision& inferred, ValueId value, const Layout& written, const Layout& layout,
                      bool isOutput) {
    const std::string& name = inferred.value(value).name;
    const Fact& fact = inferred.fact(value);
    if (!written.defined() && fact.rank().value_or(layout.rank()) != layout.rank())
        throw Error("'{}' is {}, so it cannot have the layout {}", name, fact.displayShape(), layout.text());
    if (!written.defined())
        throw Error("no operator defines the layout of '{}', so it cannot be changed to {}", name, layout.text());
    if (!written.convertibleTo(layout))
        throw Error("'{}' is written as {}, which does not convert to {}", name, written.text(), layout.text());
    try {
        if (fact.shape) LayoutChange{written, layout}.apply(*fact.shape);
        // An input that comes in blocks has whole ones.
        if (isOutput) requireBlocksDivide(fact, {written, layout});
    } catch (const Error& error) {
        throw Error("'{}' cannot be {}: {}", name, layout.text(), error.what());
    }
}

/// A node may call a tensor's axes by other letters than its producer does, as after a swap of H and W. This is the
/// layout that the node's change leads to, in the tensor's own letters.
std::optional<Layout> inLettersOf(const Layout& tensor, const LayoutChange& change) {
    if (!change.changes()) return tensor;
    if (tensor == change.from) return change.to;
    if (tensor.rank() != change.from.rank() || tensor.blocked() || !change.from.convertibleTo(change.to))
        return std::nullopt;
    return change.to.renamed(change.from.primals(), tensor.primals());
}

}  // namespace

LayoutChoices::LayoutChoices(const Revision& inferred, const Graph& graph, const Topology& topology,
                             const LayoutOptions& options)
    : m_inferred(inferred), m_graph(graph), m_topology(topology), m_options(options),
      m_inputs(layoutsByValue(graph, graph.inputs, options.inputs, "input")),
      m_outputs(layoutsByValue(graph, graph.outputs, options.outputs, "output")),
      m_written(writtenLayouts(inferred, graph, topology, m_inputs)), m_defaults(inferred, graph, topology),
      m_conflicted(graph.nodeCount()) {
    // The classic planner reports a tensor that does not fit as a conflict.
    for (const auto* layouts : {&m_inputs, &m_outputs})
        for (const auto& [value, layout] : *layouts)
            if (options.planner != Planner::Classic)
                requireReachable(inferred, value, m_written.values[value.index()], layout, layouts == &m_outputs);
    for (const Problem& problem : inferred.history().inference().problems())
        if (problem.kind == Problem::Kind::Conflict && problem.node) m_conflicted[problem.node.index()] = true;
    chooseStyles();
}

void LayoutChoices::chooseStyles() {
    m_asked = m_options.to;
    for (const auto* layouts : {&m_inputs, &m_outputs})
        for (const auto& [value, layout] : *layouts)
            if (!m_asked.defined() && layout != m_written.values[value.index()]) m_asked = layout;
    for (const auto& pin : m_options.pins)
        if (!m_asked.defined()) m_asked = pin.second;
    if (!m_asked.defined()) m_asked = Layout::channelsLast(4);
    m_other = m_asked == Layout::channelsFirst(m_asked.rank()) ? Layout::channelsLast(4) : Layout::channelsFirst(4);
}

Layout LayoutChoices::supplied(ValueId value) const {
    return m_inputs.contains(value) ? m_inputs.at(value) : m_written.values[value.index()];
}

Layout LayoutChoices::wanted(ValueId output) const {
    return m_outputs.contains(output) ? m_outputs.at(output) : m_written.values[output.index()];
}

const Layout* LayoutChoices::pinOf(const Node& node) const {
    if (m_options.pins.empty()) return nullptr;
    const bool byOutput = node.name.empty() && !node.outputs.empty() && node.outputs[0];
    auto pin = m_options.pins.find(byOutput ? m_graph.value(node.outputs[0]).name : node.name);
    if (pin == m_options.pins.end()) pin = m_options.pins.find(node.source->type);
    return pin == m_options.pins.end() || !pin->second.defined() ? nullptr : &pin->second;
}

NodePlan LayoutChoices::asWritten(NodeId id, std::string reason) const {
    const auto writtenOf = [&](ValueId value) { return value ? m_written.values[value.index()] : Layout(); };
    NodePlan plan{.node = id, .reason = std::move(reason)};
    for (const ValueId input : m_graph.node(id).inputs) plan.inputs.push_back({writtenOf(input), writtenOf(input)});
    for (const ValueId output : m_graph.node(id).outputs) plan.outputs.push_back(writtenOf(output));
    return plan;
}

/// Whether running in the layout would rest on sizes that hold only for the inputs' defaults.
bool LayoutChoices::needsFixedSizes(const Node& node, const Layout& layout) const {
    const Operator* op = node.meaning.op.get();
    if (!layout.blocked() && !(op && (op->as<Reshape>() || op->as<Flatten>()))) return false;
    return std::ranges::any_of(node.outputs, [&](ValueId output) { return output && m_defaults.sizesMayVary(output); });
}

std::optional<NodePlan> LayoutChoices::planIn(NodeId id, const Layout& layout, bool mayWrap,
                                              std::string& refusal) const {
    const Node& node = m_graph.node(id);
    refusal = "has a conflict, which must be fixed first";
    if (m_conflicted[id.index()]) return std::nullopt;
    refusal = "takes a parameter from an input that the caller may feed";
    if (m_defaults.givesParameterTo(node)) return std::nullopt;
    refusal = "has sizes that change if the caller feeds an input that has a default";
    if (needsFixedSizes(node, layout)) return std::nullopt;
    Relayout moved =
        relayout(m_inferred, m_graph, node, {m_written.nodes[id.index()], layout}, mayWrap, m_options.rules.get());
    refusal = moved.reason;
    if (!moved) return planByReorderedWeights(id, layout);

    refusal = "reads a tensor whose layout means something else to its other readers";
    NodePlan plan = asWritten(id, std::move(moved.reason));
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
        if (!node.inputs[index]) continue;
        const auto requested = inLettersOf(plan.inputs[index].previous, moved.inputs[index]);
        if (!requested) return std::nullopt;
        plan.inputs[index].layout = *requested;
    }
    plan.outputChanges.resize(node.outputs.size());
    for (std::size_t index = 0; index < node.outputs.size(); ++index) {
        if (!node.outputs[index]) continue;
        const auto produced = inLettersOf(plan.outputs[index], moved.outputs[index]);
        if (!produced) return std::nullopt;
        plan.outputChanges[index] = {plan.outputs[index], *produced};
        plan.outputs[index] = *produced;
    }
    plan.respelled = std::move(moved.respelled);
    return plan;
}

std::optional<NodePlan> LayoutChoices::planByReorderedWeights(NodeId id, const Layout& layout) const {
    const Node& node = m_graph.node(id);
    const LayoutChange change{m_written.nodes[id.index()], layout};
    auto weights = weightsForFlattening(m_inferred, m_graph, m_topology, node, change);
    if (!weights || m_written.values[node.inputs[node.meaning.dataInputs[0]].index()] != change.from)
        return std::nullopt;
    NodePlan plan = asWritten(id, fmt::format("feeds only {}, whose weights can be put in the same order",
                                              m_inferred.link(weights->layer).text));
    plan.inputs[node.meaning.dataInputs[0]].layout = layout;
    plan.readerWeights = std::move(weights);
    return plan;
}

NodePlan LayoutChoices::forced(NodeId id, const Layout& style, std::string_view how) const {
    const Layout& written = m_written.nodes[id.index()];
    const Layout layout = inStyleOf(written, style);
    const std::string asked = fmt::format("{} {}", how, layout.text());
    if (layout.defined() && layout == written) return asWritten(id, asked);
    std::string refusal =
        written.defined() ? fmt::format("works on {}", written.text()) : "has no layout that any operator defines";
    if (auto plan = layout.defined() ? planIn(id, layout, true, refusal) : std::nullopt) {
        plan->reason = asked;
        return std::move(*plan);
    }
    NodePlan plan = asWritten(id, refusal + ", so it keeps the layout it was written for");
    plan.problem = fmt::format("it cannot run in {}: it {}", style.text(), refusal);
    return plan;
}

Candidates LayoutChoices::candidates(NodeId id) const {
    const Node& node = m_graph.node(id);
    if (const Layout* pin = pinOf(node)) return {{forced(id, *pin, "is pinned to")}};
    const Layout& written = m_written.nodes[id.index()];
    if (!written.defined()) {
        const bool known = node.meaning.op != nullptr;
        return {{asWritten(id, known ? "has no rule for other layouts, so it keeps the one it was written for"
                                     : "is not understood, so it keeps the layout it was written for")}};
    }
    if (definedLayout(m_inferred, node).defined())
        return {{m_options.to.defined() ? forced(id, m_options.to, "is asked to run in")
                                        : asWritten(id, fmt::format("is written for {}", written.text()))}};

    const bool writtenAsAsked = inStyleOf(written, m_asked) == written;
    const Layout layout = inStyleOf(written, writtenAsAsked ? m_other : m_asked);
    if (!layout.defined() || layout == written) return {{asWritten(id, "has no other layout to choose from")}};
    std::string refusal;
    auto moved = planIn(id, layout, m_options.to.defined(), refusal);
    if (!moved) return {{asWritten(id, refusal + ", so it keeps the layout it was written for")}};

    NodePlan stays =
        asWritten(id, fmt::format("could run in {} too, but that would not move fewer bytes", layout.text()));
    moved->reason += fmt::format(", so it takes {}, which moves the fewest bytes", layout.text());
    if (writtenAsAsked) return {{std::move(*moved), std::move(stays)}, 1};
    return {{std::move(stays), std::move(*moved)}, 0};
}

}  // namespace graphstep
