#include "core/formats/binding/respell.h"

#include "core/formats/binding/binding.h"
#include "core/formats/binding/validity.h"
#include "core/formats/dialects.h"
#include "core/formats/format.h"
#include "core/ir/node_builder.h"
#include "core/ops/inference.h"
#include "core/ops/quantization/quantized_operator.h"
#include <numeric>

namespace graphstep {
namespace {

/// A row spells either the operator itself or the one inside a Quantized.
const void* parametersFor(const Binding& row, const Operator& op) {
    const void* own = op.parameters(*row.familyType);
    return own ? own : withoutQuantization(op).parameters(*row.familyType);
}

bool takesType(const PortSpec& port, DType dtype) {
    return port.types.empty() || dtype == DType::Unknown || std::ranges::count(port.types, dtype) > 0;
}

/// Gives `draft` the record and the constants that a row wrote, and the meaning that they read back as.
Respelled readBack(const Binding& row, Spelling spelling, Node draft, std::vector<WeightPtr> constants,
                   PortValues values, const Dialect* rules) {
    Respelled result;
    const int count = draft.portCount();
    for (auto& [port, tensor] : spelling.constants) {
        const int position = row.signature->inputs.position(port, count);
        if (position < 0 || (position >= count && !tensor)) continue;
        if (position >= draft.inputs.size()) draft.inputs.resize(position + 1);
        constants.resize(draft.inputs.size());
        // The parameter may have to keep a narrower type than the one that numbers are written in.
        const bool keepsType =
            tensor && constants[position] && isInteger(constants[position]->dtype) == isInteger(tensor.dtype());
        if (keepsType) tensor = tensor.cast(constants[position]->dtype);
        const PortSpec* spec = row.signature->inputs.at(position, static_cast<int>(draft.inputs.size()));
        if (tensor && spec && !takesType(*spec, tensor.dtype())) tensor = tensor.cast(spec->types.front());
        constants[position] = tensor ? Weight::holding(tensor) : nullptr;
        if (!tensor) draft.inputs[position] = {};
        if (tensor) result.constants.emplace_back(position, tensor);
    }
    draft.source = std::make_shared<const Source>(inDialectForm(std::move(spelling.source)));

    Node trial = draft;
    for (const auto& constant : result.constants)
        trial.inputs[constant.first] = ValueId(0);  // Only its presence is read.
    draft.meaning = meaningOf(trial, std::move(constants), std::move(values), rules);
    result.node = std::move(draft);
    return result;
}

/// For each of a row's inputs, the position of the data input that goes there, or -1. Throws Error if they do not fit.
std::vector<int> placedData(const Binding& row, const PortFacts& facts) {
    const PortList& ports = row.signature->inputs;
    std::vector<std::string> order = row.dataOrder;
    const auto isParameter = [&](const PortSpec& spec) {
        return std::ranges::any_of(row.fields, [&](const Binding::Field& field) {
            return field.location.kind != Location::Kind::Attribute && field.location.name == spec.name;
        });
    };
    if (order.empty())
        for (const PortSpec& spec : ports.specs())
            if (!isParameter(spec)) order.push_back(spec.name);
    const int grouped = ports.group() ? facts.inputCount() - static_cast<int>(order.size()) + 1 : 0;
    if (grouped < 0) throw Error("it takes more than {} inputs", facts.inputCount());

    const int count = static_cast<int>(ports.specs().size()) + (ports.group() ? grouped - 1 : 0);
    std::vector<int> origins(count, -1);
    int next = 0;
    for (const std::string& port : order) {
        const int members = ports.group() && port == ports.group()->name ? grouped : 1;
        for (int member = 0; member < members; ++member, ++next) {
            if (!facts.hasInput(next)) continue;
            if (ports.position(port, count) < 0) throw Error("it has no port for input {}", next);
            origins[ports.position(port, count) + member] = facts.dataInputs()[next];
        }
    }
    for (; next < facts.inputCount(); ++next)
        if (facts.hasInput(next)) throw Error("it has no port for input {}", next);
    return origins;
}

/// The operator with `change` made to each Operand that a field of the row spells.
OperatorPtr withOperands(const Binding& row, const Operator& op,
                         const std::function<void(const Location&, Operand&)>& change) {
    return row.build(op, [&](void* family) {
        for (const Binding::Field& field : row.fields)
            if (field.operand) change(field.location, field.operand(family));
    });
}

/// An attribute holds plain numbers, whatever the type and shape of the tensor that they came from.
Tensor asPlainNumbers(const Tensor& value) {
    if (isFloat(value.dtype()) && value.rank() == 0) return value.cast(DType::Float64);
    if (isInteger(value.dtype()) && value.rank() == 0) return value.cast(DType::Int64);
    return isInteger(value.dtype()) && value.rank() > 1 ? Tensor::list(value.integers()) : value;
}

/// Writes one new node with one row. Each step throws Error with the reason why the row does not do.
class RowWriter {
public:
    RowWriter(const Binding& row, const Operator& op, const PortFacts& ports)
        : m_row(row), m_ports(ports), m_origins(placedData(row, ports)) {
        m_op = withOperands(row, op, [&](const Location& location, Operand& operand) {
            if (const Tensor value = ports.value(operand))
                operand = Operand(location.kind == Location::Kind::Attribute ? asPlainNumbers(value) : value);
            else if (operand.present() && location.kind == Location::Kind::Input)
                m_origins.at(row.signature->inputs.position(location.name, portCount())) = operand.input();
        });
    }

