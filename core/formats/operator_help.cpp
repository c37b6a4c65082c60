#include "core/formats/operator_help.h"

#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/formats/format.h"
#include "core/ops/description.h"

namespace graphstep {
namespace {

Strings portWords(const PortList& ports) {
    Strings words;
    for (const PortSpec& port : ports.specs())
        words.push_back(port.name + (port.arity == PortSpec::Arity::Optional ? " (optional)"
                                     : port.arity == PortSpec::Arity::Group  ? " (any number)"
                                                                             : ""));
    return words;
}

/// The families hold these defaults as an empty list, since their length depends on the rank.
std::string defaultOfList(std::string_view name) {
    for (const std::string_view ones : {"strides", "stride", "dilations", "dilation", "dilate"})
        if (name == ones) return "1 on each axis";
    for (const std::string_view zeros : {"pads", "pad", "padding", "output_padding", "adj"})
        if (name == zeros) return "0 on each axis";
    return {};
}

/// What the row writes for its preset, which is what an absent attribute leaves in place.
std::string presetText(const Binding& row, const Binding::Field& field, const std::string& name) {
    Spelling spelling;
    try {
        if (field.write) field.write(row.preset->parameters(*row.familyType), nullptr, spelling);
    } catch (const Error&) {
        return {};  // The preset has no spelling, as with a type that follows the input's.
    }
    const AttributeValue* value = spelling.source.find(name);
    const auto* list = value ? std::get_if<Ints>(value) : nullptr;
    return !value || (list && list->empty()) ? std::string() : textOf(*value);
}

std::string whenAbsent(const Binding& row, const Binding::Field& field, const std::string& name) {
    const Location& location = field.location;
    if (location.name == name && location.required) return "required";
    if (location.name == name && location.fallback.index() != 0) return textOf(location.fallback);
    // A custom piece has defaults of its own, which its preset need not show.
    const std::string preset = location.name == name ? presetText(row, field, name) : "";
    return preset.empty() ? defaultOfList(name) : preset;
}

std::vector<OperatorHelp::Parameter> attributesOf(const Binding& row, const Graph& graph, const Node& node) {
    std::vector<OperatorHelp::Parameter> attributes;
    // Reading the node again shows which attributes each piece of the row asks for.
    Strings asked;
    NodeReader reader(node, *row.signature, constantInputs(graph, node), graph.portValues(node));
    reader.logAttributesTo(asked);
    const auto noteAsked = [&](const Binding::Field& field) {
        for (const std::string& name : std::exchange(asked, {}))
            if (std::ranges::count(attributes, name, &OperatorHelp::Parameter::name) == 0)
                attributes.push_back({name, whenAbsent(row, field, name)});
    };
    if (row.applies) row.applies(reader);
    noteAsked({});
    row.build(*row.preset, [&](void* family) {
        for (const Binding::Field& field : row.fields) {
            try {
                field.read(reader, family);
            } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
                // An invalid node needs its help most of all. The inspector already shows what is wrong with it.
            }
            noteAsked(field);
        }
    });
    return attributes;
}

}  // namespace

OperatorHelp helpFor(const Graph& graph, const Node& node, const Dialect* rules) {
    OperatorHelp help;
    if (const Format* format = formatNamed(node.source->dialect); format && format->specificationOf)
        help.specification = format->specificationOf(*node.source);
    const Binding* row = bindingOf(node, constantInputs(graph, node), rules);
    if (node.meaning.op || row) help.description = descriptionOf(node.meaning.op ? *node.meaning.op : *row->preset);
    if (!row) return help;
    help.inputs = portWords(row->signature->inputs);
    help.outputs = portWords(row->signature->outputs);
    help.attributes = attributesOf(*row, graph, node);
    return help;
}

}  // namespace graphstep
