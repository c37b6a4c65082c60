#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <cmath>
#include <fmt/format.h>

using namespace graphstep;
using namespace graphstep::test;

namespace {

struct TfliteSample {
    std::string op;
    /// `x` is the graph's input, and the others are among `sampleWeights`.
    std::string inputs;
    std::string attributes;
    Reals result;
    /// Entries from quantizedTensor().
    Strings tensors;
};

constexpr const char* sampleWeights = R"(
    "y": {"dtype": "int8", "data": [[77], [-20], [5], [-128]]},
    "one": {"dtype": "int8", "shape": [1, 1], "data": [1]},
    "filters": {"dtype": "int8", "shape": [2, 1, 1, 1], "data": [1, 2]},
    "depths": {"dtype": "int8", "shape": [1, 1, 1, 2], "data": [1, 2]},
    "biases": {"dtype": "int32", "data": [0, 2]},
    "axis": {"dtype": "int32", "data": [2]},
    "pads": {"dtype": "int32", "data": [[0, 0], [0, 0], [1, 0], [0, 0]]},
    "row": {"dtype": "int8", "data": [[2, -3]]},
    "ids": {"dtype": "int32", "data": [3, 0]},
    "unit": {"dtype": "float32", "data": [[1]]},
    "nothing": {"dtype": "float32", "data": [[0]]},
    "zero": {"dtype": "float32", "data": [0]},
    "patch": {"dtype": "float32", "data": [[9]]},
    "anchors": {"dtype": "float32", "data": [[1, 1, 2, 2], [1, 1.1, 2, 2], [5, 5, 2, 4]]},
    "offsets": {"dtype": "float32", "data": [[[0, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]]]})";

std::string quantizedTensor(const std::string& name, const std::string& scale, int zeroPoint = 0, int axis = 0) {
    return fmt::format(R"("{}": {{"dtype": "int8", "quantization": {{"scale": {}, "zero_point": {}, "axis": {}}}}})",
                       name, scale, zeroPoint, axis);
}

}  // namespace

class TfliteRowsTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

    Model modelOf(const TfliteSample& sample, const Tensor& x, int outputs = 1) const {
        return m_folder.describe(fmt::format(
            R"("dialect": "tflite", "inputs": {{"x": {{"dtype": "{}"}}}}, "weights": {{{}}}, "outputs": ["out"],
               "nodes": [{{"name": "out", "op": "{}", "inputs": [{}], "outputs": {}, "attrs": {{{}}}}}],
               "tensors": {{{}}})",
            nameOf(x.dtype()), sampleWeights, sample.op, sample.inputs, outputs, sample.attributes,
            fmt::join(sample.tensors, ", ")));
    }

    /// As described, and again from a .tflite file.
    void verify(const TfliteSample& sample, const Tensor& x, int outputs = 1) const {
        const Model described = modelOf(sample, x, outputs);
        const auto near = [](double a, double b) { return std::abs(a - b) < 1e-5; };
        for (const Model& model : {described, m_folder.reopened(described, "sample.tflite")}) {
            const Reals got = outputOf(model, {{"x", x}}).reals();
            QVERIFY2(std::ranges::equal(got, sample.result, near), (sample.op + " gives " + textOf(got)).c_str());
        }
    }

