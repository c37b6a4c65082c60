#pragma once

#include "core/formats/onnx/attributes.h"
#include "core/formats/onnx/layouts.h"
#include "core/formats/onnx/schema.h"
#include "core/formats/onnx/tensor_writer.h"
#include "core/formats/onnx/types.h"

// The parts of an ONNX file, for models that no writer of ours would make.
namespace graphstep::test {

using namespace onnx;
using wire::Message;
using Messages = std::vector<Message>;

inline Message withAll(Message message, std::uint32_t number, const Messages& parts) {
    for (const Message& part : parts) message.message(number, part);
    return message;
}

inline Message nodeProto(std::string_view type, const Strings& inputs, const Strings& outputs,
                         const Messages& attributes = {}) {
    Message node;
    for (const std::string& input : inputs) node.bytes(node_field::Input, input);
    for (const std::string& output : outputs) node.bytes(node_field::Output, output);
    return withAll(node.bytes(node_field::Type, type), node_field::Attribute, attributes);
}

inline Message infoProto(std::string_view name, const Shape& shape, DType dtype = DType::Float32) {
    return Message().bytes(value_field::Name, name).message(value_field::Type, Types().write({dtype, shape}));
}

inline Message graphProto(const Messages& nodes, const Messages& inputs, const Messages& outputs,
                          const Messages& weights = {}) {
    const Message graph = withAll(withAll({}, graph_field::Node, nodes), graph_field::Initializer, weights);
    return withAll(withAll(graph, graph_field::Input, inputs), graph_field::Output, outputs);
}

inline Message modelProto(const Message& graph, int irVersion = 8, int opset = 17) {
    return Message()
        .integer(model_field::IrVersion, irVersion)
        .message(model_field::Graph, graph)
        .message(model_field::Opset, opsetEntry("", opset));
}

inline Message weightProto(DType dtype, std::int64_t count) {
    return Message()
        .integer(tensor_field::Dims, count)
        .integer(tensor_field::Type, onnxCodeOf(dtype))
        .bytes(tensor_field::Name, "w");
}

inline Message modelOfWeight(const Message& weight) {
    return modelProto(graphProto({nodeProto("Identity", {"w"}, {"y"})}, {}, {infoProto("y", {Dim()})}, {weight}));
}

inline Message externalModel(std::string_view location) {
    return modelOfWeight(weightProto(DType::Int8, 3)
                             .message(tensor_field::External, keyValueEntry("location", location))
                             .message(tensor_field::External, keyValueEntry("offset", "1"))
                             .integer(tensor_field::Location, externalLocation));
}

inline Message callProto(std::string_view function, const std::string& from, const std::string& to,
                         const Messages& attributes = {}) {
    return nodeProto(function, {from}, {to}, attributes).bytes(node_field::Domain, "local");
}

inline Message functionProto(std::string_view name, const Messages& nodes) {
    return withAll({}, function_field::Node, nodes)
        .bytes(function_field::Name, name)
        .bytes(function_field::Domain, "local")
        .bytes(function_field::Input, "a")
        .bytes(function_field::Output, "b");
}

}  // namespace graphstep::test