    /// Nothing if the row is about something else, such as another function of the same family.
    std::optional<Respelled> write(Source source, const std::vector<ValueId>& inputs) const {
        Spelling spelling = writtenFields(std::move(source));
        Node draft;
        for (int position = 0; position < portCount(); ++position)
            draft.inputs.push_back(m_origins[position] < 0 ? ValueId() : ValueId(position));
        while (!m_row.signature->inputs.group() && !draft.inputs.empty() && !draft.inputs.back())
            draft.inputs.pop_back();
        for (int index = 0; index < m_ports.outputCount(); ++index)
            draft.outputs.push_back(m_ports.hasOutput(index) ? ValueId(portCount() + index) : ValueId());
        while (!draft.outputs.empty() && !draft.outputs.back()) draft.outputs.pop_back();
        requireOutputsFit(draft.outputs.size());
        const std::size_t count = draft.inputs.size();
        Respelled result =
            readBack(m_row, std::move(spelling), std::move(draft), std::vector<WeightPtr>(count), {}, nullptr);
        if (result.node.meaning.status != Meaning::Status::Whole || !meansTheSame(result)) return std::nullopt;
        requireValid(result);
        if (const auto check = dialectNamed(result.node.source->dialect)->checkNew)
            check(*m_op, m_ports, *result.node.source);
        for (ValueId& input : result.node.inputs)
            if (input) input = inputs.at(m_origins[input.index()]);
        result.node.outputs.clear();
        return result;
    }

private:
    int portCount() const { return static_cast<int>(m_origins.size()); }

    Spelling writtenFields(Source source) const {
        const PortList& ports = m_row.signature->inputs;
        if (ports.group() && !ports.group()->countAttribute.empty())
            source.set(ports.group()->countAttribute, std::int64_t{ports.groupSize(portCount())});
        Spelling spelling{std::move(source)};
        const void* family = m_op->parameters(*m_row.familyType);
        for (const Binding::Field& field : m_row.fields) {
            const Location& location = field.location;
            const bool wired =
                location.kind == Location::Kind::Input && m_origins.at(ports.position(location.name, portCount())) >= 0;
            // An attribute at the preset's value is left out, since older versions may not have it.
            const bool mayBeLeftOut = !location.required && location.fallback.index() == 0;
            if (field.write && !wired)
                field.write(family, mayBeLeftOut ? m_row.preset->parameters(*m_row.familyType) : nullptr, spelling);
        }
        for (const auto& complete : m_row.completions) complete(family, m_ports, spelling.source);
        return spelling;
    }

