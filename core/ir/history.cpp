#include "core/ir/history.h"

#include <algorithm>
#include <fmt/format.h>

namespace graphstep {
namespace {

bool factTells(const Fact& fact, const Place& place) {
    switch (place.aspect) {
    case Place::Aspect::Type: return fact.dtype != DType::Unknown;
    case Place::Aspect::Rank: return fact.shape.has_value();
    case Place::Aspect::Dim:
        return fact.shape && place.index < fact.shape->size() && (*fact.shape)[place.index].known();
    case Place::Aspect::Element:
        return fact.exact() || (fact.contents && place.index < fact.contents->symbolic.size() &&
                                fact.contents->symbolic[place.index].known());
    case Place::Aspect::Contents: return fact.contents || fact.sequence;
    }
    return false;
}

template <class IdType>
void appendUnlessLast(std::vector<IdType>& ids, IdType id) {
    if (ids.empty() || ids.back() != id) ids.push_back(id);
}

template <class T>
void appendVersions(Slot<T>& slot, const Slot<T>& later, std::size_t offset) {
    for (const auto& version : later.versions()) slot.set(StepId(offset + version.since.index()), version.value);
}

template <class T>
void appendVersions(std::vector<Slot<T>>& slots, const std::vector<Slot<T>>& later, std::size_t offset) {
    slots.resize(later.size());
    for (std::size_t index = 0; index < later.size(); ++index) appendVersions(slots[index], later[index], offset);
}

bool isIdle(const History& history) {
    return history.lastStep() == StepId(0) &&
           std::ranges::all_of(history.subgraphs(), [](const auto& inner) { return isIdle(*inner.second); });
}

using GraphVisitor = std::function<void(const Revision&, const SubgraphPath&, const std::string&)>;

void visitGraphs(const Revision& at, const SubgraphPath& path, const std::string& prefix, const GraphVisitor& visit) {
    visit(at, path, prefix);
    for (const auto& [site, history] : at.history().subgraphs())
        if (at.has(site.owner))
            visitGraphs(at.subgraph(site), extended(path, site), prefix + subgraphPrefix(at, site), visit);
}

}  // namespace

History::History(GraphPtr graph)
    : m_base(std::move(graph)), m_original(m_base), m_nodes(m_base->nodeCount()), m_values(m_base->valueCount()),
      m_facts(m_base->valueCount()), m_layouts(m_base->valueCount()), m_firstVisits(m_base->nodeCount()) {
    m_steps.reserve(m_base->nodeCount());
}

History::History(const Revision& start) : History(start.graph()) {
    m_original = start.history().m_original;
    m_inference = start.history().m_inference ? start.history().m_inference : start.sharedHistory();
    for (const ValueId id : m_base->values()) {
        setFact(id, start.fact(id));
        if (start.layout(id).defined()) setLayout(id, start.layout(id));
    }
}

HistoryPtr History::joined(std::span<const HistoryPtr> passes) {
    if (passes.size() == 1) return passes.front();
    if (isIdle(*passes.front())) return joined(passes.subspan(1));
    if (isIdle(*passes.back())) return joined(passes.first(passes.size() - 1));
    auto all = std::make_shared<History>(passes.front()->m_base);
    all->m_original = passes.front()->m_original;
    all->m_inference = passes.front()->m_inference;
    for (const HistoryPtr& pass : passes) all->append(*pass);
    for (const auto& [site, first] : passes.front()->m_subgraphs) {
        std::vector<HistoryPtr> inside;
        for (const HistoryPtr& pass : passes)
            if (pass->m_subgraphs.contains(site)) inside.push_back(pass->m_subgraphs.at(site));
        all->setSubgraph(site, joined(inside));
    }
    return all;
}

void History::append(const History& next) {
    const std::size_t offset = m_steps.size();
    appendVersions(m_nodes, next.m_nodes, offset);
    appendVersions(m_values, next.m_values, offset);
    appendVersions(m_facts, next.m_facts, offset);
    appendVersions(m_layouts, next.m_layouts, offset);
    appendVersions(m_outputs, next.m_outputs, offset);
    appendVersions(m_dialect, next.m_dialect, offset);
    m_firstVisits.resize(m_nodes.size());
    for (std::size_t index = 0; index < m_nodes.size(); ++index)
        if (!m_firstVisits[index] && next.m_firstVisits[index])
            m_firstVisits[index] = StepId(offset + next.m_firstVisits[index].index());
    for (const Step& step : next.m_steps) m_steps.push_back({step.kind, step.node});
}

void History::beginStep(Step step) {
    const NodeId node = step.node;
    m_steps.push_back(std::move(step));
    if (node && !m_firstVisits[node.index()]) m_firstVisits[node.index()] = lastStep();
}

NodeId History::addNode(Node node) {
    const NodeId id(m_nodes.size());
    m_nodes.emplace_back();
    m_firstVisits.push_back(lastStep());
    setNode(id, std::move(node));
    return id;
}

ValueId History::addValue(Value value) {
    const ValueId id(m_values.size());
    m_values.emplace_back();
    m_facts.emplace_back();
    m_layouts.emplace_back();
    setValue(id, std::move(value));
    return id;
}

void History::setNode(NodeId id, Node node) {
    m_nodes[id.index()].set(lastStep(), std::move(node));
    touch(id);
}

void History::setValue(ValueId id, Value value) {
    m_values[id.index()].set(lastStep(), std::move(value));
    touch(id);
}

void History::setFact(ValueId id, Fact fact) {
    m_facts[id.index()].set(lastStep(), std::move(fact));
    touch(id);
}

void History::setLayout(ValueId id, Layout layout) {
    m_layouts[id.index()].set(lastStep(), std::move(layout));
    touch(id);
}

void History::setOutputs(std::vector<ValueId> outputs) {
    m_outputs.set(lastStep(), std::move(outputs));
}

void History::addProblem(Problem problem) {
    if (!problem.step) problem.step = lastStep();
    m_problems.push_back(std::move(problem));
}

void History::addAssumption(Assumption assumption) {
    assumption.step = lastStep();
    m_assumptions.push_back(std::move(assumption));
}

void History::touch(NodeId id) {
    if (!m_steps.empty()) appendUnlessLast(m_steps.back().touchedNodes, id);
}

void History::touch(ValueId id) {
    if (!m_steps.empty()) appendUnlessLast(m_steps.back().touchedValues, id);
}

StepId History::learnedAt(const Place& place) const {
    if (!place.value || place.value.index() >= m_facts.size()) return {};
    for (const auto& version : m_facts[place.value.index()].versions())
        if (factTells(version.value, place)) return version.since;
    return {};
}

bool History::hasConflict() const {
    return std::ranges::find(m_problems, Problem::Kind::Conflict, &Problem::kind) != m_problems.end();
}

bool Revision::has(NodeId id) const {
    if (!id || id.index() >= m_history->nodeCount()) return false;
    const bool added = id.index() < m_history->m_base->nodeCount() || m_history->m_nodes[id.index()].at(m_step);
    return added && !node(id).removed;
}

bool Revision::has(ValueId id) const {
    if (!id || id.index() >= m_history->valueCount()) return false;
    const bool added = id.index() < m_history->m_base->valueCount() || m_history->m_values[id.index()].at(m_step);
    return added && !value(id).removed;
}

const Node& Revision::node(NodeId id) const {
    const Slot<Node>& slot = m_history->m_nodes[id.index()];
    if (const Node* edited = slot.at(m_step)) return *edited;
    const Graph& base = *m_history->m_base;
    return id.index() < base.nodeCount() ? base.node(id) : slot.versions().front().value;
}

const Value& Revision::value(ValueId id) const {
    const Slot<Value>& slot = m_history->m_values[id.index()];
    if (const Value* edited = slot.at(m_step)) return *edited;
    const Graph& base = *m_history->m_base;
    return id.index() < base.valueCount() ? base.value(id) : slot.versions().front().value;
}

const Fact& Revision::fact(ValueId id) const {
    static const Fact unknown;
    const Fact* fact = id ? m_history->m_facts[id.index()].at(m_step) : nullptr;
    return fact ? *fact : unknown;
}

const Layout& Revision::layout(ValueId id) const {
    static const Layout undefined;
    const Layout* layout = id ? m_history->m_layouts[id.index()].at(m_step) : nullptr;
    return layout ? *layout : undefined;
}

const std::vector<ValueId>& Revision::outputs() const {
    const auto* edited = m_history->m_outputs.at(m_step);
    return edited ? *edited : m_history->m_base->outputs;
}

bool Revision::reached(NodeId id) const {
    const StepId visit = m_history->firstVisit(id);
    return !visit || visit <= m_step;
}

Revision Revision::subgraph(SubgraphSite site) const {
    const auto found = m_history->m_subgraphs.find(site);
    if (found == m_history->m_subgraphs.end()) return {};
    const StepId visit = m_history->firstVisit(site.owner);
    const bool isDone = m_step != StepId(0) && m_step >= (visit ? visit : m_history->lastStep());
    return {found->second, isDone ? StepId() : StepId(0)};
}

Revision Revision::subgraph(const SubgraphPath& path) const {
    Revision inner = *this;
    for (const SubgraphSite site : path)
        if (inner) inner = inner.subgraph(site);
    return inner;
}

bool Revision::hasOwnEdits() const {
    const auto edited = [&](const auto& slot) { return slot.at(m_step) != nullptr; };
    return std::ranges::any_of(m_history->m_nodes, edited) || std::ranges::any_of(m_history->m_values, edited) ||
           edited(m_history->m_outputs) || edited(m_history->m_dialect);
}

bool Revision::isEdited() const {
    return m_history->m_base != m_history->m_original || hasOwnEdits() ||
           std::ranges::any_of(m_history->m_subgraphs,
                               [&](const auto& inner) { return subgraph(inner.first).isEdited(); });
}

GraphPtr Revision::graph() const {
    const History& history = *m_history;
    if (!hasOwnEdits()) return history.m_base;

    auto graph = std::make_shared<Graph>(*history.m_base);
    graph->outputs = outputs();
    if (const auto* dialect = history.m_dialect.at(m_step)) std::tie(graph->dialect, graph->version) = *dialect;
    for (std::size_t index = 0; index < history.valueCount(); ++index) {
        const Value* value = history.m_values[index].at(m_step);
        if (value && index < graph->valueCount())
            graph->value(ValueId(index)) = *value;
        else if (value)
            graph->addValue(*value);
    }
    for (std::size_t index = 0; index < history.nodeCount(); ++index) {
        const Node* node = history.m_nodes[index].at(m_step);
        if (node && index < graph->nodeCount())
            graph->node(NodeId(index)) = *node;
        else if (node)
            graph->addNode(*node);
    }
    return graph;
}

StepText Revision::describe() const {
    return step() == StepId(0) ? StepText() : m_history->step(step()).explanation->describe(at(step()));
}

Sentence::Part Revision::link(NodeId id) const {
    const Node& named = node(id);
    const bool byOutput = named.name.empty() && !named.outputs.empty() && named.outputs.front();
    return {.text = byOutput ? value(named.outputs.front()).name : named.label(), .node = id};
}

Sentence::Part Revision::link(ValueId id) const {
    return {.text = value(id).name, .value = id};
}

std::string subgraphPrefix(const Revision& outer, SubgraphSite site) {
    const Graph& original = *outer.history().original();
    if (site.owner.index() < original.nodeCount()) return subgraphPrefix(original, site);
    return fmt::format("{}/{}/", outer.link(site.owner).text, subgraphName(outer.node(site.owner), site.index));
}

std::string subgraphPrefix(const Revision& main, const SubgraphPath& path) {
    std::string prefix;
    Revision graph = main;
    for (const SubgraphSite site : path) {
        prefix += subgraphPrefix(graph, site);
        graph = graph.subgraph(site);
    }
    return prefix;
}

void forEachGraph(const Revision& main, const GraphVisitor& visit) {
    visitGraphs(main, {}, {}, visit);
}

}  // namespace graphstep
