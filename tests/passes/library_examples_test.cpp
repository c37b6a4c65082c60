#include "tests/support/suite.h"

#include "library_examples.inc"  // The code blocks of docs/library.md.

class LibraryExamplesTest : public QObject {
    Q_OBJECT
private slots:
    void symbols() {
        QCOMPARE(convolutionLayer().inputNames(), (Strings{"x", "conv_W"}));
        QCOMPARE(outputShape(layerOnImages()), "batch×8×30×30");
    }

    void blocks() {
        const Graph graph = fusedSensors();
        QCOMPARE(outputShape(graph), "1×4×4×5");
        QCOMPARE(graph.node(graph.findNode("fusion/colour/act")).scope, (Strings{"fusion", "colour"}));
        using Reads = decltype(BlockInstance::reads);
        QCOMPARE(graph.blocks.size(), 3U);
        QVERIFY(graph.blocks[0].reads == (Reads{{"image", graph.inputs[0]}}));
        QVERIFY(graph.blocks[2].reads == (Reads{{"image", graph.inputs[0]}, {"depth", graph.inputs[1]}}));
    }

    void dynamicInputs() {
        const Graph graph = sumAndJoin();
        QCOMPARE(outputShape(graph), "2×6");
        const Node& join = graph.node(graph.findNode("join"));
        QCOMPARE((Strings{join.inputName(0), join.inputName(1), join.inputName(2)}),
                 (Strings{"x[0]", "x[1]", "concat_dim"}));
        QCOMPARE(toInteger(*graph.node(graph.findNode("sum")).source->find("N")), 3);
    }

    void ownOperator() {
        const auto graph = std::make_shared<const Graph>(subsampledVideo());
        QCOMPARE(outputShape(*graph), "10×(height // 4)×16");
        QCOMPARE(Revision(inferShape(graph)).fact(graph->findValue("second")).shapeText(), "height×16");
    }
};

GRAPHSTEP_TEST(LibraryExamplesTest)
#include "library_examples_test.moc"
