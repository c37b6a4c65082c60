#include "core/formats/binding/respell.h"

#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/ir/node_builder.h"
#include "core/ops/quantization/quantized_operator.h"

namespace graphstep {
namespace {

/// A row spells either the operator itself or the one inside a Quantized.
const void* parametersFor(const Binding& row, const Operator& op) {
    const void* own = op.parameters(*row.familyType);
    return own ? own : withoutQuantization(op).parameters(*row.familyType);
}

/// Writes `op` with a row, over what `draft` has, and keeps the result only if it reads back as `op`.
std::optional<Respelled> writtenWith(const Binding& row, const Operator& op, const Operator* before, Node draft,
                                     std::vector<WeightPtr> constants, PortValues values, const Dialect* rules) {
    const void* now = parametersFor(row, op);
    if (!row.writable || !now) return std::nullopt;
    Spelling spelling{.source = *draft.source, .quantized = op.as<Quantized>() != nullptr};
    try {
        for (const Binding::Field& field : row.fields)
            if (field.write) field.write(now, before ? parametersFor(row, *before) : nullptr, spelling);
    } catch (const Error&) {
        return std::nullopt;
    }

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
        constants[position] = tensor ? Weight::holding(tensor) : nullptr;
        if (!tensor) draft.inputs[position] = {};
        if (tensor) result.constants.emplace_back(position, tensor);
    }
    draft.source = std::make_shared<const Source>(inDialectForm(std::move(spelling.source)));

    Node trial = draft;
    for (const auto& constant : result.constants)
        trial.inputs[constant.first] = ValueId(0);  // Only its presence is read.
    draft.meaning = meaningOf(trial, std::move(constants), std::move(values), rules);
    if (draft.meaning.status != Meaning::Status::Whole || !draft.meaning.op->equals(op)) return std::nullopt;
    result.node = std::move(draft);
    return result;
}

/// Puts the data where a row has its data ports. False if they do not fit.
bool placeData(const Binding& row, const std::vector<ValueId>& data, Node& node, Source& source) {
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
    const int grouped = ports.group() ? static_cast<int>(data.size()) - static_cast<int>(order.size()) + 1 : 0;
    if (grouped < 0 || (!ports.group() && data.size() > order.size())) return false;

    const int count = static_cast<int>(ports.specs().size()) + (ports.group() ? grouped - 1 : 0);
    node.inputs.assign(count, ValueId());
    auto next = data.begin();
    for (const std::string& port : order) {
        const int members = ports.group() && port == ports.group()->name ? grouped : 1;
        for (int member = 0; member < members && next != data.end(); ++member, ++next)
            if (const int position = ports.position(port, count); position >= 0) node.inputs[position + member] = *next;
    }
    while (!ports.group() && !node.inputs.empty() && !node.inputs.back()) node.inputs.pop_back();
    if (ports.group() && !ports.group()->countAttribute.empty())
        source.set(ports.group()->countAttribute, std::int64_t{grouped});
    return true;
}

}  // namespace

std::optional<Respelled> respell(const Graph& graph, const Node& node, const OperatorPtr& op, const Dialect* rules) {
    if (node.meaning.status != Meaning::Status::Whole) return std::nullopt;
    if (op->equals(*node.meaning.op)) return Respelled{node};
    std::vector<WeightPtr> constants = constantInputs(graph, node);
    const Binding* row = bindingOf(node, constants, rules);
    if (!row || node.source->wrapping) return std::nullopt;
    return writtenWith(*row, *op, node.meaning.op.get(), node, std::move(constants), graph.portValues(node), rules);
}

std::optional<Respelled> spell(const Graph& graph, const OperatorPtr& op, const std::vector<ValueId>& data) {
    const Dialect* dialect = dialectNamed(graph.dialect);
    if (!dialect) return std::nullopt;
    for (const auto& row : dialect->bindings()) {
        if (!op->parameters(*row->familyType) || !row->domain.empty() ||
            !row->covers(graph.version == 0 ? INT_MAX : graph.version))
            continue;
        Source source{
            .dialect = graph.dialect, .type = row->type, .version = graph.version, .attributes = row->fixedAttributes};
        Node node;
        if (!placeData(*row, data, node, source)) continue;
        node.source = std::make_shared<const Source>(std::move(source));
        const std::size_t inputCount = node.inputs.size();
        if (auto result =
                writtenWith(*row, *op, nullptr, std::move(node), std::vector<WeightPtr>(inputCount), {}, nullptr))
            return result;
    }
    return std::nullopt;
}

}  // namespace graphstep
