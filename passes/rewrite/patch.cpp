#include "passes/rewrite/patch.h"

#include "core/formats/binding/translate.h"
#include "core/ir/dialect.h"
#include "core/ir/input_default.h"
#include "core/ir/quantization.h"
#include "core/ops/generate/constant.h"

#include <numeric>

namespace graphstep {
namespace {

class PatchWords final : public Explanation {
public:
    explicit PatchWords(StepText text) : m_text(std::move(text)) {}
    StepText describe(const Revision& /*after*/) const override { return m_text; }

private:
    StepText m_text;
};

/// Where both are known, they must be equal at every input size.
bool sameShapes(const Fact& a, const Fact& b) {
    const auto same = [](const Dim& x, const Dim& y) {
        return !x.known() || !y.known() || compare(x, y) == Comparison::Equal;
    };
    return !a.shape || !b.shape || std::ranges::equal(*a.shape, *b.shape, same);
}

std::int64_t bytesOfWeight(const WeightPtr& weight) {
    return weight ? elementCount(weight->extents) * std::max(1, byteSize(weight->dtype)) : 0;
}

bool computesSomething(const Node& node) {
    return !constantOf(node.meaning);
}

}  // namespace

Patch::Patch(Rewriter& graph) : m_graph(graph), m_firstNewValue(graph.history().valueCount()) {}

ValueId Patch::stage(NewValue value) {
    m_values.push_back(std::move(value));
    return ValueId(m_firstNewValue + m_values.size() - 1);
}

ValueId Patch::constant(std::string name, const WeightPtr& weight, QuantizationPtr quantization) {
    return stage({{.name = std::move(name),
                   .kind = Value::Kind::Weight,
                   .weight = weight,
                   .quantization = std::move(quantization)},
                  factOfWeight(*weight)});
}

void Patch::stage(Node node) {
    for (const ValueId output : node.outputs)
        if (output) newValue(output).value.producer = NodeId(m_graph.history().nodeCount() + m_nodes.size());
    m_nodes.push_back(std::move(node));
    m_isMovedNode.push_back(false);
}

const Value& Patch::value(ValueId id) const {
    return isNew(id) ? m_values.at(id.index() - m_firstNewValue).value : m_graph.now().value(id);
}

const Fact& Patch::fact(ValueId id) const {
    return isNew(id) ? m_values.at(id.index() - m_firstNewValue).fact : m_graph.fact(id);
}

void Patch::setContents(ValueId id, std::vector<Element> elements) {
    if (isNew(id)) newValue(id).fact.contents = std::make_shared<const Contents>(Contents{{}, std::move(elements)});
}

ValueId Patch::constant(std::string name, const Tensor& tensor) {
    return constant(std::move(name), Weight::holding(tensor));
}

PortFacts Patch::portsOf(const std::string& name, const Application& application) const {
    std::vector<std::optional<Fact>> inputs(application.inputs.size());
    std::vector<std::optional<Fact>> outputs(application.outputs.size());
    for (std::size_t port = 0; port < inputs.size(); ++port)
        if (application.inputs[port]) inputs[port] = fact(application.inputs[port]);
    for (std::size_t port = 0; port < outputs.size(); ++port)
        if (application.outputs[port]) outputs[port].emplace();
    try {
        return withOutputsInferred(*application.op, {std::move(inputs), application.dataInputs, std::move(outputs)});
    } catch (const Error& conflict) {
        throw Error("the new node '{}': {}", name, conflict.what());
    }
}

std::vector<ValueId> Patch::add(const std::string& name, const Application& application, Spelling spelling) {
    const PortFacts ports = portsOf(name, application);
    Spelled spelled = spell(m_graph.operators(), application.op, application.inputs, ports, PreferredForm::AsGiven);
    if (!spelled && spelling == Spelling::OneNode) throw Error("{}", spelled.failure);
    if (!spelled) return addTranslated(name, application, ports);

    Node& node = spelled->node;
    node.name = name;
    for (const auto& [position, tensor] : spelled->constants)
        node.inputs[position] = constant(fmt::format("{}_{}", name, node.inputName(position)), tensor);
    std::vector<ValueId> outputs(ports.outputCount());
    for (int index = 0; index < ports.outputCount(); ++index)
        if (ports.hasOutput(index)) outputs[index] = stage({{}, ports.output(index)});
    node.outputs = outputs;
    stage(std::move(node));
    return outputs;
}

ValueId Patch::add(const std::string& name, const OperatorPtr& op, const std::vector<ValueId>& inputs,
                   Spelling spelling) {
    std::vector<int> positions(inputs.size());
    std::iota(positions.begin(), positions.end(), 0);
    return add(name, {op, inputs, std::move(positions)}, spelling).front();
}

std::vector<ValueId> Patch::addTranslated(const std::string& name, const Application& application,
                                          const PortFacts& ports) {
    std::vector<WeightPtr> constants;
    for (const ValueId input : application.inputs)
        constants.push_back(input && !isInputDefault(value(input)) ? value(input).weight : nullptr);
    const Translation parts = translate(application.op, ports, constants, m_graph.operators());
    if (!parts.differences.empty())
        throw Error("its parts give a different result where {}", parts.differences.front());
    return add(name, parts.graph, [&](ValueId id) {
        const WeightPtr& weight = parts.graph.value(id).weight;
        return weight ? constant(name + "_constant", weight) : application.inputs.at(id.index());
    });
}

std::vector<ValueId> Patch::add(const std::string& name, const Graph& parts,
                                const std::function<ValueId(ValueId)>& source) {
    std::vector<ValueId> ids(parts.valueCount());
    const auto renumber = [&](ValueId& id) {
        if (!id) return;
        const Value& part = parts.value(id);
        ValueId& own = ids[id.index()];
        if (!own) own = part.producer ? stage({{}, part.stored}) : source(id);
        id = own;
    };
    // The name goes to the node that does the work, and not to one that pads or reshapes for it.
    const std::vector<NodeId> nodes = parts.nodes();
    const auto named = std::ranges::max_element(nodes, {}, [&](NodeId id) {
        const Category category = parts.node(id).meaning.op->category();
        return category == Category::Layer ? 2 : category == Category::Shape ? 0 : 1;
    });
    for (const NodeId id : nodes) {
        Node node = parts.node(id);
        node.name = id == *named ? name : fmt::format("{}_{}", name, node.source->type);
        std::ranges::for_each(node.inputs, renumber);
        std::ranges::for_each(node.outputs, renumber);
        stage(std::move(node));
    }
    std::vector<ValueId> outputs = parts.outputs;
    std::ranges::for_each(outputs, renumber);
    return outputs;
}

std::vector<ValueId> Patch::add(Node node, std::vector<Value> outputs) {
    node.outputs.clear();
    for (Value& output : outputs) {
        Fact fact = output.stored;
        node.outputs.push_back(stage({std::move(output), std::move(fact)}));
    }
    std::vector<ValueId> ids = node.outputs;
    stage(std::move(node));
    return ids;
}

Strings Patch::addedTypes() const {
    Strings types;
    for (const Node& node : m_nodes) types.push_back(node.source->type);
    return types;
}

void Patch::setOrigin(ValueId added, ValueId old) {
    Value& own = newValue(added).value;
    own.origin = old && value(old).origin ? value(old).origin : old;
    own.change = old ? value(old).change : LayoutChange();
}

std::vector<ValueId> Patch::insert(const Graph& graph, const std::map<ValueId, ValueId>& bound,
                                   const Revision& inferred) {
    std::map<ValueId, ValueId> ids = bound;
    const auto renumber = [&](ValueId& id) {
        if (!id) return;
        ValueId& own = ids[id];
        if (!own) {
            Value copy = graph.value(id);
            if (!copy.producer && !copy.weight) throw Error("nothing gives '{}'", copy.name);
            const Fact known = copy.weight ? factOfWeight(*copy.weight) : Fact();
            copy.stored = {copy.stored.dtype};
            // Its origin is a value of the other graph.
            copy.origin = {};
            copy.change = {};
            own = stage({std::move(copy), known, inferred ? inferred.fact(id) : known, {}, {}, true});
        }
        id = own;
    };
    const std::vector<NodeId> order = Topology(graph).order();
    std::map<NodeId, NodeId> nodeIds;
    for (const NodeId id : order) {
        Node node = graph.node(id);
        nodeIds[id] = NodeId(m_graph.history().nodeCount() + m_nodes.size());
        std::ranges::for_each(node.inputs, renumber);
        std::ranges::for_each(node.outputs, renumber);
        for (NodeId& awaited : node.controlInputs) {
            if (!nodeIds.contains(awaited)) throw Error("its control dependencies form a cycle");
            awaited = nodeIds[awaited];
        }
        stage(std::move(node));
        m_isMovedNode.back() = true;
    }
    std::vector<ValueId> outputs = graph.outputs;
    std::ranges::for_each(outputs, renumber);
    return outputs;
}

void Patch::replace(ValueId old, ValueId by, Shapes shapes) {
    const Revision& now = m_graph.now();
    const Value& replaced = now.value(old);
    const Fact& was = fact(old);
    const Fact& is = fact(by);
    if ((shapes == Shapes::Checked && !sameShapes(was, is)) ||
        (was.dtype != is.dtype && was.dtype != DType::Unknown && is.dtype != DType::Unknown))
        throw Error("'{}' is {} {}, but its replacement is {} {}", replaced.name, nameOf(was.dtype), was.displayShape(),
                    nameOf(is.dtype), is.displayShape());
    if (isNew(by) && !newValue(by).replaces) {
        NewValue& added = newValue(by);
        added.replaces = old;
        // Verification compares the new tensor with the one that it stands for.
        added.value.origin = replaced.origin ? replaced.origin : old;
        added.value.change = replaced.change;
        if (!added.value.quantization) added.value.quantization = replaced.quantization;
        added.layout = now.layout(old);
        if (!added.value.weight) {
            added.value.stored = replaced.stored;
            if (added.value.quantization) added.value.stored.dtype = is.dtype;
            added.value.storedLayout = replaced.storedLayout;
            added.fact = was;
            added.shown = now.fact(old);
        }
    } else if (!isNew(by) && now.layout(old).defined() && now.layout(by).defined() &&
               now.layout(old) != now.layout(by)) {
        throw Error("'{}' is {}, but its replacement is {}", replaced.name, now.layout(old).text(),
                    now.layout(by).text());
    } else if (const QuantizationPtr& other = value(by).quantization;
               replaced.quantization && other ? *replaced.quantization != *other : replaced.quantization != other) {
        throw Error("'{}' and its replacement are quantized differently", replaced.name);
    }
    m_replacements[old] = by;
}

void Patch::redirect(Use use, ValueId by) {
    m_redirections.emplace_back(use, by);
}

void Patch::erase(NodeId node) {
    m_erased.insert(node);
}

std::map<ValueId, int> Patch::newReaders() const {
    std::map<ValueId, int> counts;
    for (const Node& node : m_nodes)
        for (const ValueId input : node.inputs) ++counts[input];
    for (const auto& [old, by] : m_replacements) ++counts[by];
    for (const auto& [use, by] : m_redirections) ++counts[by];
    return counts;
}

int Patch::oldReadersLeft(ValueId value) const {
    if (m_replacements.contains(value)) return 0;
    int count = m_graph.isOutput(value) ? 1 : 0;
    for (const Use& use : m_graph.uses(value))
        if (!m_erased.contains(use.node) &&
            std::ranges::count(m_redirections, use, &std::pair<Use, ValueId>::first) == 0)
            ++count;
    return count;
}

void Patch::eraseOrphans(const std::function<bool(NodeId)>& mayErase) {
    const Revision& now = m_graph.now();
    std::vector<ValueId> pending;
    for (const auto& [old, by] : m_replacements) pending.push_back(old);
    for (const auto& [use, by] : m_redirections) pending.push_back(now.node(use.node).inputs[use.input]);
    for (const NodeId id : m_erased) std::ranges::copy(now.node(id).inputs, std::back_inserter(pending));

    // Each value's readers are counted once, and then counted down as they are erased.
    std::map<ValueId, int> added = newReaders();
    std::map<ValueId, int> left;
    const auto isUnread = [&](ValueId id) {
        if (!id) return true;
        if (!left.contains(id)) left[id] = oldReadersLeft(id);
        return left[id] <= 0 && added[id] == 0;
    };
    while (!pending.empty()) {
        const ValueId id = pending.back();
        pending.pop_back();
        if (!id || !isUnread(id)) continue;
        const Value& value = now.value(id);
        if (value.kind == Value::Kind::Weight && value.weight && !isInputDefault(value)) m_erasedWeights.insert(id);
        if (!value.producer || m_erased.contains(value.producer) || !mayErase(value.producer)) continue;
        const Node& node = now.node(value.producer);
        if (!std::ranges::all_of(node.outputs, isUnread)) continue;
        m_erased.insert(value.producer);
        for (const ValueId input : node.inputs) {
            if (left.contains(input)) --left[input];
            pending.push_back(input);
        }
    }
}

int Patch::nodesAdded() const {
    auto count = std::ranges::count_if(m_nodes, computesSomething);
    std::set<ValueId> named;
    for (const auto& [old, by] : m_replacements)
        if (m_graph.isOutput(old) && !value(by).weight)
            count += !named.insert(by).second || (!isNew(by) && m_graph.needsCopyAsOutput(by)) ? 1 : 0;
    return static_cast<int>(count);
}

int Patch::nodesErased() const {
    return static_cast<int>(
        std::ranges::count_if(m_erased, [&](NodeId id) { return computesSomething(m_graph.now().node(id)); }));
}

std::int64_t Patch::growth() const {
    std::int64_t bytes = 0;
    for (const NewValue& added : m_values) bytes += added.isMoved ? 0 : bytesOfWeight(added.value.weight);
    for (const ValueId id : m_erasedWeights) bytes -= bytesOfWeight(value(id).weight);
    for (const NodeId id : m_erased) bytes -= bytesOfWeight(constantOf(m_graph.now().node(id).meaning));
    return bytes;
}

void Patch::requireErasable() const {
    const Revision& now = m_graph.now();
    const std::map<ValueId, int> added = newReaders();
    for (const NodeId id : m_erased) {
        for (const ValueId output : now.node(id).outputs)
            if (output && (added.contains(output) || oldReadersLeft(output) > 0))
                throw Error("{} cannot be removed, since '{}' is still needed", now.link(id).text,
                            now.value(output).name);
        if (m_graph.isAwaited(id))
            throw Error("{} cannot be removed, since another node waits for it", now.link(id).text);
    }
    for (const auto& [old, by] : m_replacements) {
        if (!m_graph.isOutput(old)) continue;
        const NodeId producer = now.value(old).producer;
        if (traitsOf(m_graph.operators().dialect).namesTensorsAfterNodes && producer &&
            now.node(producer).outputs.size() > 1)
            throw Error("only its own node can give the output '{}' that name", now.value(old).name);
        const bool isCopied = isNew(by) ? !value(by).producer : m_graph.needsCopyAsOutput(by);
        if (isCopied && !m_graph.canCopy(value(by)))
            throw Error("the output '{}' would need a copy, which this format cannot express", now.value(old).name);
    }
    m_graph.requireRoomForOutputs(
        std::ranges::count_if(m_replacements, [&](const auto& each) { return m_graph.isOutput(each.first); }));
}

/// What stands for an erased node or tensor takes its name, so that users and other tools still find it.
void Patch::nameAdditions() {
    const Revision& now = m_graph.now();
    const auto inheritedName = [&](ValueId id) -> std::string {
        const ValueId old = id ? newValue(id).replaces : ValueId();
        if (!old || m_graph.isOutput(old) || !m_erased.contains(now.value(old).producer)) return {};
        const bool isNumbered = traitsOf(m_graph.operators().dialect).namesTensorsAfterNodes &&
                                now.node(now.value(old).producer).name != now.value(old).name;
        return isNumbered ? std::string() : now.value(old).name;
    };
    std::set<std::string> freed;
    for (const NodeId id : m_erased) freed.insert(now.link(id).text);
    for (std::size_t index = 0; index < m_values.size(); ++index) {
        Value& value = m_values[index].value;
        const std::string inherited = inheritedName(ValueId(m_firstNewValue + index));
        if (!inherited.empty())
            value.name = inherited;
        else if (!value.name.empty())
            value.name = m_values[index].isMoved ? m_graph.movedName(value.name) : m_graph.freshName(value.name);
    }
    const bool namesTensors = traitsOf(m_graph.operators().dialect).namesTensorsAfterNodes;
    for (const NewValue& added : m_values)
        if (namesTensors) freed.erase(added.value.name);
    for (std::size_t index = 0; index < m_nodes.size(); ++index) {
        Node& node = m_nodes[index];
        const std::string first = node.outputs.empty() ? std::string() : inheritedName(node.outputs.front());
        if (namesTensors && !first.empty())
            node.name = first;
        else if (namesTensors || !m_isMovedNode[index])
            node.name = freed.erase(node.name) > 0 ? node.name : m_graph.freshName(node.name);
        for (std::size_t port = 0; port < node.outputs.size(); ++port) {
            if (!node.outputs[port]) continue;
            std::string& name = newValue(node.outputs[port]).value.name;
            if (namesTensors)
                name = tensorNameOf(node.name, port);
            else if (name.empty())
                name = m_graph.freshName(node.name + "_output");
        }
    }
}

std::pair<NodeId, std::size_t> Patch::nodeSpelledAgain() const {
    for (const NodeId id : m_erased) {
        const Source& old = *m_graph.now().node(id).source;
        const std::string name = m_graph.now().link(id).text;
        const std::size_t place = std::ranges::find(m_nodes, name, &Node::name) - m_nodes.begin();
        // The histories of a node's subgraphs are filed under its id.
        if (place == m_nodes.size() || m_isMovedNode[place] || !old.regions().empty()) continue;
        const Source& now = *m_nodes[place].source;
        if (old.type == now.type || old.dialect != now.dialect) return {id, place};
    }
    return {};
}

void Patch::commit(NodeId about, std::shared_ptr<const Explanation> explanation) {
    requireErasable();
    // The new nodes may read a value that they replace, so its readers are taken first.
    std::map<ValueId, std::vector<Use>> readers;
    for (const auto& [old, by] : m_replacements) {
        readers[old] = m_graph.uses(old);
        std::erase_if(readers[old], [&](const Use& use) { return m_erased.contains(use.node); });
    }
    const Step::Kind kind = m_nodes.size() > m_erased.size()   ? Step::Kind::Inserted
                            : m_nodes.size() < m_erased.size() ? Step::Kind::Removed
                                                               : Step::Kind::Changed;
    m_graph.history().beginStep({kind, about, std::move(explanation)});
    const auto [kept, keptPlace] = nodeSpelledAgain();
    nameAdditions();
    const auto finalId = [kept = kept, first = m_graph.history().nodeCount() + keptPlace](NodeId id) {
        return !kept || !id || id.index() < first ? id : id.index() == first ? kept : NodeId(id.index() - 1);
    };
    for (NewValue& added : m_values) {
        added.value.producer = finalId(added.value.producer);
        m_graph.addValue(std::move(added.value), added.fact, added.shown.value_or(added.fact), added.layout);
    }
    for (Node& node : m_nodes) {
        if (kept && &node == &m_nodes[keptPlace]) continue;
        if (about && node.scope.empty()) node.scope = m_graph.now().node(about).scope;
        m_graph.addNode(std::move(node));
    }
    const std::vector<ValueId> formerOutputs = kept ? m_graph.now().node(kept).outputs : std::vector<ValueId>();
    if (kept) {
        m_nodes[keptPlace].scope = m_graph.now().node(kept).scope;
        m_graph.setNode(kept, std::move(m_nodes[keptPlace]));
        m_erased.erase(kept);
    }
    for (const auto& [old, by] : m_replacements) m_graph.replaceUses(old, by, readers[old]);
    for (const auto& [use, by] : m_redirections) m_graph.setInput(use, by);
    for (const NodeId id : m_erased) m_graph.erase(id);
    for (const ValueId id : m_erasedWeights) m_graph.erase(id);
    for (const ValueId id : formerOutputs)
        if (id) m_graph.erase(id);
}

void Patch::commit(NodeId about, Sentence title, Sentence reason) {
    commit(about, std::make_shared<PatchWords>(StepText{std::move(title), std::move(reason)}));
}

}  // namespace graphstep
