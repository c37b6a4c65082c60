#include "core/ir/node_builder.h"

#include "core/ir/block.h"
#include "core/ir/topology.h"

#include "core/ir/error.h"
#include <fmt/format.h>

namespace graphstep {
namespace {

constexpr std::int64_t largestPortGroup = 1 << 20;

DType declaredType(const Value& value) {
    return value.weight ? value.weight->dtype : value.stored.dtype;
}

/// The outputs' types when only the first `typed` inputs have theirs, or the conflict that they cause.
std::variant<std::vector<DType>, std::string> typesFollowing(const Graph& graph, const Node& node, int typed,
                                                             int outputCount) {
    std::vector<DType> types;
    for (const ValueId id : node.inputs)
        types.push_back(id && types.size() < typed ? declaredType(graph.value(id)) : DType::Unknown);
    return outputTypesOf(node, types, outputCount);
}

}  // namespace

Source sourceFor(std::string_view op, std::string_view dialect, int version) {
    Source source{.dialect = std::string(dialect), .version = version};
    if (const std::size_t dot = op.find('.'); dot != std::string_view::npos && isDialectName(op.substr(0, dot))) {
        source.dialect = op.substr(0, dot);
        op.remove_prefix(dot + 1);
    }
    if (const std::size_t dot = op.rfind('.'); dot != std::string_view::npos) {
        source.domain = op.substr(0, dot);
        op.remove_prefix(dot + 1);
    }
    if (source.dialect != dialect || !source.domain.empty()) source.version = 0;
    source.type = op;
    return source;
}

int usualOutputCount(const Signature& signature, const Source& source) {
    std::int64_t count = std::ranges::count(signature.outputs.specs(), PortSpec::Arity::One, &PortSpec::arity);
    const PortSpec* group = signature.outputs.group();
    if (const AttributeValue* size = group ? source.find(group->countAttribute) : nullptr)
        count += std::clamp<std::int64_t>(toInteger(*size), 0, largestPortGroup);
    return std::max(1, static_cast<int>(count));
}

NodeBuilder::NodeBuilder(Graph& graph, std::string_view op, std::string name, const Dialect* rules)
    : m_graph(graph), m_rules(rules), m_name(std::move(name)),
      m_source(sourceFor(op, graph.dialect.empty() ? std::string_view("onnx") : graph.dialect, graph.version)) {}

NodeBuilder::NodeBuilder(BlockScope& scope, std::string_view op, std::string_view name, const Dialect* rules)
    : NodeBuilder(scope.graph(), op, scope.qualified(name), rules) {
    m_scope = scope.path();
}

void NodeBuilder::reject(std::string_view cause) const {
    throw Error("node '{}' ({}): {}", m_name, m_source.type, cause);
}

void NodeBuilder::requireInGraph(std::string_view port, ValueId value) const {
    if (!value || value.index() >= m_graph.valueCount())
        reject(fmt::format("the input '{}' is given no tensor of this graph", port));
}

NodeBuilder& NodeBuilder::attribute(const std::string& name, AttributeValue value) {
    m_source.set(name, std::move(value));
    return *this;
}

NodeBuilder& NodeBuilder::input(std::string_view port, ValueId value) {
    requireInGraph(port, value);
    if (std::ranges::any_of(m_fixed, [&](const auto& given) { return given.first == port; }))
        reject(fmt::format("the input '{}' is set twice", port));
    m_fixed.emplace_back(port, value);
    return *this;
}

NodeBuilder& NodeBuilder::group(std::string port, int count, std::optional<int> index) {
    if (m_group) reject(fmt::format("the group '{}' cannot be created, since '{}' already is", port, m_group->port));
    if (count < 0 || count > largestPortGroup)
        reject(fmt::format("the group '{}' cannot have {} members", port, count));
    m_group = Group{std::move(port), std::vector<ValueId>(count), index};
    return *this;
}

NodeBuilder& NodeBuilder::input(std::string_view port, int position, ValueId value) {
    if (!m_group || m_group->port != port) reject(fmt::format("the group '{}' has not been created", port));
    if (position < 0 || position >= m_group->members.size())
        reject(fmt::format("there is no input '{}[{}]' in a group of {}", port, position, m_group->members.size()));
    requireInGraph(fmt::format("{}[{}]", port, position), value);
    m_group->members[position] = value;
    return *this;
}

NodeBuilder& NodeBuilder::outputCount(int count) {
    if (count < 1 || count > largestPortGroup) reject(fmt::format("it cannot have {} outputs", count));
    m_outputCount = count;
    return *this;
}

std::vector<ValueId> NodeBuilder::inputsInOrderGiven() const {
    std::vector<ValueId> inputs;
    inputs.reserve(m_fixed.size());
    for (const auto& given : m_fixed) inputs.push_back(given.second);
    if (!m_group) return inputs;
    const std::vector<ValueId>& members = m_group->members;
    if (const auto unset = std::ranges::find(members, ValueId()); unset != members.end())
        reject(fmt::format("the input '{}[{}]' is not set", m_group->port, unset - members.begin()));
    const int index = m_group->index.value_or(static_cast<int>(inputs.size()));
    if (index < 0 || index > inputs.size())
        reject(fmt::format("the group '{}' cannot stand at index {} among {} fixed inputs", m_group->port, index,
                           inputs.size()));
    inputs.insert(inputs.begin() + index, members.begin(), members.end());
    return inputs;
}

std::vector<ValueId> NodeBuilder::inputsAsDeclared(const PortList& ports) const {
    const PortSpec* declared = ports.group();
    if (m_group && (!declared || declared->name != m_group->port))
        reject(
            fmt::format("it has no group '{}'{}", m_group->port, declared ? "; it has '" + declared->name + "'" : ""));
    if (declared && !m_group) reject(fmt::format("the group '{}' has not been created", declared->name));

    const int count = static_cast<int>(ports.specs().size() + (m_group ? m_group->members.size() - 1 : 0));
    std::vector<ValueId> inputs(count);
    if (m_group) {
        const int first = ports.position(m_group->port, count);
        if (m_group->index.value_or(first) != first)
            reject(fmt::format("the group '{}' stands at index {}, not {}", m_group->port, first, *m_group->index));
        std::ranges::copy(m_group->members, inputs.begin() + first);
    }
    for (const auto& [port, value] : m_fixed) {
        if (declared && port == declared->name) reject(fmt::format("'{}' is a group, so it is set by position", port));
        const int position = ports.position(port, count);
        if (position < 0) {
            Strings names;
            for (const PortSpec& spec : ports.specs()) names.push_back(spec.name);
            reject(fmt::format("it has no input '{}'; it takes {}", port, fmt::join(names, ", ")));
        }
        inputs[position] = value;
    }
    while (!declared && !inputs.empty() && !inputs.back()) inputs.pop_back();
    return inputs;
}

std::vector<DType> NodeBuilder::checkedOutputTypes(const Node& node, int count) const {
    for (int position = 0; position < node.portCount(); ++position) {
        const std::vector<DType>& allowed = node.meaning.signature->inputs.at(position, node.portCount())->types;
        const DType type = node.inputs[position] ? declaredType(m_graph.value(node.inputs[position])) : DType::Unknown;
        if (type == DType::Unknown || allowed.empty() || std::ranges::find(allowed, type) != allowed.end()) continue;
        std::vector<std::string_view> names(allowed.size());
        std::ranges::transform(allowed, names.begin(), [](DType each) { return nameOf(each); });
        reject(fmt::format("the input '{}' is {}, but must be {}", node.inputName(position), nameOf(type),
                           fmt::join(names, " or ")));
    }
    if (auto types = typesFollowing(m_graph, node, node.portCount(), count); types.index() == 0)
        return std::get<0>(std::move(types));
    // The first input whose type brings the conflict about is the one to name.
    for (int typed = 0;; ++typed) {
        const auto outcome = typesFollowing(m_graph, node, typed, count);
        const auto* conflict = std::get_if<std::string>(&outcome);
        if (conflict && typed == 0) reject(*conflict);
        if (conflict)
            reject(fmt::format("the input '{}' has the wrong type: {}", node.inputName(typed - 1), *conflict));
    }
}

std::vector<ValueId> NodeBuilder::buildAll() {
    Node node{.name = m_name, .scope = m_scope, .inputs = inputsInOrderGiven()};
    node.source = std::make_shared<const Source>(inDialectForm(m_source));
    std::vector<DType> types(m_outputCount.value_or(1));
    const Signature* ports = signatureOf(node, constantInputs(m_graph, node), m_rules);
    if (ports) {
        node.inputs = inputsAsDeclared(ports->inputs);
        const PortSpec* declared = ports->inputs.group();
        if (declared && !declared->countAttribute.empty() && !m_source.find(declared->countAttribute)) {
            Source counted = m_source;
            counted.set(declared->countAttribute, static_cast<std::int64_t>(m_group->members.size()));
            node.source = std::make_shared<const Source>(inDialectForm(std::move(counted)));
        }
    }
    node.meaning = meaningOf(m_graph, node, m_rules);
    if (ports && node.meaning.status != Meaning::Status::Whole) reject(node.meaning.problem);
    if (ports) types = checkedOutputTypes(node, m_outputCount.value_or(usualOutputCount(*ports, m_source)));

    for (std::size_t index = 0; index < types.size(); ++index)
        node.outputs.push_back(m_graph.addValue(
            {.name = tensorNameOf(m_name, index), .weight = constantOf(node.meaning), .stored = {types[index]}}));
    if (m_graph.dialect.empty()) m_graph.dialect = m_source.dialect;
    return m_graph.node(m_graph.addNode(std::move(node))).outputs;
}

}  // namespace graphstep
