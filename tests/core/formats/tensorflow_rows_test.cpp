#include "core/formats/binding/respell.h"
#include "core/formats/dialects.h"
#include "core/ir/node_builder.h"
#include "core/ops/execution.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/reshape.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;

namespace {

struct RowSample {
    const char* op;
    std::vector<std::pair<std::string, AttributeValue>> attributes;
    std::vector<Tensor> inputs;
    Tensor expected;
};

Tensor floatsOf(Extents extents, const std::vector<float>& elements) {
    return Tensor::of(std::move(extents), elements);
}

/// A graph of one node, whose inputs are all weights.
Graph graphOfSample(const RowSample& sample) {
    Graph graph;
    Source source = sourceFor(sample.op);
    graph.dialect = source.dialect;
    for (const auto& [name, value] : sample.attributes) source.set(name, value);
    Node node{.name = "node", .source = std::make_shared<const Source>(source)};
    for (const Tensor& input : sample.inputs) node.inputs.push_back(graph.addWeight("input", Weight::holding(input)));
    node.outputs = {graph.addValue({"node"})};
    graph.addNode(std::move(node));
    bindGraph(graph);
    return graph;
}

std::vector<RowSample> rowSamples() {
    using namespace std::string_literals;
    const Tensor pair = floatsOf({1, 2}, {-1, 5});
    const Tensor image = floatsOf({1, 2, 3, 1}, {1, 2, 3, 4, 5, 6});
    const Tensor target = Tensor::list<std::int32_t>({-1, 1});
    const std::string fused = "fused_activation_function";
    return {
        {"tensorflow.Conv2D",
         {{"strides", Ints{1, 1, 2, 1}}, {"padding", "SAME"s}},
         {image, floatsOf({1, 2, 1, 1}, {1, 10})},
         floatsOf({1, 2, 2, 1}, {21, 3, 54, 6})},
        {"tensorflow.ConcatV2",
         {{"N", 2}},
         {pair, pair, Tensor::scalar<std::int32_t>(0)},
         floatsOf({2, 2}, {-1, 5, -1, 5})},
        {"tflite.CONV_2D",
         {{"stride_h", 1}, {"stride_w", 2}, {fused, "RELU6"s}},
         {image, floatsOf({1, 1, 2, 1}, {1, 1}), floatsOf({1}, {-1})},
         floatsOf({1, 2, 2, 1}, {2, 2, 6, 5})},
        {"tensorflow.Conv2D",
         {{"strides", Ints{1, 1, 1, 2}},
          {"padding", "EXPLICIT"s},
          {"data_format", "NCHW"s},
          {"explicit_paddings", Ints{0, 0, 0, 0, 0, 0, 1, 0}}},
         {image.reshaped({1, 1, 2, 3}), floatsOf({1, 2, 1, 1}, {1, 10})},
         floatsOf({1, 1, 2, 2}, {10, 32, 40, 65})},
        {"tensorflow.AddN", {{"N", 3}}, {pair, pair, pair}, floatsOf({1, 2}, {-3, 15})},
        {"tensorflow.Add", {{"T", DType::Float32}}, {pair, Tensor::scalar(1.0F)}, floatsOf({1, 2}, {0, 6})},
        {"tensorflow.Reshape", {}, {pair, target}, pair.reshaped({2, 1})},
        {"tflite.ADD", {{fused, "RELU"s}}, {pair, pair}, floatsOf({1, 2}, {0, 10})},
        {"tflite.CONCATENATION", {{"axis", -1}}, {pair, pair}, floatsOf({1, 4}, {-1, 5, -1, 5})},
        {"tflite.RESHAPE", {{"new_shape", Ints{2}}}, {pair}, pair.reshaped({2})},
        {"tflite.RESHAPE", {{"new_shape", Ints{2}}}, {pair, target}, pair.reshaped({2, 1})},
    };
}

}  // namespace

class TensorflowRowsTest : public QObject {
    Q_OBJECT
private slots:
    void everyRowReadsRunsAndWrites() {
        for (const RowSample& sample : rowSamples()) {
            const Graph graph = graphOfSample(sample);
            const Node& node = graph.node(NodeId(0));
            QVERIFY2(node.meaning.status == Meaning::Status::Whole, node.meaning.problem.c_str());
            QVERIFY2(runNode(node, sample.inputs, nullptr).front() == sample.expected, sample.op);

            // A node written from the operator alone computes the same.
            std::vector<ValueId> data;
            for (const int position : node.meaning.dataInputs) data.push_back(node.inputs[position]);
            auto written = spell(graph, node.meaning.op, data);
            QVERIFY2(written, sample.op);
            std::vector<Tensor> inputs;
            for (const ValueId id : written->node.inputs)
                inputs.push_back(id ? graph.value(id).weight->load() : Tensor());
            for (const auto& [position, tensor] : written->constants) inputs[position] = tensor;
            written->node.outputs = node.outputs;
            QVERIFY2(runNode(written->node, inputs, nullptr).front() == sample.expected, sample.op);
        }
    }

    void aLayoutIsWrittenAsDataFormat() {
        const Graph graph = graphOfSample(rowSamples()[0]);
        const Node& node = graph.node(NodeId(0));
        Convolution moved = *node.meaning.op->as<Convolution>();
        moved.layout = Layout("NCHW");
        const auto written = respell(graph, node, makeOperator(moved));
        QVERIFY(written);
        QCOMPARE(textOf(*written->node.source->find("data_format")), "NCHW");
        QCOMPARE(toIntegers(*written->node.source->find("strides")), (Ints{1, 1, 1, 2}));
        moved.layout = Layout("NCHW8c");
        QVERIFY(!respell(graph, node, makeOperator(moved)));
    }

    void anAxisIsWrittenAsANewConstant() {
        const Graph graph = graphOfSample(rowSamples()[1]);
        const auto written = respell(graph, graph.node(NodeId(0)), makeOperator(Concat{Axis(1)}));
        QVERIFY(written && written->constants.size() == 1);
        QCOMPARE(written->constants[0].first, 2);
        QVERIFY(written->constants[0].second == Tensor::scalar<std::int32_t>(1));
    }

    void aStrideAlongTheBatchIsInvalid() {
        RowSample sample = rowSamples()[0];
        sample.attributes[0].second = Ints{2, 1, 1, 1};
        VERIFY_CONTAINS(graphOfSample(sample).node(NodeId(0)).meaning.problem, "'strides' must be 1 along the batch");
    }
};

GRAPHSTEP_TEST(TensorflowRowsTest)
#include "tensorflow_rows_test.moc"
