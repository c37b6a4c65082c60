#include "core/formats/nnvm/variables.h"

#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/mxnet_params.h"
#include "core/ir/topology.h"

#include <array>
#include <ranges>

namespace graphstep {
namespace {

constexpr std::array nnvmTypes{DType::Float32, DType::Float64, DType::Float16, DType::UInt8,  DType::Int32, DType::Int8,
                               DType::Int64,   DType::Int16,   DType::UInt16,  DType::UInt32, DType::UInt64};

std::string variableKey(const Source& variable, const std::string& name) {
    return variable.dialect == "mxnet" ? "__" + name + "__" : name;
}

bool onlyRestates(const Node& node) {
    const std::string& type = node.source->type;
    return node.transform || type == "__layout_transform__" || type == "transpose" || type == "amp_cast" ||
           type == "_rnn_param_concat";
}

}  // namespace

DType typeOfCode(std::string_view dialect, std::int64_t code) {
    if (dialect == "mxnet") return mxnetType(code);
    return code >= 0 && code < std::ssize(nnvmTypes) ? nnvmTypes[code] : DType::Unknown;
}

int codeOfType(std::string_view dialect, DType dtype) {
    if (dialect == "mxnet") return mxnetTypeCode(dtype);
    const auto* found = std::ranges::find(nnvmTypes, dtype);
    return found == nnvmTypes.end() ? -1 : static_cast<int>(found - nnvmTypes.begin());
}

std::optional<Shape> shapeOfSpelling(const Ints& sizes, bool exact) {
    if ((sizes.empty() && !exact) || sizes.size() > maxRank) return std::nullopt;
    Shape shape;
    for (const std::int64_t size : sizes) shape.push_back(size < (exact ? 0 : 1) ? Dim() : Dim(size));
    return shape;
}

Ints spellingOfShape(const std::optional<Shape>& shape, bool exact) {
    Ints sizes;
    for (const Dim& dim : shape.value_or(Shape())) sizes.push_back(dim.constant().value_or(exact ? -1 : 0));
    return sizes;
}

Fact declaredFact(const Source& variable) {
    Fact fact;
    if (const AttributeValue* shape = variable.find(variableKey(variable, "shape")); shape && textOf(*shape) != "None")
        fact.shape = shapeOfSpelling(toIntegers(*shape), hasNumpyShapes(variable.version));
    if (const AttributeValue* dtype = variable.find(variableKey(variable, "dtype"))) {
        const auto named = dtypeNamed(textOf(*dtype));
        fact.dtype = named ? *named : typeOfCode(variable.dialect, toInteger(*dtype));
    }
    return fact;
}

void declareFact(Source& variable, const Fact& fact, bool addsShape) {
    Fact declared;
    try {
        declared = declaredFact(variable);
    } catch (const Error&) {
        return;  // It was reported on loading, and stays as it was.
    }
    const auto allows = [](const Dim& said, const Dim& dim) { return !said.known() || said == dim; };
    if (fact.shape && (declared.shape ? !std::ranges::equal(*declared.shape, *fact.shape, allows) : addsShape))
        variable.set(variableKey(variable, "shape"), spellingOfShape(fact.shape, hasNumpyShapes(variable.version)));
    const bool implied = declared.dtype == DType::Unknown && (!addsShape || fact.dtype == DType::Float32);
    if (const int code = codeOfType(variable.dialect, fact.dtype);
        code >= 0 && !implied && declared.dtype != fact.dtype)
        variable.set(variableKey(variable, "dtype"), std::int64_t{code});
}

std::vector<PortSpec::Role> variableRoles(const Graph& graph) {
    using enum PortSpec::Role;
    std::vector<PortSpec::Role> roles(graph.valueCount(), Data);
    const Topology topology(graph);
    for (const NodeId id : std::views::reverse(topology.order())) {
        const Node& node = graph.node(id);
        const bool passesOn = onlyRestates(node) && !node.outputs.empty() && node.outputs[0];
        for (int position = 0; position < node.portCount(); ++position) {
            const auto& signature = node.meaning.signature;
            const PortSpec* port = signature ? signature->inputs.at(position, node.portCount()) : nullptr;
            const PortSpec::Role role = passesOn ? roles[node.outputs[0].index()] : port ? port->role : Data;
            if (node.inputs[position] && (role == Weight || role == Auxiliary))
                roles[node.inputs[position].index()] = std::max(roles[node.inputs[position].index()], role);
        }
    }
    return roles;
}

}  // namespace graphstep
