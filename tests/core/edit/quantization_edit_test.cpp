#include "core/edit/edit.h"
#include "core/ir/quantization.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using namespace graphstep::test;

class QuantizationEditTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;
    /// `q` has a producer and two readers, and so has the weight `w` two readers.
    const Model m_model = m_folder.describe(R"("dialect": "tflite", "outputs": ["q", "a", "b", "c", "d"],
        "inputs": {"x": {"dtype": "float32", "shape": [2]}},
        "weights": {"w": {"dtype": "int8", "data": [1, 2], "quantization": {"scale": [1, 10]}}},
        "nodes": [{"name": "q", "op": "QUANTIZE", "inputs": ["x"]},
                  {"name": "a", "op": "DEQUANTIZE", "inputs": ["q"]}, {"name": "b", "op": "DEQUANTIZE", "inputs": ["q"]},
                  {"name": "c", "op": "DEQUANTIZE", "inputs": ["w"]}, {"name": "d", "op": "DEQUANTIZE", "inputs": ["w"]}],
        "tensors": {"q": {"dtype": "int8", "shape": [2], "quantization": {"scale": 1, "zero_point": 0}}})");
    const ValueId m_quantized = m_model.graph->findValue("q");
    const ValueId m_weight = m_model.graph->findValue("w");

    static Reals result(const Model& model, int output) {
        return outputOf(model, {{"x", Tensor::list<float>({1.25F, -3})}}, output).reals();
    }

private slots:
    void reachesTheProducerAndEveryReaderAndSurvivesAnExport() {
        const Model edited = withQuantization(m_model, m_quantized, "0.25", "10");
        QCOMPARE(edited.graph->value(m_quantized).stored.shapeText(), "2");
        for (const Model& model :
             {edited, m_folder.reopened(edited, "e.tflite"), m_folder.reopened(edited, "e.graph.json")}) {
            QCOMPARE(result(model, 0), (Reals{15, -2}));
            QCOMPARE(result(model, 1), (Reals{1.25, -3}));
            QCOMPARE(result(model, 2), (Reals{1.25, -3}));
        }
        QCOMPARE(result(m_model, 1), (Reals{1, -3}));
    }

    void takesAScaleForEachChannelOrOneForAll() {
        QCOMPARE(result(withQuantization(m_model, m_weight, "2, 3", ""), 3), (Reals{2, 6}));
        QCOMPARE(result(withQuantization(m_model, m_weight, "2", ""), 4), (Reals{2, 4}));
        QCOMPARE(result(withQuantization(m_model, m_weight, "", "0, 1"), 3), (Reals{1, 10}));
    }

    void aReadersOwnCopyOfAConstantKeepsItsScales() {
        const Model edited = withConstant(m_model, m_weight, "3, 4", m_model.graph->findNode("c"));
        QCOMPARE(result(edited, 3), (Reals{3, 40}));
        QCOMPARE(result(edited, 4), (Reals{1, 20}));
    }

    void refusesWhatCannotBeAScaleOrZeroPoint() {
        for (const char* scale : {"0", "-1", "inf", "1e-60"})
            VERIFY_REFUSED("q: a scale must be a positive", withQuantization(m_model, m_quantized, scale, ""));
        VERIFY_REFUSED("expected 1 scale, not 2", withQuantization(m_model, m_quantized, "1, 2", ""));
        VERIFY_REFUSED("expected 2 zero points, not 3", withQuantization(m_model, m_weight, "", "1, 2, 3"));
        VERIFY_REFUSED("128 does not fit int8", withQuantization(m_model, m_quantized, "", "128"));
        VERIFY_REFUSED("'x' has no scale", withQuantization(m_model, m_model.graph->inputs[0], "1", ""));
    }

    void anAttributeOfTheFirstReleaseEditsTheTensor() {
        const NodeId reader = m_model.graph->findNode("a");
        Model edited = withAttribute(m_model, reader, "input0.scale", "0.25");
        edited = withAttribute(edited, m_model.graph->findNode("q"), "output0.zero_point", "10");
        QCOMPARE(result(edited, 0), (Reals{15, -2}));
        QVERIFY(edited.graph->node(reader).source->attributes.empty());
        QCOMPARE(result(withAttribute(edited, reader, "input0.zero_point", ""), 0), (Reals{5, -12}));
        VERIFY_REFUSED("no tensor at the port", withAttribute(m_model, reader, "input3.scale", "1"));
    }
};

GRAPHSTEP_TEST(QuantizationEditTest)
#include "quantization_edit_test.moc"
