#include "core/edit/edit.h"
#include "core/ir/node_builder.h"
#include "core/ir/symbol.h"
#include "core/runtime/executor.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

using namespace graphstep;

namespace {

/// x -> leak -> two Reshapes that share their target.
Model modelToEdit(int opset = 17, const char* first = "LeakyRelu") {
    const auto op = [&](const char* type) { return Symbol::functor(sourceFor(type, "onnx", opset)); };
    const Symbol leak = op(first)({Symbol::variable("x", Fact::of(DType::Float32, {2, 2}))}, {}, "leak");
    const Symbol target = Symbol::constant("target", Tensor::list(Ints{2, 2}));
    Graph graph = Symbol::group({op("Reshape")({leak, target}, {}, "left"), op("Reshape")({leak, target}, {}, "right")})
                      .toGraph();
    for (const ValueId id : graph.outputs) graph.value(id).stored = Fact::of(DType::Float32, {2, 2});
    return {.format = "onnx", .graph = std::make_shared<const Graph>(std::move(graph)), .opsets = {{"", opset}}};
}

/// One output of the model, after a trip through a file.
Tensor outputAfterExport(const Model& model, std::size_t output = 0) {
    const QTemporaryDir folder;
    const std::filesystem::path path = folder.filePath("edited.onnx").toStdString();
    exportModel(model, path);
    const GraphPtr graph = loadModel(path).graph;
    const Tensor input = Tensor::of<float>({2, 2}, {-4, 1, 2, 3});
    return Executor(graph, {{graph->value(graph->inputs.at(0)).name, input}}).tensor(graph->outputs.at(output));
}

}  // namespace

class EditTest : public QObject {
    Q_OBJECT
    const Model m_model = modelToEdit();
    NodeId node(const char* name) const { return m_model.graph->findNode(name); }
    ValueId value(const char* name) const { return m_model.graph->findValue(name); }

private slots:
    void attributes() {
        const Model edited = withAttribute(m_model, node("leak"), "alpha", "2");
        QVERIFY(std::holds_alternative<double>(*edited.graph->node(node("leak")).source->find("alpha")));
        QCOMPARE(outputAfterExport(edited).reals(), (Reals{-8, 1, 2, 3}));
        QVERIFY(withAttribute(edited, node("leak"), "alpha", "").graph->node(node("leak")).source->attributes.empty());
        QVERIFY(m_model.graph->node(node("leak")).source->attributes.empty());
        VERIFY_REFUSED("expected a number", withAttribute(edited, node("leak"), "alpha", "much"));
        VERIFY_REFUSED("'alfa' is not understood", withAttribute(edited, node("leak"), "alfa", "1"));
        VERIFY_REFUSED("own nodes", withAttribute(edited, NodeId(99), "alpha", "1"));
    }

    void constants() {
        QCOMPARE(constantText(m_model.graph->value(value("target"))), "2, 2");
        const Model both = withConstant(m_model, value("target"), "1, -1");
        QCOMPARE(outputAfterExport(both, 1).extents(), (Extents{1, 4}));
        QVERIFY(!both.graph->value(value("right")).stored.shapeKnown());
        const Model one = withConstant(m_model, value("target"), "4, 1", node("left"));
        QCOMPARE(outputAfterExport(one, 0).extents(), (Extents{4, 1}));
        QCOMPARE(outputAfterExport(one, 1).extents(), (Extents{2, 2}));
        VERIFY_REFUSED("expected an integer", withConstant(m_model, value("target"), "1.5, 2"));
        VERIFY_REFUSED("is not a constant", withConstant(m_model, value("x"), "1"));
    }

    void constantNodes() {
        const Symbol three =
            Symbol::functor("Constant", {{"value", Weight::holding(Tensor::scalar<std::int8_t>(3))}})({}, {}, "c");
        const Model model{.graph = std::make_shared<const Graph>(three.toGraph())};
        QCOMPARE(constantText(withConstant(model, ValueId(0), "-7").graph->value(ValueId(0))), "-7");
        VERIFY_REFUSED("does not fit int8", withConstant(model, ValueId(0), "300"));
        VERIFY_REFUSED("takes 1 numbers, not 2", withConstant(model, ValueId(0), "1, 2"));
    }

    void namesAndOutputs() {
        const Model renamed = withTensorName(withNodeName(m_model, node("leak"), "act"), value("x"), "image");
        QCOMPARE(renamed.graph->value(value("leak")).name, "leak");
        const Model exposed = withOutput(renamed, value("leak"), Fact::of(DType::Float32, {2, 2}));
        QCOMPARE(outputAfterExport(exposed, 2).reals()[3], 3.0);
        VERIFY_REFUSED("already an output", withOutput(exposed, value("leak")));
        VERIFY_REFUSED("is taken", withTensorName(m_model, value("x"), "left"));

        const Symbol sum = Symbol::functor("tensorflow.AddN")({Symbol::variable("x")}, {}, "sum");
        const Model named{.graph = std::make_shared<const Graph>(sum.toGraph())};
        QCOMPARE(withTensorName(named, named.graph->outputs[0], "total").graph->node(NodeId(0)).name, "total");
    }

    void feedingAnInput() {
        const Model doubling = withAttribute(m_model, node("leak"), "alpha", "2");
        const Model joined = withInputFrom(doubling, value("x"), doubling, value("left"));
        QCOMPARE(joined.graph->nodes().size(), 5U);
        QCOMPARE(outputAfterExport(joined).reals(), (Reals{-16, 1, 2, 3}));
        QCOMPARE(withInputFrom(m_model, value("x"), modelToEdit(16), value("leak")).graph->nodes().size(), 4U);
        VERIFY_REFUSED("written for opset 11",
                       withInputFrom(m_model, value("x"), modelToEdit(11, "Softmax"), value("leak")));
        VERIFY_REFUSED("is not an input", withInputFrom(m_model, value("leak"), m_model, value("left")));
    }

    void controlDependencies() {
        const Model ordered = withControlDependency(m_model, node("left"), node("right"));
        QVERIFY(ordered.graph->node(node("left")).controlInputs == std::vector{node("right")});
        VERIFY_REFUSED("a cycle", withControlDependency(ordered, node("right"), node("left")));
        VERIFY_REFUSED("a cycle", withControlDependency(m_model, node("leak"), node("left")));
    }
};

GRAPHSTEP_TEST(EditTest)
#include "edit_test.moc"
