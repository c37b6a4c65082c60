#include "tests/passes/translated_model.h"

#include "core/ir/topology.h"
#include "core/ops/port_facts.h"

namespace graphstep::test {
namespace {

/// Copies a translation's nodes and weights into `graph`, and returns its outputs there.
std::vector<ValueId> spliceTranslation(Graph& graph, const Graph& part, const std::function<ValueId(int)>& inputAt) {
    std::vector<ValueId> ids(part.valueCount());
    const auto copied = [&](ValueId value) {
        if (!value) return value;
        ValueId& id = ids[value.index()];
        if (id) return id;
        const auto input = std::ranges::find(part.inputs, value);
        return id = input != part.inputs.end()
                        ? inputAt(static_cast<int>(input - part.inputs.begin()))
                        : graph.addWeight(fmt::format("weight{}", graph.valueCount()), part.value(value).weight);
    };
    for (const NodeId id : part.nodes()) {
        Node node = part.node(id);
        node.name = fmt::format("step{}", graph.nodeCount());
        for (ValueId& input : node.inputs) input = copied(input);
        for (std::size_t index = 0; index < node.outputs.size(); ++index)
            if (const ValueId output = node.outputs[index])
                node.outputs[index] = ids[output.index()] =
                    graph.addValue({.name = tensorNameOf(node.name, index), .stored = part.value(output).stored});
        graph.addNode(std::move(node));
    }
    std::vector<ValueId> outputs = part.outputs;
    for (ValueId& output : outputs) output = copied(output);
    return outputs;
}

}  // namespace

TranslatedModel::TranslatedModel(const Revision& inferred, const std::vector<ValueId>& results,
                                 const OperatorSet& target) {
    const Graph& source = *inferred.history().base();
    const Topology topology(source);
    graph->dialect = target.dialect;
    graph->version = target.version;
    std::vector<ValueId> ids(source.valueCount());
    const auto translated = [&](ValueId value) {
        ValueId& id = ids[value.index()];
        const Value& original = source.value(value);
        const Fact& fact = inferred.fact(value);
        if (id) return id;
        if (original.weight)
            return id = graph->addWeight(fmt::format("weight{}", graph->valueCount()), original.weight);
        if (original.kind != Value::Kind::Input) throw Error("nothing gives '{}'", original.name);
        return id = graph->addInput(original.name, {fact.dtype, fact.shape});
    };
    const auto isRead = [&](ValueId value) {
        return value && !source.value(value).weight &&
               (!topology.uses(value).empty() || std::ranges::count(results, value) > 0);
    };
    for (const NodeId id : topology.order()) {
        Node node = source.node(id);
        std::ranges::replace_if(node.outputs, std::not_fn(isRead), ValueId());
        while (!node.outputs.empty() && !node.outputs.back()) node.outputs.pop_back();
        if (node.outputs.empty()) continue;
        std::vector<WeightPtr> constants;
        for (const ValueId input : node.inputs) constants.push_back(input ? source.value(input).weight : nullptr);
        const Translation part = translate(node.meaning.op, PortFacts(inferred, node), constants, target);
        differences.insert(differences.end(), part.differences.begin(), part.differences.end());
        const auto outputs = spliceTranslation(*graph, part.graph, [&](int at) { return translated(node.inputs[at]); });
        for (std::size_t index = 0; index < outputs.size(); ++index)
            if (node.outputs[index]) ids[node.outputs[index].index()] = outputs[index];
    }
    for (const ValueId result : results) graph->outputs.push_back(translated(result));
}

std::string TranslatedModel::types() const {
    Strings names;
    for (const NodeId id : graph->nodes()) names.push_back(graph->node(id).source->qualifiedType());
    return fmt::format("{}", fmt::join(names, " "));
}

std::vector<Tensor> TranslatedModel::run(const ModelFolder& folder, std::vector<NamedTensor> inputs) const {
    static const std::map<std::string, std::string> files{{"onnx", "to.onnx"},
                                                          {"tensorflow", "to.pb"},
                                                          {"tflite", "to.tflite"},
                                                          {"mxnet", "to-symbol.json"},
                                                          {"nnvm", "to_nnvm.json"}};
    Model model{.graph = graph};
    if (graph->dialect == "onnx") model.opsets[""] = graph->version;
    const ExportReport report = exportModel(model, folder / files.at(graph->dialect));
    const GraphPtr reopened = loadModel(folder / files.at(graph->dialect)).graph;
    std::erase_if(inputs, [&](const NamedTensor& input) { return !reopened->findValue(input.name); });
    Executor executor(reopened, inputs);
    std::vector<Tensor> results;
    for (const ValueId output : graph->outputs) {
        const ValueId value = reopened->findValue(graph->value(output).name);
        if (!value) throw Error("the export has no tensor '{}'", graph->value(output).name);
        results.push_back(executor.tensor(value));
    }
    for (const auto& file : report.files) std::filesystem::remove(file);
    return results;
}

std::vector<OperatorSet> everyOperatorSet() {
    return {{"onnx", 21}, {"tensorflow"}, {"tflite"}, {"mxnet", 10900}, {"nnvm"}};
}

}  // namespace graphstep::test
