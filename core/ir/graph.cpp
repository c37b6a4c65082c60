#include "core/ir/graph.h"

namespace graphstep {
namespace {

template <class IdType, class Item>
std::vector<IdType> liveIds(const std::vector<Item>& items) {
    std::vector<IdType> result;
    result.reserve(items.size());
    for (std::size_t index = 0; index < items.size(); ++index)
        if (!items[index].removed) result.emplace_back(index);
    return result;
}

template <class IdType, class Item>
IdType firstNamed(const std::vector<Item>& items, std::string_view name) {
    for (std::size_t index = 0; index < items.size(); ++index)
        if (!items[index].removed && items[index].name == name) return IdType(index);
    return {};
}

}  // namespace

bool Meaning::isData(int position) const {
    // A long list is in order, after one parameter at most, so it is seldom searched.
    for (const int index : {position, position - 1})
        if (index >= 0 && index < std::ssize(dataInputs) && dataInputs[index] == position) return true;
    return std::ranges::find(dataInputs, position) != dataInputs.end();
}

std::string Node::inputName(int position) const {
    if (position >= portCount()) return "captured";
    return meaning.signature ? meaning.signature->inputs.nameAt(position, portCount()) : std::to_string(position);
}

std::string Node::outputName(int position) const {
    const auto count = static_cast<int>(outputs.size());
    return meaning.signature ? meaning.signature->outputs.nameAt(position, count) : std::to_string(position);
}

ValueId Graph::addValue(Value value) {
    m_values.push_back(std::move(value));
    return ValueId(m_values.size() - 1);
}

ValueId Graph::addInput(std::string name, Fact stored) {
    return inputs.emplace_back(
        addValue({.name = std::move(name), .kind = Value::Kind::Input, .stored = std::move(stored)}));
}

ValueId Graph::addWeight(std::string name, WeightPtr weight) {
    return addValue({.name = std::move(name), .kind = Value::Kind::Weight, .weight = std::move(weight)});
}

void Graph::reserve(std::size_t nodes, std::size_t values) {
    m_nodes.reserve(nodes);
    m_values.reserve(values);
}

NodeId Graph::addNode(Node node) {
    const NodeId id(m_nodes.size());
    if (!node.removed)
        for (const ValueId output : node.outputs)
            if (output) value(output).producer = id;
    m_nodes.push_back(std::move(node));
    return id;
}

std::vector<NodeId> Graph::nodes() const {
    return liveIds<NodeId>(m_nodes);
}

std::vector<ValueId> Graph::values() const {
    return liveIds<ValueId>(m_values);
}

ValueId Graph::findValue(std::string_view name) const {
    return firstNamed<ValueId>(m_values, name);
}

PortValues Graph::portValues(const Node& node) const {
    const auto valuesOf = [&](const std::vector<ValueId>& ids) {
        std::vector<const Value*> values(ids.size());
        for (std::size_t port = 0; port < ids.size(); ++port)
            if (ids[port]) values[port] = &value(ids[port]);
        return values;
    };
    return {valuesOf(node.inputs), valuesOf(node.outputs)};
}

NodeId Graph::findNode(std::string_view name) const {
    return firstNamed<NodeId>(m_nodes, name);
}

}  // namespace graphstep
