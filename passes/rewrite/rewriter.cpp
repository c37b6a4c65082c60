#include "passes/rewrite/rewriter.h"

#include "core/ir/dialect.h"
#include "core/ir/error.h"
#include "core/ir/input_default.h"
#include "core/ops/generate/constant.h"
#include "core/ops/inference.h"
#include "core/ops/port_facts.h"
#include "core/ops/shape/identity.h"

namespace graphstep {
namespace {

constexpr std::size_t mostOutputsRecorded = 100'000'000;

HistoryPtr rewriteFrom(const Revision& start, const std::string& prefix, const GraphRewrite& rewrite) {
    const std::shared_ptr<History> history = rewrite(start, prefix);
    const Revision end(history);
    for (const auto& [site, inner] : start.history().subgraphs())
        if (end.has(site.owner))
            history->setSubgraph(site, rewriteFrom(start.subgraph(site), prefix + subgraphPrefix(end, site), rewrite));
    return history;
}

}  // namespace

Rewriter::Rewriter(const Revision& start)
    : m_history(std::make_shared<History>(start)), m_now(m_history), m_operators{base().dialect, base().version},
      m_topology(base()) {
    for (const NodeId id : m_topology.order())
        m_awaited.insert(base().node(id).controlInputs.begin(), base().node(id).controlInputs.end());
}

const Fact& Rewriter::fact(ValueId value) const {
    return value && value.index() < m_trusted.size() ? m_trusted[value.index()] : m_now.fact(value);
}

void Rewriter::relyOn(std::vector<Fact> facts) {
    facts.resize(m_history->valueCount());
    m_trusted.assign(std::make_move_iterator(facts.begin()), std::make_move_iterator(facts.end()));
}

PortFacts Rewriter::ports(const Node& node) const {
    const auto factsOf = [&](const std::vector<ValueId>& values) {
        std::vector<std::optional<Fact>> facts(values.size());
        for (std::size_t port = 0; port < values.size(); ++port)
            if (values[port]) facts[port] = fact(values[port]);
        return facts;
    };
    return {factsOf(node.inputs), node.meaning.dataInputs, factsOf(node.outputs)};
}

std::vector<Use> Rewriter::uses(ValueId value) const {
    std::vector<Use> found;
    if (value.index() < base().valueCount()) std::ranges::copy(m_topology.uses(value), std::back_inserter(found));
    if (const auto added = m_newUses.find(value); added != m_newUses.end()) {
        std::ranges::copy(added->second, std::back_inserter(found));
        std::ranges::sort(found, {}, [](const Use& use) { return std::pair(use.node, use.input); });
        found.erase(std::ranges::unique(found).begin(), found.end());
    }
    std::erase_if(found, [&](const Use& use) {
        const Node& reader = m_now.node(use.node);
        return reader.removed || use.input >= std::ssize(reader.inputs) || reader.inputs[use.input] != value;
    });
    return found;
}

bool Rewriter::isOutput(ValueId value) const {
    return std::ranges::count(m_now.outputs(), value) > 0;
}

void Rewriter::dropControlInputs() {
    for (std::size_t index = 0; index < m_history->nodeCount(); ++index) {
        if (!m_now.has(NodeId(index)) || m_now.node(NodeId(index)).controlInputs.empty()) continue;
        Node node = m_now.node(NodeId(index));
        node.controlInputs.clear();
        m_history->setNode(NodeId(index), std::move(node));
    }
    m_awaited.clear();
}

bool Rewriter::needsCopyAsOutput(ValueId id) const {
    const Value& value = m_now.value(id);
    if (value.kind != Value::Kind::Computed || !value.producer || isOutput(id)) return true;
    return traitsOf(m_operators.dialect).namesTensorsAfterNodes && m_now.node(value.producer).outputs.size() > 1;
}

bool Rewriter::canCopy(const Value& value) const {
    return (value.weight && spell(m_operators, makeOperator(Constant{value.weight}), {})) ||
           spell(m_operators, makeOperator(Identity{}), {ValueId(0)});
}

std::string Rewriter::movedName(const std::string& name) {
    if (m_ownNames.empty()) {
        for (const ValueId id : base().values()) m_ownNames.insert(base().value(id).name);
        for (const NodeId id : base().nodes()) m_ownNames.insert(base().node(id).name);
    }
    return name.empty() || m_ownNames.insert(name).second ? name : freshName(name);
}

void Rewriter::noteUses(NodeId id, const Node& node, const Node* before) {
    for (int position = 0; position < std::ssize(node.inputs); ++position) {
        const ValueId input = node.inputs[position];
        const bool isKnown = before && position < std::ssize(before->inputs) && before->inputs[position] == input;
        if (input && !isKnown) m_newUses[input].push_back({id, position});
    }
}

ValueId Rewriter::addValue(Value value, Fact trusted, Fact shown, const Layout& layout) {
    const ValueId id = m_history->addValue(std::move(value));
    if (!m_trusted.empty()) m_trusted.push_back(std::move(trusted));
    m_history->setFact(id, std::move(shown));
    if (layout.defined()) m_history->setLayout(id, layout);
    return id;
}

NodeId Rewriter::addNode(Node node) {
    noteUses(NodeId(m_history->nodeCount()), node, nullptr);
    m_awaited.insert(node.controlInputs.begin(), node.controlInputs.end());
    bindIfQuantized(node);
    return m_history->addNode(std::move(node));
}

ValueId Rewriter::addConstant(const std::string& name, const WeightPtr& weight) {
    const Fact fact = factOfWeight(*weight);
    return addValue({.name = freshName(name), .kind = Value::Kind::Weight, .weight = weight}, fact, fact);
}

void Rewriter::addConstants(Respelled& spelled) {
    Node& node = spelled.node;
    for (const auto& [position, tensor] : spelled.constants)
        node.inputs[position] =
            addConstant(fmt::format("{}_{}", node.label(), node.inputName(position)), Weight::holding(tensor));
}

ValueId Rewriter::addNode(Respelled spelled, Value output, const Fact& fact, const Layout& layout) {
    addConstants(spelled);
    output.producer = NodeId(m_history->nodeCount());
    const ValueId result = addValue(std::move(output), fact, fact, layout);
    spelled.node.outputs = {result};
    addNode(std::move(spelled.node));
    return result;
}

void Rewriter::setNode(NodeId id, Node node) {
    noteUses(id, node, &m_now.node(id));
    if (node.outputs != m_now.node(id).outputs) bindIfQuantized(node);
    m_history->setNode(id, std::move(node));
}

void Rewriter::setNode(NodeId id, Respelled spelled) {
    addConstants(spelled);
    setNode(id, std::move(spelled.node));
}

void Rewriter::bindAgain(Node& node) const {
    std::vector<WeightPtr> constants;
    PortValues values;
    for (const ValueId input : node.inputs) {
        values.inputs.push_back(input ? &m_now.value(input) : nullptr);
        constants.push_back(input ? m_now.value(input).weight : nullptr);
    }
    for (const ValueId output : node.outputs) values.outputs.push_back(output ? &m_now.value(output) : nullptr);
    Meaning meaning = meaningOf(node, std::move(constants), std::move(values));
    // The user's own rules are not at hand here, and they read no constants.
    if (meaning.status != Meaning::Status::Unknown) node.meaning = std::move(meaning);
}

/// A format may keep a part of the meaning with the tensors.
void Rewriter::bindIfQuantized(Node& node) const {
    const auto isQuantized = [&](ValueId id) { return id && m_now.value(id).quantization; };
    if (!node.transform &&
        (std::ranges::any_of(node.inputs, isQuantized) || std::ranges::any_of(node.outputs, isQuantized)))
        bindAgain(node);
}

void Rewriter::setInput(Use use, ValueId value) {
    Node reader = m_now.node(use.node);
    const ValueId old = std::exchange(reader.inputs[use.input], value);
    if (!reader.transform && (!value || m_now.value(old).weight || m_now.value(value).weight)) bindAgain(reader);
    setNode(use.node, std::move(reader));
}

void Rewriter::replaceUses(ValueId old, ValueId by, std::span<const Use> readers) {
    for (const Use& use : readers) setInput(use, by);
    for (std::size_t index = 0; index < m_now.outputs().size(); ++index)
        if (m_now.outputs()[index] == old) setOutput(index, by);
}

void Rewriter::requireRoomForOutputs(std::size_t moreChanges) const {
    const std::size_t changes = m_outputsChanged + moreChanges;
    if (changes * m_now.outputs().size() > mostOutputsRecorded)
        throw Error("{} or more of the graph's {} outputs change; the limit for their product is {}", changes,
                    m_now.outputs().size(), mostOutputsRecorded);
}

ValueId Rewriter::copyOf(ValueId value, const std::string& name) {
    const Value copied = m_now.value(value);
    const WeightPtr weight = isInputDefault(copied) ? nullptr : copied.weight;
    Spelled identity = weight ? spell(m_operators, makeOperator(Constant{weight}), {}) : Spelled();
    const bool isConstant = identity.has_value();
    if (!isConstant) identity = spell(m_operators, makeOperator(Identity{}), {value});
    if (!identity) throw Error("the output '{}' would need a copy, which this format cannot express", name);
    const Layout layout = m_now.layout(value);
    identity->node.name = freshName(name + "_copy");
    if (copied.producer) identity->node.scope = m_now.node(copied.producer).scope;
    Value output{.name = identity->node.name,
                 .weight = isConstant ? weight : nullptr,
                 .quantization = copied.quantization,
                 .origin = copied.origin ? copied.origin : value,
                 .change = {copied.change.from.defined() ? copied.change.from : layout, layout}};
    return addNode(std::move(*identity), std::move(output), Fact(fact(value)), layout);
}

void Rewriter::setOutput(std::size_t index, ValueId value) {
    requireRoomForOutputs(1);
    ++m_outputsChanged;
    std::vector<ValueId> outputs = m_now.outputs();
    const ValueId old = outputs[index];
    const std::string name = m_now.value(old).name;
    if (needsCopyAsOutput(value)) value = copyOf(value, name);
    // An input that is also an output keeps its name, so there the output must make do with the new one.
    if (m_now.value(old).kind == Value::Kind::Computed) {
        rename(old,
               freshName(fmt::format("{}_{}", name, m_now.layout(old).defined() ? m_now.layout(old).text() : "old")));
        rename(value, name);
    }
    std::ranges::replace(outputs, old, value);
    m_history->setOutputs(std::move(outputs));
}

/// Where a tensor is named by its node, the two stay alike.
void Rewriter::rename(ValueId id, const std::string& name) {
    Value value = m_now.value(id);
    if (value.producer && m_now.node(value.producer).name == value.name &&
        std::ranges::count(m_now.node(value.producer).outputs, id) > 0) {
        Node node = m_now.node(value.producer);
        node.name = name;
        m_history->setNode(value.producer, std::move(node));
    }
    value.name = name;
    m_history->setValue(id, std::move(value));
}

void Rewriter::erase(NodeId id) {
    Node node = m_now.node(id);
    for (const ValueId output : node.outputs)
        if (output) erase(output);
    node.removed = true;
    m_history->setNode(id, std::move(node));
}

void Rewriter::erase(ValueId id) {
    Value value = m_now.value(id);
    value.removed = true;
    m_history->setValue(id, std::move(value));
}

void Rewriter::inferAgain(NodeId id) {
    const Node node = m_now.node(id);
    const auto entriesOf = [&](const std::vector<ValueId>& values, bool computed) {
        std::vector<Inference::Entry> entries(values.size());
        for (std::size_t port = 0; port < values.size(); ++port) {
            if (!values[port]) continue;
            const Value& value = m_now.value(values[port]);
            const bool inferred =
                computed || (value.kind == Value::Kind::Weight && !value.weight && !value.stored.shape);
            entries[port] = {values[port], inferred ? Fact{m_now.fact(values[port]).dtype} : m_now.fact(values[port])};
        }
        return entries;
    };
    Inference facts(entriesOf(node.inputs, false), node.meaning.dataInputs, node.captureCount,
                    entriesOf(node.outputs, true), nullptr);
    if (node.meaning.op)
        for (const Problem& conflict : facts.apply(*node.meaning.op).conflicts)
            m_history->addProblem({Problem::Kind::Conflict, id, {}, conflict.message});
    for (const auto* values : {&node.inputs, &node.outputs})
        for (const ValueId value : *values)
            if (value && facts.factOf(value) != m_now.fact(value)) m_history->setFact(value, facts.factOf(value));
}

HistoryPtr rewriteEachGraph(const Revision& start, const GraphRewrite& rewrite) {
    return rewriteFrom(start, {}, rewrite);
}

HistoryPtr unchanged(const Revision& start) {
    return rewriteEachGraph(start,
                            [](const Revision& graph, const std::string&) { return std::make_shared<History>(graph); });
}

}  // namespace graphstep
