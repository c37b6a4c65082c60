// Reads the notation of table.cpp.

#include "core/formats/onnx/validity/constraints.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <stdexcept>
#include <string>
#include <unordered_map>

namespace graphstep::onnx {
namespace {

std::vector<std::string_view> splitAt(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find(separator), text.size());
        if (end > 0) parts.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

/// Removes the mark and what follows it from `word`, and returns what followed.
std::optional<std::string_view> takeSuffix(std::string_view& word, char mark) {
    const std::size_t at = word.find(mark);
    if (at == word.npos) return std::nullopt;
    const std::string_view suffix = word.substr(at + 1);
    word = word.substr(0, at);
    return suffix;
}

int leadingNumber(std::string_view text) {
    int number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
        throw std::logic_error("the table of ONNX constraints has no number in " + std::string(text));
    return number;
}

OpsetRange takeOpsets(std::string_view& word) {
    auto first = takeSuffix(word, '@');
    if (!first) return {};
    const auto last = takeSuffix(*first, '-');
    return {leadingNumber(*first), last ? leadingNumber(*last) : INT_MAX};
}

AttributeConstraint parsedAttribute(std::string_view word) {
    using enum AttributeKind;
    static const std::unordered_map<std::string_view, AttributeKind> kinds{
        {"i", Int},      {"f", Float},  {"s", String}, {"is", Ints},      {"fs", Floats},
        {"ss", Strings}, {"t", Tensor}, {"g", Graph},  {"any", Undefined}};
    AttributeConstraint attribute;
    for (std::string_view choice : splitAt(takeSuffix(word, '=').value_or(""), ',')) {
        const OpsetRange opsets = takeOpsets(choice);
        attribute.choices.push_back({choice, opsets});
    }
    attribute.opsets = takeOpsets(word);
    attribute.kind = kinds.at(takeSuffix(word, ':').value_or("i"));
    attribute.name = word;
    return attribute;
}

class ConstraintTable {
public:
    using Operators = std::unordered_map<std::string_view, OperatorConstraints>;

    ConstraintTable() {
        define(namedTypeSets());
        for (const ConstraintLine& line : standardConstraintLines()) add(line, standard);
        for (const ConstraintLine& line : microsoftConstraintLines()) add(line, microsoft);
    }

    Operators standard;
    Operators microsoft;

private:
    const TypeSet* setNamed(std::string_view name) {
        if (const auto found = m_named.find(name); found != m_named.end()) return found->second;
        TypeSet& single = m_sets.emplace_back();
        single.add(dtypeNamed(name).value(), {});
        return m_named[name] = &single;
    }

    void define(std::string_view definitions) {
        for (std::string_view name : splitAt(definitions, ' ')) {
            TypeSet types;
            for (std::string_view member : splitAt(takeSuffix(name, '=').value(), ',')) {
                const OpsetRange opsets = takeOpsets(member);
                types.add(*setNamed(member), opsets);
            }
            m_named[name] = &m_sets.emplace_back(types);
        }
    }

    PortConstraint parsedPort(std::string_view word) {
        PortConstraint port;
        port.optional = takeSuffix(word, '?').has_value();
        port.variadic = takeSuffix(word, '*').has_value();
        if (const auto rank = takeSuffix(word, '/')) port.rank = leadingNumber(*rank);
        port.variable = word.size() == 1 ? word.front() : '\0';
        port.types = setNamed(word);
        return port;
    }

    PortConstraints parsedPorts(std::string_view text) {
        PortConstraints ports;
        std::vector<PortConstraint>* side = &ports.inputs;
        for (std::string_view word : splitAt(text, ' ')) {
            if (word == ">")
                side = &ports.outputs;
            else if (word.starts_with('@'))
                ports.firstOpset = takeOpsets(word).first;
            else
                side->push_back(parsedPort(word));
        }
        return ports;
    }

    void add(const ConstraintLine& line, Operators& operators) {
        define(line.types);
        OperatorConstraints constraints;
        for (const std::string_view ports : splitAt(line.ports, '|')) constraints.ports.push_back(parsedPorts(ports));
        for (const std::string_view word : splitAt(line.attributes, ' ')) {
            if (word == "...")
                constraints.allowsOtherAttributes = true;
            else if (const std::string_view shared = sharedAttributes(word); !shared.empty())
                for (const std::string_view each : splitAt(shared, ' '))
                    constraints.attributes.push_back(parsedAttribute(each));
            else
                constraints.attributes.push_back(parsedAttribute(word));
        }
        for (std::string_view name : splitAt(line.operators, ' ')) {
            constraints.opsets = takeOpsets(name);
            operators.emplace(name, constraints);
        }
    }

    std::deque<TypeSet> m_sets;
    std::unordered_map<std::string_view, const TypeSet*> m_named;
};

}  // namespace

void TypeSet::add(DType dtype, OpsetRange opsets) {
    OpsetRange& known = m_opsets[static_cast<int>(dtype)];
    if (opsets.empty()) return;
    known = known.empty() ? opsets : OpsetRange{std::min(known.first, opsets.first), std::max(known.last, opsets.last)};
}

void TypeSet::add(const TypeSet& other, OpsetRange opsets) {
    for (int index = 0; index < typeCount; ++index)
        if (const OpsetRange own = other.m_opsets[index]; own.first <= own.last)
            add(static_cast<DType>(index), {std::max(own.first, opsets.first), std::min(own.last, opsets.last)});
}

const PortConstraints& OperatorConstraints::portsAt(int opset) const {
    std::size_t index = 0;
    while (index + 1 < ports.size() && ports[index + 1].firstOpset <= opset) ++index;
    return ports[index];
}

const OperatorConstraints* constraintsOf(std::string_view domain, std::string_view type) {
    if (!domain.empty() && domain != "com.microsoft") return nullptr;
    static const ConstraintTable table;
    const ConstraintTable::Operators& operators = domain.empty() ? table.standard : table.microsoft;
    const auto found = operators.find(type);
    return found == operators.end() ? nullptr : &found->second;
}

}  // namespace graphstep::onnx
