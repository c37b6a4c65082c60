#include "core/formats/onnx/validity/violations.h"

#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/validity/constraints.h"
#include "core/ops/inference.h"

#include <fmt/format.h>

namespace graphstep::onnx {
namespace {

std::string listedWithOr(std::span<const std::string> words) {
    if (words.size() < 2) return words.empty() ? "" : words.front();
    return fmt::format("{} or {}", fmt::join(words.first(words.size() - 1), ", "), words.back());
}

std::string_view kindText(AttributeKind kind) {
    using enum AttributeKind;
    switch (kind) {
    case Int: return "an integer";
    case Float: return "a float";
    case String: return "a string";
    case Ints: return "a list of integers";
    case Floats: return "a list of floats";
    case Strings: return "a list of strings";
    case Tensor: return "a tensor";
    case Graph: return "a graph";
    default: return "of another kind";
    }
}

/// Undefined where the file does not fix the kind: an export gives an edited or hand-written attribute the right one.
AttributeKind storedKind(const Attribute& attribute) {
    using enum AttributeKind;
    constexpr AttributeKind byAlternative[] = {Undefined, Int,     Int, Float,  String, Ints,
                                               Floats,    Strings, Int, Tensor, Graph};
    static_assert(std::size(byAlternative) == std::variant_size_v<AttributeValue>);
    // An empty list without a tag is read as integers.
    const auto* integers = std::get_if<graphstep::Ints>(&attribute.value);
    if (attribute.record.bytes.empty() || (integers && integers->empty())) return Undefined;
    return byAlternative[attribute.value.index()];
}

/// Holds one node against its operator's constraints.
class NodeCheck {
public:
    NodeCheck(const Node& node, const OperatorConstraints& constraints, Inference& facts)
        : m_node(node), m_source(*node.source), m_constraints(constraints), m_facts(facts),
          m_opset(m_source.version == 0 ? newestOnnxOpset : m_source.version) {}

    std::vector<std::string> run() && {
        if (!m_constraints.opsets.contains(m_opset))
            return {fmt::format("{} exists {}", m_source.type, onlyIn(m_constraints.opsets))};
        const PortConstraints& ports = m_constraints.portsAt(m_opset);
        checkPorts(Side::Input, std::span(m_node.inputs).first(m_node.portCount()), ports.inputs);
        // An output's wrong type would only repeat an input's.
        if (m_found.empty()) checkPorts(Side::Output, m_node.outputs, ports.outputs);
        for (const Attribute& attribute : m_source.attributes) checkAttribute(attribute);
        if (m_found.empty()) addOnnxValueViolations(m_node, m_opset, m_facts, m_found);
        return std::move(m_found);
    }

private:
    enum class Side { Input, Output };

    struct TypedPort {
        DType dtype = DType::Unknown;
        Side side = Side::Input;
        int position = 0;
    };

    template <class... Args>
    void report(fmt::format_string<Args...> format, Args&&... args) {
        constexpr std::size_t mostReported = 8;
        if (m_found.size() < mostReported) m_found.push_back(fmt::format(format, std::forward<Args>(args)...));
    }

    std::string onlyIn(OpsetRange opsets) const {
        const bool early = m_opset < opsets.first;
        return fmt::format("only {} opset {}, and the model uses {}", early ? "from" : "up to",
                           early ? opsets.first : opsets.last,
                           m_source.version == 0 ? "the newest" : fmt::format("opset {}", m_opset));
    }

    std::string portText(Side side, int position) const {
        const bool input = side == Side::Input;
        const PortList& ports = input ? m_node.meaning.signature->inputs : m_node.meaning.signature->outputs;
        const int given = input ? m_node.portCount() : static_cast<int>(m_node.outputs.size());
        return fmt::format("the {} '{}'", input ? "input" : "output",
                           ports.nameAt(position, std::max(position + 1, given)));
    }

    void checkPorts(Side side, std::span<const ValueId> values, const std::vector<PortConstraint>& ports) {
        const bool variadic = !ports.empty() && ports.back().variadic;
        if (!variadic && values.size() > ports.size())
            report("it has {} {}, but {} has at most {} in opset {}", values.size(),
                   side == Side::Input ? "inputs" : "outputs", m_source.type, ports.size(), m_opset);
        for (int position = 0; position < (variadic ? std::max(values.size(), ports.size()) : ports.size());
             ++position) {
            const PortConstraint& port = position < ports.size() ? ports[position] : ports.back();
            if (position < values.size() && values[position])
                checkPort(side, position, m_facts.factOf(values[position]), port);
            else if (!port.optional && !port.variadic)
                report("{} is missing, and opset {} requires it", portText(side, position), m_opset);
        }
    }

