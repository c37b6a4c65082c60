#include "core/edit/edit.h"
#include "core/runtime/quantization.h"
#include "passes/compare/diff.h"
#include "passes/correct_layout.h"
#include "passes/export/extract.h"
#include "passes/infer_shape.h"
#include "passes/rewritten_model.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using namespace graphstep::test;

namespace {

constexpr const char* quantizedTfliteNet = R"("dialect": "tflite",
    "inputs": {"image": {"dtype": "int8", "shape": [null, 2, 2, 2], "quantization": {"scale": 0.5, "zero_point": 1}}},
    "weights": {"filter": {"dtype": "int8", "shape": [2, 1, 1, 2], "data": [1, 0, 1, 1], "quantization": {"scale": [1, 2]}},
                "bias": {"dtype": "int32", "data": [0, 2]},
                "pads": {"dtype": "int32", "data": [[0, 0], [0, 0], [1, 0], [0, 0]]}},
    "nodes": [{"name": "conv", "op": "CONV_2D", "inputs": ["image", "filter", "bias"], "attrs": {"stride_h": 1, "stride_w": 1}},
              {"name": "padded", "op": "PAD", "inputs": ["conv", "pads"]}],
    "tensors": {"conv": {"dtype": "int8", "quantization": {"scale": 0.25, "zero_point": -3}},
                "padded": {"dtype": "int8", "quantization": {"scale": 0.25, "zero_point": -3}}},
    "outputs": ["padded"])";

}  // namespace

class TfliteExportTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;
    const Model m_model = m_folder.reopened(m_folder.describe(quantizedTfliteNet), "net.tflite");
    const Tensor m_image = Tensor::of<std::int8_t>({1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
    const Ints m_result{-3, -3, -3, 9, 1, 25, -3, -3, 5, 41, 9, 57};

    Model laidOut(const LayoutOptions& options) const {
        return rewrittenModel(m_model, Revision(correctLayout(Revision(inferShape(m_model.graph)), options)));
    }

private slots:
    void aCutOfAStreamingModelTakesItsStateAsAnInput() {
        const Model model =
            m_folder.describe(R"("dialect": "tflite", "inputs": {"x": {"dtype": "float32", "shape": [1]}},
            "weights": {"initial": {"dtype": "float32", "data": [5]}},
            "nodes": [{"name": "handle", "op": "VAR_HANDLE", "attrs": {"shared_name": "memory"}},
                      {"name": "state", "op": "READ_VARIABLE", "inputs": ["handle", "initial"]},
                      {"name": "sum", "op": "ADD", "inputs": ["state", "x"]},
                      {"name": "y", "op": "NEG", "inputs": ["sum"]}], "outputs": ["y"])");
        const Model part = extractPart(model, Revision(inferShape(model.graph)), {}, {model.graph->findValue("sum")});
        const std::vector<NamedTensor> inputs{{"x", Tensor::list<float>({1})}, {"state", Tensor::list<float>({20})}};
        QCOMPARE(outputOf(m_folder.reopened(part, "part.tflite"), inputs).reals(), Reals{21});
    }

    void sizesPassThroughAProductOfSegments() {
        const Model model =
            m_folder.describe(R"("dialect": "tflite", "inputs": {"x": {"dtype": "float32", "shape": ["n", 2, 3]}},
            "weights": {"groups": {"dtype": "int32", "data": [0, 0, 1]}, "two": {"dtype": "int32", "shape": [], "data": [2]}},
            "nodes": [{"name": "sizes", "op": "SHAPE", "inputs": ["x"], "attrs": {"out_type": "int32"}},
                      {"name": "merged", "op": "UNSORTED_SEGMENT_PROD", "inputs": ["sizes", "groups", "two"]},
                      {"name": "y", "op": "RESHAPE", "inputs": ["x", "merged"]}], "outputs": ["y"])");
        QCOMPARE(Revision(inferShape(model.graph)).fact(model.graph->findValue("y")).shape,
                 (Shape{Dim::symbol("n") * 2, 3}));
    }

    void transposesItsEndsAndKeepsTheirQuantization() {
        QCOMPARE(outputOf(m_model, {{"image", m_image}}).integers(), m_result);
        const Model moved = laidOut({.inputs = {{"image", Layout("NCHW")}}, .outputs = {{"padded", Layout("NCHW")}}});
        for (const Model& from : {moved, m_folder.reopened(moved, "moved.graph.json")}) {
            const Model model = m_folder.reopened(from, "moved.tflite");
            const Graph& graph = *model.graph;
            const Tensor planes = Tensor::of<std::int8_t>({1, 2, 2, 2}, {1, 3, 5, 7, 2, 4, 6, 8});
            QCOMPARE(outputOf(model, {{"image", planes}}).integers(),
                     (Ints{-3, -3, 1, -3, 5, 9, -3, 9, 25, -3, 41, 57}));
            const Node& first = graph.node(NodeId(0));
            QCOMPARE(first.source->type, "TRANSPOSE");
            QCOMPARE(first.source->version, 2);
            QCOMPARE(graph.value(first.inputs[1]).weight->dtype, DType::Int32);
            QCOMPARE(graph.value(graph.inputs[0]).storedLayout, Layout("NCHW"));
            QCOMPARE(graph.value(graph.outputs[0]).stored.shapeText(), "?×2×2×3");
            QVERIFY(sameQuantization(graph.value(graph.outputs[0]).quantization, makeQuantization({0.25}, {-3}, {})));
            QVERIFY(sameQuantization(graph.value(graph.inputs[0]).quantization, makeQuantization({0.5}, {1}, {})));
        }
    }

    void aChannelsFirstConvolutionRunsButIsKeptOnlyAsGraphJson() {
        for (const char* layout : {"NCHW", "NCHW2c"}) {
            const Model moved = laidOut({.to = Layout(layout)});
            QCOMPARE(outputOf(m_folder.reopened(moved, "moved.graph.json"), {{"image", m_image}}).integers(), m_result);
            VERIFY_REFUSED("Export it as .graph.json", previewExport(moved, "moved.tflite"));
        }
        VERIFY_REFUSED("'conv' (CONV_2D): it runs in NCHW",
                       previewExport(laidOut({.to = Layout("NCHW")}), "moved.tflite"));
    }

    void theQuantizedAxisMovesWithTheLayout() {
        const Model model = m_folder.describe(R"("dialect": "tflite", "outputs": ["real"],
            "inputs": {"x": {"dtype": "int8", "shape": [1, 2, 2, 2], "layout": "NHWC",
                             "quantization": {"scale": [1, 10], "axis": 3}}},
            "nodes": [{"name": "real", "op": "DEQUANTIZE", "inputs": ["x"]}])");
        const auto withInputIn = [&](const char* layout) {
            const Revision inferred(inferShape(model.graph));
            return rewrittenModel(model, Revision(correctLayout(inferred, {.inputs = {{"x", Layout(layout)}}})));
        };
        const Reals reals{1, 20, 3, 40, 5, 60, 7, 80};
        const Model planar = m_folder.reopened(withInputIn("NCHW"), "planar.tflite");
        QCOMPARE(planar.graph->value(planar.graph->inputs[0]).quantization->axis, Axis(1));
        QCOMPARE(outputOf(planar, {{"x", Tensor::of<std::int8_t>({1, 2, 2, 2}, {1, 3, 5, 7, 2, 4, 6, 8})}}).reals(),
                 reals);
        const Model blocked = m_folder.reopened(withInputIn("NCHW2c"), "blocked.graph.json");
        QVERIFY(!blocked.graph->value(blocked.graph->inputs[0]).quantization);
        QCOMPARE(outputOf(blocked, {{"x", m_image.reshaped({1, 1, 2, 2, 2})}}).reals(), reals);
    }

    void aTransposeBetweenTwoScalesStays() {
        const Model model = m_folder.describe(R"("dialect": "tflite", "outputs": ["real"],
            "inputs": {"x": {"dtype": "int8", "shape": [1, 2, 2, 2], "layout": "NCHW", "quantization": {"scale": 1}}},
            "weights": {"order": {"dtype": "int32", "data": [0, 2, 3, 1]}},
            "nodes": [{"name": "moved", "op": "TRANSPOSE", "inputs": ["x", "order"]},
                      {"name": "real", "op": "DEQUANTIZE", "inputs": ["moved"]}],
            "tensors": {"moved": {"dtype": "int8", "quantization": {"scale": 2}}})");
        const Revision corrected(correctLayout(Revision(inferShape(model.graph)), {.inputs = {{"x", Layout("NHWC")}}}));
        QCOMPARE(outputOf(m_folder.reopened(rewrittenModel(model, corrected), "kept.tflite"), {{"x", m_image}}).reals(),
                 (Reals{2, 4, 6, 8, 10, 12, 14, 16}));
    }

    void diffNamesAChangedScaleOnce() {
        const Model edited = withQuantization(m_model, m_model.graph->findValue("conv"), "0.5", "");
        const auto changes = diffGraphs(*m_model.graph, *edited.graph);
        QCOMPARE(changes.size(), 1);
        QCOMPARE(changes[0].detail, "output 0: scale 0.25 and zero point -3 → scale 0.5 and zero point -3");
    }

    void aCutKeepsTheScalesAtItsEnds() {
        const Revision inferred(inferShape(m_model.graph));
        const ValueId middle = m_model.graph->findValue("conv");
        const Model head = m_folder.reopened(extractPart(m_model, inferred, {}, {middle}), "head.tflite");
        const Model tail = m_folder.reopened(extractPart(m_model, inferred, {middle}, {}), "tail.tflite");
        QCOMPARE(outputOf(tail, {{"conv", outputOf(head, {{"image", m_image}})}}).integers(), m_result);
        QCOMPARE(quantizationOf(*tail.graph, Topology(*tail.graph), tail.graph->inputs[0]).value().zeroPoint.integers(),
                 Ints{-3});
    }
};

GRAPHSTEP_TEST(TfliteExportTest)
#include "tflite_export_test.moc"
