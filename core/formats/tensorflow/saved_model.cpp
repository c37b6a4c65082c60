#include "core/base/number_text.h"
#include "core/formats/io/wire.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/tensorflow/checkpoint.h"
#include "core/formats/tensorflow/freezer.h"
#include "core/formats/tensorflow/tensorflow.h"
#include "core/formats/tensorflow/values.h"
#include "core/ir/error.h"
#include "core/ops/control/call.h"

namespace graphstep {
namespace tensorflow {
namespace {

constexpr std::uint32_t metaGraphsField = 2;
namespace meta_graph_field {
enum : std::uint8_t { Info = 1, Graph, Saver, Signatures = 5 };
}
namespace meta_info_field {
enum : std::uint8_t { Tags = 4, Version };
}
namespace port_field {
enum : std::uint8_t { Name = 1, Type, Shape };
}
constexpr std::uint32_t restoreNodeField = 3;

/// The entries of a map field, by key.
std::map<std::string, std::string_view> entriesAt(std::string_view message, std::uint32_t number) {
    std::map<std::string, std::string_view> entries;
    for (const wire::Field& field : wire::Fields(message))
        if (field.number == number) entries.emplace(wire::bytesAt(field.bytes(), 1), wire::bytesAt(field.bytes(), 2));
    return entries;
}

/// The one for serving, or else the first.
std::string_view servedMetaGraph(std::string_view file) {
    std::string_view first;
    for (const wire::Field& graph : wire::Fields(file)) {
        if (graph.number != metaGraphsField) continue;
        if (first.empty()) first = graph.bytes();
        for (const wire::Field& tag : wire::Fields(wire::bytesAt(graph.bytes(), meta_graph_field::Info)))
            if (tag.number == meta_info_field::Tags && tag.bytes() == "serve") return graph.bytes();
    }
    return first;
}

/// The key in the checkpoint that a value is read from. Empty if it is not restored whole.
std::string restoredKey(const Graph& graph, ValueId value) {
    constexpr int mostCopies = 8;
    for (int copies = 0; value && graph.value(value).producer && copies < mostCopies; ++copies) {
        const Node& node = graph.node(graph.value(value).producer);
        if (node.source->type == "Identity" && !node.inputs.empty()) {
            value = node.inputs[0];
            continue;
        }
        if (node.source->type != "RestoreV2" || node.inputs.size() < 3) return {};
        const std::string_view name = graph.value(value).name;
        const std::size_t index = numberSpelled<std::size_t>(name.substr(name.rfind(':') + 1)).value_or(0);
        const auto listed = [&](ValueId list) {
            const Tensor texts = graph.value(list).weight ? graph.value(list).weight->loadIfSmall(INT64_MAX) : Tensor();
            return texts.dtype() == DType::String && index < texts.count() ? texts.strings()[index] : std::string();
        };
        return listed(node.inputs[2]).empty() ? listed(node.inputs[1]) : std::string();
    }
    return {};
}

/// Each variable's key, as the graph's own restoring nodes assign them.
std::map<ValueId, std::string> keysOfVariables(const Graph& graph, std::string_view restoreNode) {
    std::map<ValueId, std::string> keys;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        if (node.source->type.starts_with("Assign") && node.inputs.size() == 2)
            if (std::string key = restoredKey(graph, node.inputs[1]); !key.empty())
                keys[node.inputs[0]] = std::move(key);
        const Call* call = node.name == restoreNode && node.meaning.op ? node.meaning.op->as<Call>() : nullptr;
        if (!call) continue;
        const auto inner = keysOfVariables(*call->body.graph, {});
        for (std::size_t index = 0; index < std::min(node.inputs.size(), call->body.graph->inputs.size()); ++index)
            if (const auto key = inner.find(call->body.graph->inputs[index]); key != inner.end())
                keys[node.inputs[index]] = key->second;
    }
    return keys;
}

std::map<ValueId, WeightPtr> variablesOf(Model& model, const Graph& graph, std::string_view metaGraph) {
    const auto keys =
        keysOfVariables(graph, wire::bytesAt(wire::bytesAt(metaGraph, meta_graph_field::Saver), restoreNodeField));
    std::map<std::string, WeightPtr> stored;
    std::string cause = "the checkpoint does not hold it as one tensor";
    try {
        if (!keys.empty()) stored = readCheckpoint(model.path);
    } catch (const Error& error) {
        cause = fmt::format("the variables folder cannot be read: {}", error.what());
    }
    std::map<ValueId, WeightPtr> variables;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        if ((node.source->type != "VarHandleOp" && node.source->type != "VariableV2") || node.outputs.empty()) continue;
        const ValueId handle = node.outputs[0];
        if (const WeightPtr& declared = graph.value(handle).weight;
            keys.contains(handle) && stored.contains(keys.at(handle)))
            variables[handle] = stored.at(keys.at(handle));
        else if (declared)
            variables[handle] =
                std::make_shared<const Weight>(Weight{declared->dtype, declared->extents, nullptr, cause});
    }
    return variables;
}

std::vector<std::pair<std::string, ValueId>> portsOfSignature(const Graph& graph, std::string_view signature,
                                                              std::uint32_t side) {
    std::vector<std::pair<std::string, ValueId>> ports;
    for (const auto& [name, port] : entriesAt(signature, side)) {
        const std::string_view tensor = wire::bytesAt(port, port_field::Name);
        const ValueId id = graph.findValue(tensor.ends_with(":0") ? tensor.substr(0, tensor.size() - 2) : tensor);
        if (tensor.empty())
            throw Error("the signature's '{}' is a sparse or ragged tensor, which graphstep does not read", name);
        if (!id) throw Error("the signature names the tensor '{}', which the graph does not have", tensor);
        ports.emplace_back(name, id);
    }
    return ports;
}

/// A signature may feed a tensor that a node would compute, and then only it has the type and shape.
void declareInputs(Graph& graph, const SignaturePorts& ports, std::string_view signature) {
    const auto declared = entriesAt(signature, 1);
    for (const auto& [name, id] : ports.inputs) {
        const AttributeValue type = typeOfCode(wire::integerAt(declared.at(name), port_field::Type));
        if (graph.value(id).producer)
            graph.value(id).stored = {elementType(&type),
                                      readShape(wire::bytesAt(declared.at(name), port_field::Shape))};
    }
}

}  // namespace
}  // namespace tensorflow