private slots:
    /// The results are those of LiteRT's reference kernels.
    void roundsAsTheReferenceKernelsDo() {
        const std::string data = quantizedTensor("x", "0.03", 3);
        const Strings rescaled{data, quantizedTensor("y", "0.011", -9), quantizedTensor("out", "0.04", -5)};
        const Strings same{data, quantizedTensor("out", "0.03", 3)};
        const std::string x = R"("x")";
        const std::string both = R"("x", "y")";
        const TfliteSample samples[] = {
            {"ADD", both, R"("fused_activation_function": "RELU")", {-5, -5, -5, -5, 18, -4, 34, 55}, rescaled},
            {"SUB", both, "", {-127, -50, -18, 22, -29, 2, 26, 121}, rescaled},
            {"MUL", both, "", {-98, 1, -6, 2, -6, -5, 0, -127}, rescaled},
            {"SQUARED_DIFFERENCE", both, "", {127, 76, 2, 25, 19, -3, 34, 127}, rescaled},
            {"PRELU", both, "", {-98, 1, -6, 2, -6, -1, 30, 88}, rescaled},
            {"HARD_SWISH", x, "", {-5, -14, -9, -7, -5, -3, 21, 88}, rescaled},
            {"LEAKY_RELU", x, R"("alpha": 0.2)", {-25, -15, -7, -6, -5, -1, 30, 88}, rescaled},
            {"RELU_N1_TO_1", x, "", {-30, -30, -14, -10, -6, -1, 20, 20}, rescaled},
            {"QUANTIZE", x, "", {-103, -53, -14, -10, -6, -1, 30, 88}, rescaled},
            {"GELU", x, "", {-5, -6, -8, -7, -5, -3, 27, 88}, rescaled},
            {"MEAN", R"("x", "axis")", "", {-45, 28}, rescaled},
            {"AVERAGE_POOL_2D",
             x,
             R"("stride_h": 1, "stride_w": 2, "filter_width": 2, "filter_height": 1)",
             {-95, -7, 5, 89},
             same},
            {"PAD", R"("x", "pads")", "", {3, -128, -61, -9, -4, 3, 2, 8, 50, 127}, same},
        };
        const Tensor quantized = Tensor::of<std::int8_t>({1, 2, 4, 1}, {-128, -61, -9, -4, 2, 8, 50, 127});
        for (const TfliteSample& sample : samples) verify(sample, quantized);
        verify({"SOFTMAX",
                x,
                R"("beta": 0.5)",
                {-125, -120, -111, -110, -108, -106, -87, 1},
                {data, quantizedTensor("out", "0.00390625", -128)}},
               quantized.reshaped({1, 8}));
    }

    /// A quarter of 1 and of 5 round up in two steps, and down in one.
    void aConvolutionRoundsTwiceAndADenseLayerOnce() {
        const Strings tensors{quantizedTensor("x", "1"), quantizedTensor("out", "4"), quantizedTensor("one", "1"),
                              quantizedTensor("filters", "[1, 2]"), quantizedTensor("depths", "[1, 2]", 0, 3)};
        const Tensor x = Tensor::of<std::int8_t>({1, 1, 4, 1}, {1, -1, 5, -6});
        const std::string window = R"("stride_h": 1, "stride_w": 1)";
        const Reals twice{1, 2, 0, 0, 2, 6, -2, -5};
        verify({"CONV_2D", R"("x", "filters", "biases")", window, twice, tensors}, x);
        verify({"DEPTHWISE_CONV_2D", R"("x", "depths", "biases")", window, twice, tensors}, x);
        verify({"FULLY_CONNECTED", R"("x", "one")", "", {0, 0, 1, -2}, tensors}, x);
    }

    void realDataIsRoundedBeforeItMeetsQuantizedWeights() {
        // With 127 the largest, the scale is 1.
        verify({"FULLY_CONNECTED", R"("x", "row")", "", {(2 * 127 - 3 * 10) * 0.5}, {quantizedTensor("row", "0.5")}},
               Tensor::of<float>({1, 2}, {127, 10.4}));
        verify({"EMBEDDING_LOOKUP",
                R"("ids", "y")",
                "",
                {-64, 77},
                {quantizedTensor("y", "[1, 2, 3, 0.5]"), R"("out": {"dtype": "float32"})"}},
               Tensor::scalar(0.0F));
    }

    void anLstmCarriesItsCellFromStepToStep() {
        // Only the cell gate has weights, so every other gate is half open.
        const std::string ports = R"("x", "nothing", "nothing", "unit", "nothing", "nothing", "nothing", "nothing",
            "nothing", null, null, null, "zero", "zero", "zero", "zero", null, null, "nothing", "nothing")";
        const Tensor x = Tensor::of<float>({1, 3, 1}, {4, 8, -2});
        const std::string relu = R"("fused_activation_function": "RELU")";
        verify({"UNIDIRECTIONAL_SEQUENCE_LSTM", ports, relu, {1, 2.5, 1.25}}, x);
        verify(
            {"UNIDIRECTIONAL_SEQUENCE_LSTM", ports, relu + R"(, "cell_clip": 3.0, "time_major": true)", {1, 1.5, 0.75}},
            x.reshaped({3, 1, 1}));
        // Without an activation, LiteRT gates the candidate and not the cell.
        verify({"UNIDIRECTIONAL_SEQUENCE_LSTM", ports, "", {2, 4, -1}}, x);
        verify({"UNIDIRECTIONAL_SEQUENCE_RNN", R"("x", "unit", "unit", "zero", "nothing")", "", {4, 12, 10}}, x);
    }

    void updatesBoxesAndDecodesDetections() {
        verify({"DYNAMIC_UPDATE_SLICE", R"("x", "patch", "ids")", "", {1, 2, 9, 4}},
               Tensor::of<float>({2, 2}, {1, 2, 3, 4}));
        const std::string options = R"("num_classes": 1, "max_detections": 3, "max_classes_per_detection": 1,
            "nms_score_threshold": 0.2, "nms_iou_threshold": 0.5, "y_scale": 2, "x_scale": 1, "h_scale": 1, "w_scale": 1)";
        verify({"TFLite_Detection_PostProcess",
                R"("offsets", "x", "anchors")",
                options,
                {0, 0, 2, 2, 5, 3, 7, 7, 0, 0, 0, 0}},
               Tensor::of<float>({1, 3, 1}, {0.9, 0.8, 0.2}), 4);
    }

    void saysWhatItCannotRun() {
        const Tensor x = Tensor::of<std::int8_t>({1, 1}, {1});
        const auto run = [&](const char* scale, const std::string& weights, const char* attributes = "") {
            const Strings tensors{quantizedTensor("x", scale), weights, quantizedTensor("out", "1")};
            outputOf(modelOf({"FULLY_CONNECTED", R"("x", "one")", attributes, {}, tensors}, x), {{"x", x}});
        };
        const std::string plain = quantizedTensor("one", "1");
        VERIFY_REFUSED("must be a positive number", run("0", plain));
        VERIFY_REFUSED("in a custom way",
                       run("1", R"("one": {"variable": {"op": "", "attrs": {"quantization_details": 2}}})"));
        VERIFY_REFUSED("a scale for each position", run("1", quantizedTensor("one", "[1, 2]")));
        VERIFY_REFUSED("the zero point has 2",
                       run("1", R"("one": {"quantization": {"scale": 1, "zero_point": [0, 1]}})"));
        VERIFY_REFUSED("not 'TANH'", run("1", plain, R"("fused_activation_function": "TANH")"));
    }
};

GRAPHSTEP_TEST(TfliteRowsTest)
#include "tflite_rows_test.moc"
