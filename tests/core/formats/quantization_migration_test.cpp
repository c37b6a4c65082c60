// Release 0.1.0 stored a tensor's quantization in the attributes of each of its nodes.

#include "core/ir/quantization.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using namespace graphstep::test;

class QuantizationMigrationTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

private slots:
    void aStoredGraphBecomesWhatItsTfliteFileIs() {
        const Model stored = loadModel(GRAPHSTEP_STORED "/0.1.0/tflite-int8.graph.json");
        const GraphPtr original = loadModel(GRAPHSTEP_STORED "/0.1.0/tflite-int8.tflite").graph;
        for (const GraphPtr& graph : {stored.graph, m_folder.reopened(stored, "again.graph.json").graph}) {
            QCOMPARE(graph->nodeCount(), 7);
            for (const NodeId id : graph->nodes()) {
                const Node& node = graph->node(id);
                const ValueId namesake = original->findValue(graph->value(node.outputs[0]).name);
                QCOMPARE(node.meaning.status, Meaning::Status::Whole);
                QCOMPARE(node.source->attributes.size(),
                         original->node(original->value(namesake).producer).source->attributes.size());
            }
            int quantized = 0;
            for (const ValueId id : graph->values()) {
                const Value& value = graph->value(id);
                QVERIFY(!value.source || !value.source->find("scale"));
                QVERIFY(sameQuantization(value.quantization,
                                         original->value(original->findValue(value.name)).quantization));
                quantized += value.quantization ? 1 : 0;
            }
            QCOMPARE(quantized, 11);
        }
    }

    void anEditedAttributeWinsOverTheTensorsRecord() {
        const Model model = m_folder.describe(R"("dialect": "tflite", "outputs": ["y"],
            "inputs": {"x": {"dtype": "int8", "variable": {"op": "", "attrs": {"scale": 1.0, "zero_point": 0}}}},
            "nodes": [{"name": "y", "op": "DEQUANTIZE", "inputs": ["x"], "attrs": {"input0.scale": 0.5}}])");
        QCOMPARE(outputOf(model, {{"x", Tensor::list<std::int8_t>({4})}}).reals(), Reals{2});
    }

    void nodesThatDisagreeComputeWhatTheyDid() {
        const Model described = m_folder.describe(R"("dialect": "tflite", "outputs": ["a", "b", "c", "d"],
            "inputs": {"x": {"dtype": "float32", "shape": [1]}}, "weights": {"w": {"dtype": "int8", "data": [3]}},
            "nodes": [{"name": "a", "op": "DEQUANTIZE", "inputs": ["q"], "attrs": {"input0.scale": 2.0}},
                      {"name": "q", "op": "QUANTIZE", "inputs": ["x"], "attrs": {"output0.dtype": "int8", "output0.scale": 0.5}},
                      {"name": "b", "op": "DEQUANTIZE", "inputs": ["q"], "attrs": {"input0.scale": 0.5}},
                      {"name": "c", "op": "DEQUANTIZE", "inputs": ["w"], "attrs": {"input0.scale": 1.0}},
                      {"name": "d", "op": "DEQUANTIZE", "inputs": ["w"], "attrs": {"input0.scale": 1.0, "input0.zero_point": 1}}])");
        QCOMPARE(described.graph->nodeCount(), 6);
        for (const Model& model : {described, m_folder.reopened(described, "split.tflite")}) {
            Reals results;
            for (int output = 0; output < 4; ++output)
                results.push_back(outputOf(model, {{"x", Tensor::list<float>({4})}}, output).reals()[0]);
            QCOMPARE(results, (Reals{16, 4, 3, 2}));
        }
    }

    void anInsertedTransformGetsTheScaleOfItsInput() {
        const Model model = m_folder.describe(R"("dialect": "tflite", "outputs": ["t"],
            "inputs": {"x": {"dtype": "float32", "shape": [1, 2]}}, "weights": {"order": {"dtype": "int32", "data": [1, 0]}},
            "nodes": [{"name": "q", "op": "QUANTIZE", "inputs": ["x"], "attrs": {"output0.dtype": "int8", "output0.scale": [0.5, 2.0], "output0.axis": 1}},
                      {"name": "t", "op": "TRANSPOSE", "inputs": ["q", "order"], "transform": ["NC", "CN"]}])");
        QVERIFY(sameQuantization(model.graph->value(model.graph->outputs[0]).quantization,
                                 makeQuantization({0.5, 2}, {}, Axis(0))));
    }
};

GRAPHSTEP_TEST(QuantizationMigrationTest)
#include "quantization_migration_test.moc"
