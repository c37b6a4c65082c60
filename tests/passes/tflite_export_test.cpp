#include "core/runtime/quantization.h"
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
    "inputs": {"image": {"dtype": "int8", "shape": [null, 2, 2, 2]}},
    "weights": {"filter": {"dtype": "int8", "shape": [2, 1, 1, 2], "data": [1, 0, 1, 1]},
                "bias": {"dtype": "int32", "data": [0, 2]},
                "pads": {"dtype": "int32", "data": [[0, 0], [0, 0], [1, 0], [0, 0]]}},
    "nodes": [
        {"name": "conv", "op": "CONV_2D", "inputs": ["image", "filter", "bias"],
         "attrs": {"stride_h": 1, "stride_w": 1, "input0.scale": 0.5, "input0.zero_point": 1, "input1.scale": [1.0, 2.0],
                   "output0.dtype": "int8", "output0.scale": 0.25, "output0.zero_point": -3}},
        {"name": "padded", "op": "PAD", "inputs": ["conv", "pads"],
         "attrs": {"input0.scale": 0.25, "input0.zero_point": -3,
                   "output0.dtype": "int8", "output0.scale": 0.25, "output0.zero_point": -3}}],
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
            QCOMPARE(recordedQuantization(graph.value(graph.outputs[0])).value().realValues(planes).reals()[0], 1.0);
            QCOMPARE(recordedQuantization(graph.value(graph.inputs[0])).value().scale.reals(), Reals{0.5});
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
