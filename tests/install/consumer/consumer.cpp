// Another project's program. It builds a graph, saves and loads it, infers its shape and runs it.

#include "core/formats/model.h"
#include "core/ir/error.h"
#include "core/ir/symbol.h"
#include "core/runtime/executor.h"
#include "passes/infer_shape.h"

#include <iostream>

int main() try {
    using namespace graphstep;
    const Symbol row = Symbol::variable("row", {DType::Float32, Shape{Dim::symbol("batch"), 2}});
    const Symbol weights = Symbol::constant("weights", Tensor::of<float>({2, 1}, {10, 1}));
    const Graph built = Symbol::functor("MatMul")({row, weights}).toGraph();
    exportModel({.graph = std::make_shared<const Graph>(built)}, "product.onnx");

    const GraphPtr graph = loadModel("product.onnx").graph;
    const ValueId product = graph->outputs.front();
    Executor executor(graph, {{"row", Tensor::of<float>({1, 2}, {4, 2})}});
    std::cout << Revision(inferShape(graph)).fact(product).shapeText() << " holds "
              << executor.tensor(product).reals().front() << '\n';
} catch (const graphstep::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