bool looksLikeSavedModel(std::string_view bytes) {
    return bytes.starts_with("\x08\x01\x12") && !looksLikeOnnx(bytes);
}

void readSavedModel(Model& model, const LoadOptions& options, const Progress& progress) {
    using namespace tensorflow;
    const std::string_view metaGraph = servedMetaGraph(model.record.text());
    auto signatures = entriesAt(metaGraph, meta_graph_field::Signatures);
    std::erase_if(signatures, [](const auto& entry) { return entry.first.starts_with("__saved_model_"); });
    if (signatures.empty())
        throw Error("the SavedModel has no signature; save it again with one, as tf.saved_model.save(model, path, "
                    "signatures=...) does");
    ModelParts parts{"signature", {}, signatures.contains("serving_default") ? "serving_default" : ""};
    for (const auto& [name, signature] : signatures) parts.names.push_back(name);
    const std::string_view signature = signatures.at(choosePart(model, std::move(parts), options.part));

    Graph whole = readGraphDefRecord(
        model, wire::within(model.record, wire::bytesAt(metaGraph, meta_graph_field::Graph)), progress);
    const SignaturePorts ports{portsOfSignature(whole, signature, 1), portsOfSignature(whole, signature, 2)};
    declareInputs(whole, ports, signature);
    model.graph = std::make_shared<const Graph>(
        freezeSignature(whole, ports, variablesOf(model, whole, metaGraph), model.rules.get()));
    model.format = "savedmodel";
    if (const std::string_view version =
            wire::bytesAt(wire::bytesAt(metaGraph, meta_graph_field::Info), meta_info_field::Version);
        !version.empty())
        model.metadata.emplace_back("TensorFlow version", version);
    for (const ValueId id : model.graph->values()) {
        const Value& value = model.graph->value(id);
        if (!value.weight || value.weight->available()) continue;
        model.warnings.push_back(
            fmt::format("Some variables have no value, such as '{}': {}.", value.name, value.weight->missing));
        break;
    }
}

}  // namespace graphstep