    void requireOutputsFit(std::size_t count) const {
        const PortList& results = m_row.signature->outputs;
        if (!results.group() && count > results.specs().size()) throw Error("it has no output {}", count - 1);

        for (int index = 0; index < std::max(count, results.specs().size()); ++index) {
            const PortSpec* port = results.group() ? results.group() : &results.specs()[index];
            if (port->arity != PortSpec::Arity::Optional && port->role != PortSpec::Role::Hidden &&
                !m_ports.hasOutput(index))
                throw Error("it needs the output '{}'", port->name);
        }
    }

    bool meansTheSame(const Respelled& written) const {
        const Operator& read = *written.node.meaning.op;
        if (!read.parameters(*m_row.familyType)) return false;
        const OperatorPtr rewired = withOperands(m_row, read, [&](const Location&, Operand& operand) {
            if (operand.input() < 0) return;
            const auto constant = std::ranges::find(written.constants, operand.input(), &std::pair<int, Tensor>::first);
            operand = constant != written.constants.end() ? Operand(constant->second)
                                                          : Operand::fromInput(m_origins.at(operand.input()));
        });
        return canonicalForm(rewired, m_ports)->equals(*canonicalForm(m_op, m_ports));
    }

    void requireValid(const Respelled& written) const {
        Node node = written.node;
        std::vector<Inference::Entry> inputs(node.inputs.size());
        std::vector<Inference::Entry> outputs;
        for (std::size_t position = 0; position < inputs.size(); ++position)
            if (node.inputs[position])
                inputs[position] = {ValueId(position),
                                    m_ports.inputsByPosition().at(m_origins[position]).value_or(Fact())};
        for (const auto& [position, tensor] : written.constants)
            inputs[position] = {node.inputs[position] = ValueId(position), Fact::of(tensor)};
        for (int position = 0; position < node.portCount(); ++position) {
            const DType dtype = inputs[position].fact.dtype;
            if (const PortSpec* port = m_row.signature->inputs.at(position, node.portCount());
                port && !takesType(*port, dtype))
                throw Error("the input '{}' cannot be {}", port->name, nameOf(dtype));
        }
        for (int index = 0; index < node.outputs.size(); ++index)
            outputs.push_back({node.outputs[index], m_ports.output(index)});
        Inference facts(std::move(inputs), node.meaning.dataInputs, 0, std::move(outputs), nullptr);
        if (const auto findings = facts.apply(*node.meaning.op); !findings.conflicts.empty())
            throw Error("{}", findings.conflicts[0].message);
        if (const Strings violations = violationsOf(node, facts); !violations.empty()) throw Error("{}", violations[0]);
    }