    void checkPort(Side side, int position, const Fact& fact, const PortConstraint& port) {
        if (fact.sequence) return;
        if (port.rank && fact.shape && fact.shape->size() != *port.rank)
            report("{} has rank {}, but must have rank {}", portText(side, position), fact.shape->size(), *port.rank);
        if (fact.dtype == DType::Unknown) return;
        const OpsetRange opsets = port.types->opsetsOf(fact.dtype);
        if (opsets.empty())
            return report("{} is {}, but must be {}", portText(side, position), nameOf(fact.dtype),
                          typesText(*port.types));
        if (!opsets.contains(m_opset))
            return report("{} is {}, which {} allows {}", portText(side, position), nameOf(fact.dtype), m_source.type,
                          onlyIn(opsets));
        if (port.variable == 0) return;
        TypedPort& first = m_firstOfVariable[port.variable - 'A'];
        if (first.dtype == DType::Unknown) first = {fact.dtype, side, position};
        if (first.dtype != fact.dtype)
            report("{} is {} and {} is {}, but they must have the same element type",
                   portText(first.side, first.position), nameOf(first.dtype), portText(side, position),
                   nameOf(fact.dtype));
    }

    std::string typesText(const TypeSet& types) const {
        Strings names;
        for (int index = 0; index < TypeSet::typeCount; ++index)
            if (const auto dtype = static_cast<DType>(index); types.opsetsOf(dtype).contains(m_opset))
                names.emplace_back(nameOf(dtype));
        return listedWithOr(names);
    }

    void checkAttribute(const Attribute& attribute) {
        constexpr int lastOpsetWithHints = 5;
        if (attribute.name.starts_with("__") || (attribute.value.index() == 0 && attribute.record.bytes.empty()) ||
            (m_opset <= lastOpsetWithHints && attribute.name == "consumed_inputs"))
            return;
        const AttributeConstraint* ofOtherOpsets = nullptr;
        for (const AttributeConstraint& constraint : m_constraints.attributes) {
            if (constraint.name != attribute.name) continue;
            if (constraint.opsets.contains(m_opset)) return checkValue(attribute, constraint);
            ofOtherOpsets = &constraint;
        }
        if (ofOtherOpsets)
            report("{} has the attribute '{}' {}", m_source.type, attribute.name, onlyIn(ofOtherOpsets->opsets));
        else if (!m_constraints.allowsOtherAttributes)
            report("{} has no attribute '{}' in opset {}", m_source.type, attribute.name, m_opset);
    }

    void checkValue(const Attribute& attribute, const AttributeConstraint& constraint) {
        const AttributeKind kind = storedKind(attribute);
        if (kind != constraint.kind && kind != AttributeKind::Undefined && constraint.kind != AttributeKind::Undefined)
            return report("the attribute '{}' is {}, but must be {}", attribute.name, kindText(kind),
                          kindText(constraint.kind));
        if (constraint.choices.empty()) return;
        const std::string text = textOf(attribute.value);
        if (text.empty()) return;  // Runtimes take an empty auto_pad for the default.
        for (const auto& choice : constraint.choices)
            if (choice.text == text && choice.opsets.contains(m_opset)) return;
        Strings allowed;
        for (const auto& choice : constraint.choices)
            if (choice.opsets.contains(m_opset)) allowed.push_back(fmt::format("'{}'", choice.text));
        report("the attribute '{}' is '{}', but must be {} in opset {}", attribute.name, text, listedWithOr(allowed),
               m_opset);
    }

    const Node& m_node;
    const Source& m_source;
    const OperatorConstraints& m_constraints;
    Inference& m_facts;
    int m_opset;
    TypedPort m_firstOfVariable['Z' - 'A' + 1];
    std::vector<std::string> m_found;
};

}  // namespace
}  // namespace graphstep::onnx

namespace graphstep {

std::vector<std::string> onnxViolations(const Node& node, Inference& facts) {
    const Source& source = *node.source;
    const onnx::OperatorConstraints* constraints = onnx::constraintsOf(source.domain, source.type);
    if (!constraints || source.body || !node.meaning.op) return {};
    // A user's rule may give a standard name another meaning, in an opset that lacks the standard operator.
    const auto bindsIt = [&](const Binding* row) { return row->signature == node.meaning.signature; };
    if (std::ranges::none_of(onnxDialect().bindingsOf(source.type), bindsIt)) return {};
    return onnx::NodeCheck(node, *constraints, facts).run();
}

}  // namespace graphstep
