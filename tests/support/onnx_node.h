#pragma once

#include "core/formats/onnx/attributes.h"
#include "tests/support/model_folder.h"
#include "tests/support/onnx_messages.h"

namespace graphstep::test {

/// An ONNX file of one node whose inputs are all weights. An input without a tensor is absent.
struct OnnxNode {
    std::string type;
    int opset = 17;
    std::vector<Tensor> inputs;
    /// Each is stored with the kind of its value.
    std::vector<std::pair<std::string, AttributeValue>> attributes;
    int outputs = 1;
    std::string domain;

    Model load() const {
        Strings inputNames;
        Strings outputNames;
        Messages weights;
        Messages infos;
        Messages records;
        for (const Tensor& input : inputs) {
            inputNames.push_back(input ? "x" + std::to_string(inputNames.size()) : "");
            if (input) weights.push_back(inlineTensor(input).bytes(tensor_field::Name, inputNames.back()));
        }
        for (int index = 0; index < outputs; ++index) {
            outputNames.push_back("y" + std::to_string(index));
            infos.push_back(Message().bytes(value_field::Name, outputNames.back()));
        }
        for (const auto& [name, value] : attributes) records.push_back(plainAttribute(name, value, kindFor(value)));
        const Message node = nodeProto(type, inputNames, outputNames, records).bytes(node_field::Domain, domain);
        Message model = modelProto(graphProto({node}, {}, infos, weights), 10, opset);
        if (!domain.empty()) model.message(model_field::Opset, opsetEntry(domain, 1));
        return loadModel(ModelFolder().write("node.onnx", model.text()));
    }
    Tensor result(int output = 0) const { return outputOf(load(), {}, output); }

private:
    static AttributeKind kindFor(const AttributeValue& value) {
        if (std::holds_alternative<double>(value)) return AttributeKind::Float;
        if (std::holds_alternative<std::string>(value)) return AttributeKind::String;
        return std::holds_alternative<Ints>(value) ? AttributeKind::Ints : AttributeKind::Int;
    }
};

}  // namespace graphstep::test
