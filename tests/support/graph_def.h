#pragma once

#include "core/formats/tensorflow/schema.h"
#include "core/formats/tensorflow/values.h"

namespace graphstep::test {

/// Writes the nodes of a TensorFlow graph or function.
class GraphDef {
public:
    /// A value, or the message that spells one.
    struct Setting {
        std::string name;
        AttributeValue value;
        wire::Message spelled;
    };

    static Setting function(std::string attribute, std::string_view name) {
        using namespace tensorflow;
        return {std::move(attribute),
                {},
                wire::Message().message(tensorflow::value_field::Function,
                                        wire::Message().bytes(reference_field::Name, name))};
    }

    GraphDef& node(std::string_view name, std::string_view type, const Strings& inputs = {},
                   const std::vector<Setting>& settings = {}) {
        using namespace tensorflow;
        wire::Message& node = m_nodes.emplace_back();
        node.bytes(tensorflow::node_field::Name, name).bytes(tensorflow::node_field::Type, type);
        for (const std::string& input : inputs) node.bytes(tensorflow::node_field::Input, input);
        for (const Setting& setting : settings)
            node.message(tensorflow::node_field::Attribute,
                         wire::Message()
                             .bytes(tensorflow::entry_field::Key, setting.name)
                             .message(tensorflow::entry_field::Value,
                                      setting.value.index() == 0 ? setting.spelled : valueMessage(setting.value)));
        node.bytes(unknownField, "kept");
        return *this;
    }
    /// `shape` is such as "?, 3".
    GraphDef& input(std::string_view name, const std::string& shape, DType dtype = DType::Float32) {
        return node(name, "Placeholder", {}, {{"dtype", dtype}, {"shape", "shape(" + shape + ")"}});
    }
    GraphDef& constant(std::string_view name, const Tensor& tensor, const Strings& awaited = {}) {
        using namespace tensorflow;
        const wire::Message value = tensorMessage(tensor, codeOfType(tensor.dtype()).value());
        return node(name, "Const", awaited,
                    {{"dtype", tensor.dtype()},
                     {"value", {}, wire::Message().message(tensorflow::value_field::Tensor, value)}});
    }
    GraphDef& integers(std::string_view name, const std::vector<std::int32_t>& list) {
        return constant(name, Tensor::list(list));
    }

    /// Adds `body` to the library. Its arguments are floats, and its results have the type with this code.
    GraphDef& define(std::string_view name, const Strings& arguments, const GraphDef& body, const Strings& results,
                     int resultType = 1) {
        using namespace tensorflow;
        wire::Message signature;
        wire::Message definition;
        signature.bytes(signature_field::Name, name);
        for (const std::string& argument : arguments)
            signature.message(signature_field::Input,
                              wire::Message().bytes(argument_field::Name, argument).integer(argument_field::Type, 1));
        for (std::size_t index = 0; index < results.size(); ++index) {
            const std::string result = "out" + std::to_string(index);
            signature.message(
                signature_field::Output,
                wire::Message().bytes(argument_field::Name, result).integer(argument_field::Type, resultType));
            definition.message(tensorflow::function_field::Result,
                               wire::Message()
                                   .bytes(tensorflow::entry_field::Key, result)
                                   .bytes(tensorflow::entry_field::Value, results[index]));
        }
        for (const wire::Message& node : body.m_nodes) definition.message(tensorflow::function_field::Node, node);
        m_library.message(library_field::Function,
                          definition.message(tensorflow::function_field::Signature, signature));
        return *this;
    }

    std::string bytes(int producer = 1000) const {
        using namespace tensorflow;
        wire::Message graph;
        for (const wire::Message& node : m_nodes) graph.message(tensorflow::graph_field::Node, node);
        graph.message(tensorflow::graph_field::Library, m_library).bytes(unknownField, "kept too");
        return graph
            .message(tensorflow::graph_field::Versions, wire::Message().integer(version_field::Producer, producer))
            .text();
    }

    static constexpr std::uint32_t unknownField = 99;

private:
    std::vector<wire::Message> m_nodes;
    wire::Message m_library;
};

}  // namespace graphstep::test
