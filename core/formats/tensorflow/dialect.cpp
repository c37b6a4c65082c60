#include "core/formats/tensorflow/dialect.h"

#include "core/formats/tensorflow/values.h"

#include "core/formats/tensorflow/new_nodes.h"
#include <unordered_map>

namespace graphstep::tensorflow {
namespace {

struct TypedDialect {
    Dialect dialect{"tensorflow"};
    std::unordered_map<const PortSpec*, std::string> typeAttributes;
};

bool typesIndices(std::string_view attribute) {
    constexpr std::string_view names[] = {"Index",     "Taxis",  "Tblock_shape", "Tcrops",     "Tdim",
                                          "Tidx",      "Tindex", "Tlen",         "Tmultiples", "Tnumsegments",
                                          "Tpaddings", "Tperm",  "Tshape",       "index_type", "shape_type"};
    return std::ranges::count(names, attribute) > 0;
}

/// Takes the types off the names of a row's input ports.
void separatePortTypes(Binding& row, TypedDialect& typed) {
    std::vector<PortSpec> ports = row.signature->inputs.specs();
    Strings attributes;
    for (PortSpec& port : ports) {
        const std::size_t colon = port.name.find(':');
        const std::string type = colon == std::string::npos ? "T" : port.name.substr(colon + 1);
        const std::optional<DType> fixed = dtypeNamed(type);
        port.name = port.name.substr(0, colon);
        if (fixed) port.types = {*fixed};
        if (typesIndices(type) && port.types.empty()) port.types = {DType::Int32, DType::Int64};
        attributes.push_back(fixed ? "" : type);
    }
    row.signature->inputs = std::move(ports);
    for (std::size_t index = 0; index < attributes.size(); ++index) {
        if (attributes[index].empty()) continue;
        typed.typeAttributes[&row.signature->inputs.specs()[index]] = attributes[index];
        row.ignoredAttributes.push_back(attributes[index]);
    }
}

TypedDialect makeTypedDialect() {
    TypedDialect typed;
    typed.dialect.defaultPorts = {{{"x"}}, {{"output"}}};
    typed.dialect.isAnnotation = [](std::string_view name) { return name.starts_with('_'); };
    typed.dialect.checkNew = checkNewNode;
    typed.dialect.imageLayout = Layout::channelsLast;
    typed.dialect.weightLayouts = {Layout("HWIO"), Layout("DHWIO")};
    for (const auto bind : {bindControl, bindLayers, bindMovement, bindPointwise, bindSignals}) bind(typed.dialect);
    for (const auto& row : typed.dialect.bindings()) separatePortTypes(*row, typed);
    return typed;
}

const TypedDialect& typedDialect() {
    static const TypedDialect typed = makeTypedDialect();
    return typed;
}

}  // namespace

std::string_view typeAttributeOf(const PortSpec& port) {
    const auto found = typedDialect().typeAttributes.find(&port);
    return found == typedDialect().typeAttributes.end() ? std::string_view() : found->second;
}

Codec<DType> typeCodec() {
    const auto decode = [](const AttributeValue& value) {
        if (const DType dtype = elementType(&value); dtype != DType::Unknown) return dtype;
        throw Error("expected an element type, not '{}'", textOf(value));
    };
    return {decode, plainCodec<DType>().encode};
}

std::function<bool(NodeReader&)> isOff(const char* attribute) {
    return [attribute](NodeReader& reader) {
        const AttributeValue* value = reader.attribute(attribute);
        return !value || !toBool(*value);
    };
}

}  // namespace graphstep::tensorflow

namespace graphstep {

const Dialect& tensorflowDialect() {
    return tensorflow::typedDialect().dialect;
}

}  // namespace graphstep
