#include "core/formats/dialects.h"

#include "core/base/limits.h"
#include "core/formats/binding/binding.h"
#include "core/ops/control/call.h"
#include "core/ops/late_bound.h"
#include "core/ops/layout_question.h"

#include "core/formats/binding/validity.h"
#include "core/formats/format.h"
#include <fmt/format.h>

namespace graphstep {
namespace {

const Format* entryFor(std::string_view dialect) {
    const Format* format = formatNamed(dialect);
    return format && format->dialect ? format : nullptr;
}

std::string whyTooNew(const Source& source) {
    const Format* entry = entryFor(source.dialect);
    return entry && entry->whyTooNew ? entry->whyTooNew(source) : std::string();
}

const Binding* firstCovering(const std::vector<const Binding*>& rows, const Node& node, int version,
                             const std::vector<WeightPtr>& constants, bool anyDomain) {
    const Source& source = *node.source;
    for (const Binding* row : rows) {
        if ((!anyDomain && row->domain != source.domain) || !row->covers(version)) continue;
        if (!row->applies) return row;
        NodeReader reader(node, *row->signature, constants);
        try {
            if (row->applies(reader)) return row;
        } catch (const Error&) {
            return row;  // Reading it will meet the same error, and report it.
        }
    }
    return nullptr;
}

void checkInputPorts(NodeReader& reader, const PortList& ports) {
    const Node& node = reader.node();
    const int count = node.portCount();
    if (!ports.group() && count > ports.specs().size())
        throw Error("it has {} inputs, but takes at most {}", count, ports.specs().size());
    for (const PortSpec& spec : ports.specs())
        if (spec.arity == PortSpec::Arity::One && reader.position(spec.name) < 0)
            throw Error("the input '{}' is missing", spec.name);
    const PortSpec* group = ports.group();
    if (!group) return;
    for (int member = 0; member < ports.groupSize(count); ++member)
        if (const int position = ports.position(group->name, count) + member;
            !node.inputs[position] && node.source->regions().empty())
            throw Error("the input '{}' is not set", ports.nameAt(position, count));
    if (group->countAttribute.empty()) return;
    const AttributeValue* declared = reader.attribute(group->countAttribute);
    if (declared && toInteger(*declared) != ports.groupSize(count))
        throw Error("'{}' is {}, but the input '{}' has {} members", group->countAttribute, textOf(*declared),
                    group->name, ports.groupSize(count));
}

std::vector<int> dataInputsOf(const Binding& row, const NodeReader& reader) {
    const PortList& ports = row.signature->inputs;
    const int count = reader.node().portCount();
    std::vector<int> positions;
    const auto add = [&](std::string_view port) {
        const int first = ports.position(port, count);
        if (ports.group() && port == ports.group()->name)
            for (int member = 0; member < ports.groupSize(count); ++member) positions.push_back(first + member);
        else
            positions.push_back(first < count ? first : -1);
    };
    for (const std::string& port : row.dataOrder) add(port);
    if (row.dataOrder.empty())
        for (const PortSpec& spec : ports.specs())
            if (!reader.isParameter(spec.name)) add(spec.name);
    if (row.dataOrder.empty()) std::erase_if(positions, [&](int position) { return reader.isParameterAt(position); });
    while (!positions.empty() && positions.back() < 0) positions.pop_back();
    return positions;
}

/// The operator as it runs under a wrapping. Only the ranks of the ports are known here, from their layouts.
OperatorPtr unwrapped(const Node& node, const Meaning& meaning, const Dialect& dialect) {
    const Wrapping& wrapping = *node.source->wrapping;
    const auto factsFor = [](const std::vector<ValueId>& ids, const std::vector<LayoutChange>& changes) {
        std::vector<std::optional<Fact>> facts(ids.size());
        for (std::size_t index = 0; index < ids.size(); ++index) {
            if (!ids[index]) continue;
            facts[index].emplace();
            if (index < changes.size() && changes[index].from.defined())
                facts[index]->shape = Shape(changes[index].from.rank());
        }
        return facts;
    };
    const PortFacts ports(factsFor(node.inputs, wrapping.inputs), meaning.dataInputs,
                          factsFor(node.outputs, wrapping.outputs));
    const LayoutAnswer answer = ask(*meaning.op, LayoutQuestion(ports, wrapping.change, dialect.weightsFollow));
    if (!answer) throw Error("it cannot run in {}: it {}", wrapping.change.to.text(), answer.reason);

    const auto agrees = [](const LayoutChange& answered, const std::vector<LayoutChange>& recorded, std::size_t index) {
        const LayoutChange stored = index < recorded.size() ? recorded[index] : LayoutChange();
        return answered == stored || (!answered.changes() && !stored.changes());
    };
    bool same = true;
    for (int index = 0; index < ports.inputCount(); ++index)
        same = same &&
               (!ports.hasInput(index) || agrees(answer.inputs[index], wrapping.inputs, meaning.dataInputs[index]));
    for (int index = 0; index < ports.outputCount(); ++index)
        same = same && (!ports.hasOutput(index) || agrees(answer.outputs[index], wrapping.outputs, index));
    if (!same) throw Error("its ports' layouts do not fit running in {}", wrapping.change.to.text());
    return answer.op;
}

OperatorPtr operatorOf(const Binding& row, NodeReader& reader) {
    if (row.fields.empty()) return row.preset;
    return row.build(*row.preset, [&](void* family) {
        for (const Binding::Field& field : row.fields) field.read(reader, family);
    });
}

/// Null unless the graph computes an input that the row needs as a constant.
OperatorPtr boundLate(const Binding& row, NodeReader& reader) {
    LateBound late{row.preset};
    for (const Binding::Field& field : row.fields)
        if (field.location.kind == Location::Kind::ConstantInput)
            if (const Operand setting = reader.operand(field.location.name);
                setting.present() && !reader.constant(setting.input()))
                late.settings.push_back(setting);
    if (late.settings.empty()) return nullptr;
    std::vector<WeightPtr> constants(reader.node().inputs.size());
    for (int position = 0; position < constants.size(); ++position) constants[position] = reader.constant(position);
    // The other fields are read now as well, so that their ports and attributes count as understood.
    row.build(*row.preset, [&](void* family) {
        for (const Binding::Field& field : row.fields)
            if (field.location.kind != Location::Kind::ConstantInput) field.read(reader, family);
    });
    Node node = reader.node();
    node.meaning = {};
    late.make = [&row, node, constants, settings = late.settings](const std::vector<Tensor>& values) {
        std::vector<WeightPtr> known = constants;
        for (std::size_t index = 0; index < values.size(); ++index)
            known[settings[index].input()] = Weight::holding(values[index]);
        NodeReader informed(node, *row.signature, std::move(known));
        return operatorOf(row, informed);
    };
    return makeOperator(std::move(late));
}

Meaning meaningOfCall(const Node& node) {
    static const auto signature = std::make_shared<const Signature>(Signature{{{"input*"}}, {{"output*"}}});
    Meaning meaning{Meaning::Status::Whole, makeOperator(Call{*node.source->body}), {}, signature};
    for (int position = 0; position < node.portCount(); ++position) meaning.dataInputs.push_back(position);
    return meaning;
}

void requireWithinLimits(const Node& node) {
    try {
        requireAtMost(node.inputs.size(), "inputs", maxPorts);
        requireAtMost(node.outputs.size(), "outputs", maxPorts);
        requireAtMost(node.source->attributes.size(), "attributes", maxAttributes);
    } catch (const Error& error) {
        throw Error("the node '{}': {}", node.label(), error.what());
    }
}

std::string whyUnknown(const Source& source) {
    if (std::string tooNew = whyTooNew(source); !tooNew.empty()) return tooNew;
    const Dialect* dialect = dialectNamed(source.dialect);
    const auto inDomain = [&](const Binding* row) { return row->domain == source.domain; };
    if (dialect && std::ranges::any_of(dialect->bindingsOf(source.type), inDomain))
        return fmt::format("this version or mode of {} is not known", source.qualifiedType());
    return fmt::format("the operator {} is not known", source.qualifiedType());
}

}  // namespace

const Dialect* dialectNamed(std::string_view name) {
    const Format* entry = entryFor(name);
    return entry ? &entry->dialect() : nullptr;
}

std::vector<std::string_view> dialectNames() {
    std::vector<std::string_view> result;
    for (const Format& format : formats())
        if (format.dialect) result.push_back(format.name);
    return result;
}

const Binding* bindingOf(const Node& node, const std::vector<WeightPtr>& constants, const Dialect* rules) {
    const Source& source = *node.source;
    const int version = source.version == 0 ? INT_MAX : source.version;
    const Format* entry = whyTooNew(source).empty() ? entryFor(source.dialect) : nullptr;
    const auto builtIn = [&](int at) {
        return firstCovering(entry->dialect().bindingsOf(source.type), node, at, constants, false);
    };
    const Binding* row = entry ? builtIn(version) : nullptr;
    if (!row && rules) row = firstCovering(rules->bindingsOf(source.qualifiedType()), node, version, constants, true);
    if (!row && rules) row = firstCovering(rules->bindingsOf(source.type), node, version, constants, true);
    if (row || !entry || !entry->closestVersion) return row;
    const std::optional<int> closest = entry->closestVersion(source);
    return closest ? builtIn(*closest) : nullptr;
}

Source inDialectForm(Source source) {
    if (const Dialect* dialect = dialectNamed(source.dialect); dialect && dialect->normalize)
        for (Attribute& attribute : source.attributes)
            if (attribute.record.bytes.empty()) attribute.value = dialect->normalize(attribute.value);
    return source;
}

const Signature* signatureOf(const Node& node, const std::vector<WeightPtr>& constants, const Dialect* rules) {
    const Binding* row = bindingOf(node, constants, rules);
    return row ? row->signature.get() : nullptr;
}

Meaning meaningOf(const Graph& graph, const Node& node, const Dialect* rules) {
    return meaningOf(node, constantInputs(graph, node), graph.portValues(node), rules);
}

Meaning meaningOf(const Node& node, std::vector<WeightPtr> constants, PortValues values, const Dialect* rules) {
    if (node.source->body) return meaningOfCall(node);
    const Binding* row = bindingOf(node, constants, rules);
    if (!row) return {.problem = whyUnknown(*node.source)};

    const Dialect* dialect = dialectNamed(node.source->dialect);
    // A node that does not fit the row of another version is somebody's own operator under a standard name.
    const bool borrowed = !row->covers(node.source->version == 0 ? INT_MAX : node.source->version);
    Meaning meaning{.status = Meaning::Status::Whole, .signature = row->signature};
    NodeReader reader(node, *row->signature, std::move(constants), std::move(values));
    try {
        if (row->applies) row->applies(reader);
        checkInputPorts(reader, row->signature->inputs);
        meaning.op = boundLate(*row, reader);
        if (!meaning.op) meaning.op = operatorOf(*row, reader);
        meaning.dataInputs = dataInputsOf(*row, reader);
        const Format* entry = entryFor(node.source->dialect);
        if (dialect && entry->complete && std::ranges::count(dialect->bindingsOf(row->type), row) > 0)
            meaning.op = entry->complete(reader, meaning);
        if (node.source->wrapping && dialect) meaning.op = unwrapped(node, meaning, *dialect);
    } catch (const Error& error) {
        if (borrowed) return {.problem = whyUnknown(*node.source)};
        return {.status = Meaning::Status::Invalid, .signature = row->signature, .problem = error.what()};
    }

    std::vector<std::string> unread = reader.unreadAttributes();
    std::erase_if(unread, [&](const std::string& name) {
        return std::ranges::find(row->ignoredAttributes, name) != row->ignoredAttributes.end() ||
               (dialect && dialect->isAnnotation && dialect->isAnnotation(name));
    });
    if (!unread.empty()) {
        if (borrowed) return {.problem = whyUnknown(*node.source)};
        meaning.status = Meaning::Status::Partial;
        meaning.problem = fmt::format("the attribute '{}' is not understood", fmt::join(unread, "', '"));
    }
    return meaning;
}

std::vector<std::string> violationsOf(const Node& node, Inference& facts) {
    const Format* entry = entryFor(node.source->dialect);
    return entry && entry->violations ? entry->violations(node, facts) : std::vector<std::string>();
}

std::vector<WeightPtr> constantInputs(const Graph& graph, const Node& node) {
    std::vector<WeightPtr> constants(node.inputs.size());
    for (std::size_t index = 0; index < constants.size(); ++index)
        if (node.inputs[index]) constants[index] = graph.value(node.inputs[index]).weight;
    return constants;
}

void bindGraph(Graph& graph, const Dialect* rules) {
    // Constant nodes go first, since a consumer may stand before them in the file.
    for (const bool sourcesOnly : {true, false}) {
        for (const NodeId id : graph.nodes()) {
            Node& node = graph.node(id);
            if (node.inputs.empty() != sourcesOnly) continue;
            requireWithinLimits(node);
            node.meaning = meaningOf(graph, node, rules);
            if (WeightPtr constant = constantOf(node.meaning); constant && !node.outputs.empty() && node.outputs[0])
                graph.value(node.outputs[0]).weight = std::move(constant);
        }
    }
}

}  // namespace graphstep