    const Binding& m_row;
    const PortFacts& m_ports;
    /// For each of the row's inputs, a position among the given ones, or -1.
    std::vector<int> m_origins;
    /// With literals for the Operands whose values are known.
    OperatorPtr m_op;
};

/// The version in which a row would write a new node. Nothing if the target lacks the row.
std::optional<int> versionFor(const Binding& row, const OperatorSet& target) {
    if (!row.writable && row.completions.empty()) return std::nullopt;
    if (!row.domain.empty() && !target.domains.contains(row.domain)) return std::nullopt;
    const int version = row.domain.empty() ? target.version : target.domains.at(row.domain);
    return row.covers(version == 0 ? INT_MAX : version) ? std::optional(version) : std::nullopt;
}

/// `forms` all mean the same, and the earlier ones are preferred.
Spelled spellAnyOf(const OperatorSet& target, const std::vector<OperatorPtr>& forms, const std::vector<ValueId>& inputs,
                   const PortFacts& ports) {
    const Dialect* dialect = dialectNamed(target.dialect);
    if (!dialect) return {{}, fmt::format("there is no dialect '{}'", target.dialect)};
    constexpr std::size_t mostReasons = 3;
    Strings reasons;
    for (const bool standard : {true, false})
        for (const OperatorPtr& form : forms)
            for (const auto& row : dialect->bindings()) {
                if (!form->parameters(*row->familyType) || row->domain.empty() != standard) continue;
                const std::optional<int> version = versionFor(*row, target);
                if (!version) continue;
                try {
                    const Source source{target.dialect, row->domain, row->type, *version, row->fixedAttributes};
                    if (auto node = RowWriter(*row, *form, ports).write(source, inputs)) return {std::move(node), {}};
                } catch (const Error& error) {
                    const std::string reason = fmt::format("{}: {}", row->type, error.what());
                    if (reasons.size() < mostReasons && std::ranges::count(reasons, reason) == 0)
                        reasons.push_back(reason);
                }
            }
    const std::string failure =
        fmt::format("{} has no {}{}", formatNamed(target.dialect)->title,
                    reasons.empty() ? "operator for this " : "form of this ", forms.back()->family());
    return {{}, reasons.empty() ? failure : fmt::format("{} ({})", failure, fmt::join(reasons, "; "))};
}

}  // namespace

std::optional<Respelled> respell(const Graph& graph, const Node& node, const OperatorPtr& op, const Dialect* rules) {
    if (node.meaning.status != Meaning::Status::Whole) return std::nullopt;
    if (op->equals(*node.meaning.op)) return Respelled{node};
    std::vector<WeightPtr> constants = constantInputs(graph, node);
    const Binding* row = bindingOf(node, constants, rules);
    const void* now = row ? parametersFor(*row, *op) : nullptr;
    if (!now || !row->writable || node.source->wrapping) return std::nullopt;
    const void* before = parametersFor(*row, *node.meaning.op);
    Spelling spelling{.source = *node.source, .quantized = op->as<Quantized>() != nullptr};
    try {
        for (const Binding::Field& field : row->fields)
            if (field.write) field.write(now, before, spelling);
    } catch (const Error&) {
        return std::nullopt;
    }
    Respelled result = readBack(*row, std::move(spelling), node, std::move(constants), graph.portValues(node), rules);
    const Meaning& meaning = result.node.meaning;
    if (meaning.status != Meaning::Status::Whole || !meaning.op->equals(*op)) return std::nullopt;
    return result;
}

Spelled spell(const OperatorSet& target, const OperatorPtr& op, const std::vector<ValueId>& inputs,
              const PortFacts& ports, PreferredForm preferred) {
    const OperatorPtr canonical = canonicalForm(op, ports);
    if (canonical->equals(*op)) return spellAnyOf(target, {op}, inputs, ports);
    return preferred == PreferredForm::Canonical ? spellAnyOf(target, {canonical, op}, inputs, ports)
                                                 : spellAnyOf(target, {op, canonical}, inputs, ports);
}

Spelled spell(const Graph& graph, const OperatorPtr& op, const std::vector<ValueId>& data) {
    return spell(OperatorSet{graph.dialect, graph.version}, op, data);
}

std::optional<Source> recordWithSubgraphs(const OperatorSet& target, const Operator& op) {
    for (const auto& row : dialectNamed(target.dialect)->bindings()) {
        const void* family = op.parameters(*row->familyType);
        if (!family || !versionFor(*row, target)) continue;
        Spelling spelling{{target.dialect, row->domain, row->type, target.version, row->fixedAttributes}};
        for (const Binding::Field& field : row->fields)
            if (field.location.kind == Location::Kind::Attribute) field.write(family, nullptr, spelling);
        return std::move(spelling.source);
    }
    return std::nullopt;
}

Spelled spell(const OperatorSet& target, const OperatorPtr& op, const std::vector<ValueId>& data) {
    std::vector<std::optional<Fact>> facts(data.size());
    for (std::size_t index = 0; index < data.size(); ++index)
        if (data[index]) facts[index].emplace();
    std::vector<int> positions(data.size());
    std::iota(positions.begin(), positions.end(), 0);
    return spellAnyOf(target, {op}, data, PortFacts(std::move(facts), std::move(positions), {Fact()}));
}

}  // namespace graphstep
