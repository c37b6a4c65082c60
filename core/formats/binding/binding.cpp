#include "core/formats/binding/binding.h"

#include <fmt/format.h>

#include "core/ir/dialect.h"
#include <strings.h>

namespace graphstep {

NodeReader::NodeReader(const Node& node, const Signature& signature, std::vector<WeightPtr> constants,
                       PortValues values)
    : m_node(node), m_signature(signature), m_constants(std::move(constants)), m_values(std::move(values)),
      m_read(node.source->attributes.size()) {}

int NodeReader::version() const {
    return m_node.source->version == 0 ? INT_MAX : m_node.source->version;
}

const AttributeValue* NodeReader::attribute(std::string_view name) {
    if (m_log) m_log->emplace_back(name);
    const auto& attributes = m_node.source->attributes;
    const auto found = std::ranges::find(attributes, name, &Attribute::name);
    if (found == attributes.end()) return nullptr;
    m_read[found - attributes.begin()] = true;
    const auto* text = std::get_if<std::string>(&found->value);
    const bool none = text && *text == "None" && traitsOf(m_node.source->dialect).spellsAttributesAsText;
    return found->value.index() == 0 || none ? nullptr : &found->value;
}

int NodeReader::position(std::string_view port) const {
    const int position = m_signature.inputs.position(port, m_node.portCount());
    return position >= 0 && position < m_node.portCount() && m_node.inputs[position] ? position : -1;
}

Operand NodeReader::operand(std::string_view port) {
    const auto& specs = m_signature.inputs.specs();
    const auto spec = std::ranges::find(specs, port, &PortSpec::name);
    if (spec == specs.end()) throw std::logic_error(fmt::format("{} has no port {}", m_node.source->type, port));
    m_parameterPorts.emplace_back(spec->name);
    return operandAt(position(port));
}

Operand NodeReader::operandAt(int at) {
    if (at < 0 || at >= m_node.portCount()) return {};
    m_parameterPositions.resize(m_node.portCount());
    m_parameterPositions[at] = true;
    if (!m_node.inputs[at]) return {};
    return Operand::fromInput(at, constant(at) ? constant(at)->loadIfSmall(maxSymbolicElements) : Tensor());
}

std::vector<std::string> NodeReader::unreadAttributes() const {
    std::vector<std::string> unread;
    for (std::size_t index = 0; index < m_read.size(); ++index)
        if (!m_read[index]) unread.push_back(m_node.source->attributes[index].name);
    return unread;
}

bool NodeReader::isParameter(std::string_view port) const {
    return std::ranges::find(m_parameterPorts, port) != m_parameterPorts.end();
}

bool NodeReader::isParameterAt(int position) const {
    return position >= 0 && position < std::ssize(m_parameterPositions) && m_parameterPositions[position];
}

Location Location::optional() const {
    return {kind, name, false};
}

Location Location::orDefault(AttributeValue value) const {
    return {kind, name, false, std::move(value)};
}

Location attribute(std::string name) {
    return {Location::Kind::Attribute, std::move(name)};
}

Location input(std::string port) {
    return {Location::Kind::Input, std::move(port)};
}

Location constantInput(std::string port) {
    return {Location::Kind::ConstantInput, std::move(port)};
}

AttributeValue detail::spellingAt(NodeReader& reader, const Location& location) {
    if (location.kind == Location::Kind::Attribute) {
        if (const AttributeValue* value = reader.attribute(location.name)) return *value;
        if (location.required) throw Error("the attribute '{}' is missing", location.name);
    } else if (const Operand operand = reader.operand(location.name); operand.present()) {
        if (!reader.constant(operand.input())) throw Error("the input '{}' must be a constant", location.name);
        return reader.constant(operand.input());
    }
    return location.fallback;
}

void detail::spellAt(Spelling& spelling, const Location& location, AttributeValue value) {
    const bool absent = value.index() == 0;
    if (location.kind != Location::Kind::Attribute)
        spelling.constants.push_back({location.name, absent ? Tensor() : toTensor(value)});
    else if (absent)
        spelling.source.erase(location.name);
    else
        spelling.source.set(location.name, std::move(value));
}

void detail::rethrowAt(const Location& location, const Error& error) {
    throw Error("the {} '{}': {}", location.kind == Location::Kind::Attribute ? "attribute" : "input", location.name,
                error.what());
}

std::size_t detail::indexOfName(const std::vector<std::string>& spellings, const AttributeValue& value) {
    const std::string text = textOf(value);
    const auto found = std::ranges::find_if(
        spellings, [&](const std::string& name) { return strcasecmp(name.c_str(), text.c_str()) == 0; });
    if (found == spellings.end()) throw Error("expected one of {}, not '{}'", fmt::join(spellings, ", "), text);
    return found - spellings.begin();
}

Binding& Dialect::addBinding(std::string_view type) {
    Binding& binding = *m_bindings.emplace_back(std::make_unique<Binding>());
    binding.type = type;
    *binding.signature = defaultPorts;
    m_byType[binding.type].push_back(&binding);
    return binding;
}

void Dialect::alias(std::string_view otherName, std::string_view type) {
    m_byType[std::string(otherName)] = bindingsOf(type);
}

const std::vector<const Binding*>& Dialect::bindingsOf(std::string_view type) const {
    static const std::vector<const Binding*> none;
    const auto found = m_byType.find(type);
    return found == m_byType.end() ? none : found->second;
}

}  // namespace graphstep
