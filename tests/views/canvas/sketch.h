#pragma once

#include "core/formats/dialects.h"
#include "passes/infer_shape.h"
#include "passes/rewrite/rewriter.h"
#include "views/state/document.h"

namespace graphstep::test {

/// Builds ONNX graphs to look at. A node and its one output share a name.
class Sketch {
public:
    ValueId input(const std::string& name, const Extents& extents = {1, 3, 8, 8}) {
        return graph.addInput(name, Fact::of(DType::Float32, extents));
    }
    ValueId add(const std::string& type, const std::string& name, std::vector<ValueId> inputs,
                std::vector<Attribute> attributes = {}) {
        const ValueId output = graph.addValue({.name = name});
        graph.addNode({.name = name,
                       .inputs = std::move(inputs),
                       .outputs = {output},
                       .source = std::make_shared<Source>(
                           Source{.dialect = "onnx", .type = type, .attributes = std::move(attributes)})});
        return output;
    }
    /// Layers of five nodes that all read one mask. With `named`, they are scoped as layers.0/attend/… and so on.
    void addLayers(int count, bool named) {
        ValueId last = input("x");
        const ValueId mask = input("mask");
        for (int layer = 0; layer < count; ++layer) {
            const auto name = [&](const char* inner) {
                return named ? "layers." + std::to_string(layer) + '/' + inner
                             : 'n' + std::to_string(graph.nodeCount());
            };
            ValueId branch = add("Tanh", name("attend/scores"), {last});
            branch = add("Mul", name("attend/masked"), {branch, mask});
            branch = add("Sigmoid", name("attend/weights"), {branch});
            last = add("Add", name("sum"), {last, branch});
            last = add("Relu", name("out"), {last});
        }
        graph.outputs = {last};
    }

    /// InferShape's history, and a layout history that holds whatever `rewrite` does.
    Analysis analysis(const std::function<void(const std::shared_ptr<History>&)>& rewrite = {}) {
        graph.dialect = "onnx";
        bindGraph(graph);
        const auto model = std::make_shared<const Model>(Model{.graph = std::make_shared<const Graph>(graph)});
        const HistoryPtr shapes = inferShape(model->graph);
        const HistoryPtr unchanged = simplify(Revision(shapes), {});
        const HistoryPtr layouts =
            rewriteEachGraph(Revision(unchanged), [&](const Revision& start, const std::string& prefix) {
                auto history = std::make_shared<History>(start);
                if (rewrite && prefix.empty()) rewrite(history);
                return history;
            });
        return analysisOf(model, {}, {shapes, unchanged, layouts});
    }

    Graph graph;
};

}  // namespace graphstep::test
