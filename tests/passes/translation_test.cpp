#include "core/ops/port_facts.h"
#include "passes/infer_shape.h"
#include "tests/passes/golden_cases.h"
#include "tests/passes/translated_model.h"
#include "tests/support/suite.h"

#include <cmath>

namespace graphstep::test {
namespace {

/// One node, `y`, that reads the input `x` and then weights.
struct DialectSample {
    const char* dialect;
    const char* op;
    Extents input;
    const char* attributes = "";
    std::vector<Extents> weights = {};
    /// An int32 or int64 constant that comes last, as the members of its JSON.
    const char* parameter = nullptr;
};

std::vector<DialectSample> dialectSamples() {
    const Extents first{2, 4, 6, 5};
    const Extents last{2, 6, 5, 4};
    return {
        {"onnx", "Conv", first, R"("pads": [1, 1, 1, 1], "strides": [2, 2])", {{3, 4, 3, 3}, {3}}},
        {"onnx", "Conv", first, R"("group": 4, "auto_pad": "SAME_LOWER")", {{8, 1, 2, 2}}},
        {"onnx", "Conv", {2, 4, 9}, R"("dilations": [2], "pads": [2, 0])", {{3, 4, 2}, {3}}},
        {"onnx", "MaxPool", first, R"("kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1)"},
        {"onnx", "AveragePool", first, R"("kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1])"},
        {"onnx", "GlobalAveragePool", first},
        {"onnx", "Relu", first},
        {"onnx", "Concat", first, R"("axis": -3)", {{2, 1, 6, 5}}},
        {"onnx", "Reshape", first, "", {}, R"("dtype": "int64", "shape": [3], "data": [0, -1, 5])"},
        {"onnx", "Gemm", {2, 4}, R"("alpha": 0.5, "beta": 2.0)", {{4, 3}, {3}}},
        {"tensorflow", "Conv2D", last, R"("strides": [1, 2, 2, 1], "padding": "SAME")", {{3, 3, 4, 3}}},
        {"tensorflow", "DepthwiseConv2dNative", last, R"("strides": [1, 1, 1, 1], "padding": "VALID")", {{2, 2, 4, 2}}},
        {"tensorflow", "MaxPool", last, R"("ksize": [1, 3, 3, 1], "strides": [1, 2, 2, 1], "padding": "SAME")"},
        {"tensorflow", "AvgPool", last, R"("ksize": [1, 2, 2, 1], "strides": [1, 1, 1, 1], "padding": "SAME")"},
        {"tensorflow", "Relu", last},
        {"tensorflow", "ConcatV2", last, R"("N": 2)", {{2, 6, 5, 1}}, R"("dtype": "int32", "shape": [], "data": [-1])"},
        {"tensorflow", "Reshape", last, "", {}, R"("dtype": "int32", "shape": [2], "data": [-1, 20])"},
        {"tensorflow", "MatMul", {2, 4}, "", {{4, 3}}},
        {"tflite",
         "CONV_2D",
         last,
         R"("stride_h": 2, "stride_w": 2, "fused_activation_function": "RELU6")",
         {{3, 3, 3, 4}, {3}}},
        {"tflite", "DEPTHWISE_CONV_2D", last, R"("stride_h": 1, "stride_w": 1)", {{1, 3, 3, 8}, {8}}},
        {"tflite", "MAX_POOL_2D", last,
         R"("stride_h": 2, "stride_w": 2, "filter_height": 2, "filter_width": 2, "fused_activation_function": "RELU")"},
        {"tflite", "AVERAGE_POOL_2D", last,
         R"("stride_h": 1, "stride_w": 2, "filter_height": 3, "filter_width": 2, "padding": "VALID")"},
        {"tflite", "RELU", last},
        {"tflite", "CONCATENATION", last, R"("axis": 3, "fused_activation_function": "RELU_N1_TO_1")", {{2, 6, 5, 1}}},
        {"tflite", "RESHAPE", last, R"("new_shape": [-1, 30, 4])"},
        {"tflite", "FULLY_CONNECTED", last, R"("fused_activation_function": "RELU")", {{3, 20}, {3}}},
        {"mxnet",
         "Convolution",
         first,
         R"j("kernel": "(3, 3)", "num_filter": "6", "num_group": "2", "pad": "(1, 2)")j",
         {{6, 2, 3, 3}, {6}}},
        {"mxnet", "Pooling", first, R"j("kernel": "(3, 3)", "stride": "(2, 2)", "pad": "(1, 1)", "pool_type": "max")j"},
        {"mxnet", "Pooling", first,
         R"j("kernel": "(3, 3)", "stride": "(2, 2)", "pad": "(1, 1)", "pool_type": "avg", "pooling_convention": "full")j"},
        {"mxnet", "Activation", first, R"("act_type": "relu")"},
        {"mxnet", "Concat", first, "", {{2, 1, 6, 5}}},
        {"mxnet", "Reshape", first, R"j("shape": "(0, -4, 2, -1, -3)")j"},
        {"mxnet", "FullyConnected", first, R"("num_hidden": "3")", {{3, 120}, {3}}},
        {"nnvm",
         "conv2d",
         last,
         R"j("kernel_size": "(2, 3)", "channels": "3", "use_bias": "False", "layout": "NHWC", "kernel_layout": "HWIO")j",
         {{2, 3, 4, 3}}},
        {"nnvm", "max_pool2d", first, R"j("pool_size": "(2, 2)", "padding": "(0, 1, 1, 0)")j"},
        {"nnvm", "avg_pool2d", first, R"j("pool_size": "(3, 3)", "padding": "(1, 1)", "count_include_pad": "True")j"},
        {"nnvm", "relu", first},
        {"nnvm", "concatenate", first, "", {{2, 1, 6, 5}}},
        {"nnvm", "reshape", first, R"j("shape": "(-3, -2)")j"},
        {"nnvm", "dense", {2, 5, 4}, R"("units": "3")", {{3, 4}, {3}}},
    };
}

Tensor unevenFloats(const Extents& extents, int seed) {
    Tensor tensor = Tensor::allocate(DType::Float32, extents);
    for (float& element : tensor.writable<float>()) element = static_cast<float>((seed = seed * 37 % 101) - 50) / 16;
    return tensor;
}

Model modelOfSample(const ModelFolder& folder, const DialectSample& sample) {
    Strings weights;
    Strings inputs{R"("x")"};
    const auto addWeight = [&](const std::string& members) {
        inputs.push_back(fmt::format(R"("w{}")", weights.size()));
        weights.push_back(fmt::format("{}: {{{}}}", inputs.back(), members));
    };
    for (const Extents& extents : sample.weights)
        addWeight(fmt::format(R"("dtype": "float32", "shape": [{}], "data": [{}])", fmt::join(extents, ", "),
                              fmt::join(unevenFloats(extents, 7).reals(), ", ")));
    if (sample.parameter) addWeight(sample.parameter);
    return folder.describe(fmt::format(
        R"("dialect": "{}", "inputs": {{"x": {{"dtype": "float32"}}}}, "weights": {{{}}}, "outputs": ["y"],
           "nodes": [{{"name": "y", "op": "{}", "inputs": [{}], "attrs": {{{}}}}}])",
        sample.dialect, fmt::join(weights, ", "), sample.op, fmt::join(inputs, ", "), sample.attributes));
}

Revision inferredAt(const Model& model, const Shape& input) {
    return Revision(inferShape(model.graph, {.shapes = {{"x", input}}}));
}

OperatorPtr canonicalOfSample(const DialectSample& sample) {
    const Model model = modelOfSample(ModelFolder(), sample);
    const Node& node = model.graph->node(model.graph->findNode("y"));
    return canonicalForm(node.meaning.op,
                         PortFacts(inferredAt(model, {sample.input.begin(), sample.input.end()}), node));
}

/// Empty if the translation computes what the model does.
std::string translationMismatch(const Model& model, const TranslatedModel& translated,
                                const std::vector<NamedTensor>& inputs) {
    const Tensor expected = outputOf(model, inputs);
    const Tensor got = translated.run(ModelFolder(), inputs).at(0);
    if (got.extents() != expected.extents()) return "the shape is " + extentsText(got.extents());
    return elementMismatch(got, expected, 0);
}

}  // namespace

class TranslationTest : public QObject {
    Q_OBJECT

    TranslatedModel translated(const DialectSample& sample, const OperatorSet& target) const {
        const Model model = modelOfSample(m_folder, sample);
        return {inferredAt(model, {sample.input.begin(), sample.input.end()}), model.graph->outputs, target};
    }

    ModelFolder m_folder;

private slots:
    void everyDialectSpellsEveryOther_data() {
        QTest::addColumn<int>("index");
        int index = 0;
        for (const DialectSample& sample : dialectSamples()) {
            QTest::addRow("%d %s.%s", index, sample.dialect, sample.op) << index;
            ++index;
        }
    }

    /// With a fixed batch, and with an open one wherever no weight fixes it.
    void everyDialectSpellsEveryOther() {
        QFETCH(int, index);
        const DialectSample sample = dialectSamples()[index];
        const Model model = modelOfSample(m_folder, sample);
        const bool joins = model.graph->node(model.graph->findNode("y")).meaning.op->family() == "Concat";
        for (const bool open : {false, true}) {
            if (open && joins) continue;
            Shape shape(sample.input.begin(), sample.input.end());
            Extents fed = sample.input;
            if (open) shape[0] = Dim::symbol("batch");
            if (open) fed[0] = 3;
            for (const OperatorSet& target : everyOperatorSet()) {
                std::string problem;
                try {
                    const TranslatedModel result(inferredAt(model, shape), model.graph->outputs, target);
                    problem = translationMismatch(model, result, {{"x", unevenFloats(fed, 3)}});
                } catch (const Error& error) {
                    problem = error.what();
                }
                QVERIFY2(problem.empty(),
                         fmt::format("in {}, batch {}: {}", target.dialect, shape[0].text(), problem).c_str());
            }
        }
    }

    void spellingsOfOneOperatorShareACanonicalForm() {
        const Extents image{1, 4, 6, 6};
        const std::vector<Extents> kernel{{3, 4, 3, 3}, {3}};
        const std::vector<Extents> matrix{{3, 4}, {3}};
        const std::vector<std::vector<DialectSample>> groups{
            {{"onnx", "Conv", image, R"("auto_pad": "SAME_UPPER")", kernel},
             {"mxnet", "Convolution", image, R"j("kernel": "(3, 3)", "num_filter": "3", "pad": "(1, 1)")j", kernel},
             {"nnvm", "conv2d", image, R"j("kernel_size": "(3, 3)", "channels": "3", "padding": "(1, 1)")j", kernel}},
            {{"onnx", "MaxPool", image, R"("kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1)"},
             {"nnvm", "max_pool2d", image, R"j("pool_size": "(2, 2)", "strides": "(2, 2)")j"}},
            // Unlike those, it skips NaN.
            {{"mxnet", "Pooling", image, R"j("kernel": "(2, 2)", "stride": "(2, 2)")j"}},
            {{"onnx", "Relu", image}, {"mxnet", "relu", image}, {"tflite", "RELU", image}},
            {{"tensorflow", "Relu6", image}, {"nnvm", "clip", image, R"("a_min": "0", "a_max": "6")"}},
            {{"onnx", "Reshape", image, "", {}, R"("dtype": "int64", "shape": [2], "data": [0, -1])"},
             {"tflite", "RESHAPE", image, R"("new_shape": [-1, 144])"},
             {"mxnet", "Flatten", image}},
            {{"onnx", "Gemm", {2, 4}, R"("transB": 1)", matrix},
             {"tflite", "FULLY_CONNECTED", {2, 4}, "", matrix},
             {"mxnet", "FullyConnected", {2, 4}, R"("num_hidden": "3")", matrix}},
        };
        for (const auto& group : groups)
            for (const auto& other : groups)
                for (const DialectSample& sample : other)
                    QVERIFY2(canonicalOfSample(group[0])->equals(*canonicalOfSample(sample)) == (&group == &other),
                             sample.op);
    }

    void onlyWhatTheTargetLacksIsSeparated() {
        const DialectSample conv{"onnx",
                                 "com.microsoft.FusedConv",
                                 {1, 4, 6, 6},
                                 R"("pads": [1, 1, 1, 1], "strides": [2, 2], "activation": "Relu")",
                                 {{3, 4, 3, 3}, {3}}};
        QCOMPARE(translated(conv, {"tflite"}).types(), "TRANSPOSE PAD CONV_2D TRANSPOSE");
        QCOMPARE(translated(conv, {"tensorflow"}).types(), "Transpose Conv2D AddV2 Relu Transpose");
        QCOMPARE(translated(conv, {"mxnet"}).types(), "Convolution relu");
        const DialectSample depthwise{"tensorflow",
                                      "DepthwiseConv2dNative",
                                      {1, 6, 6, 4},
                                      R"("strides": [1, 1, 1, 1], "padding": "SAME")",
                                      {{3, 3, 4, 1}}};
        QCOMPARE(translated(depthwise, {"tflite"}).types(), "DEPTHWISE_CONV_2D");
        QCOMPARE(translated({"onnx", "Gemm", {2, 4}, "", {{4, 3}, {3}}}, {"tflite"}).types(), "FULLY_CONNECTED");
        const DialectSample join{"tflite", "CONCATENATION", {2}, R"("fused_activation_function": "RELU")", {{3}}};
        QCOMPARE(translated(join, {"tflite"}).types(), "CONCATENATION RELU");
    }

    void aDifferenceIsReported() {
        const DialectSample pool{"onnx", "MaxPool", {1, 1, 4, 4}, R"("kernel_shape": [2, 2])"};
        QCOMPARE(translated(pool, {"tflite"}).differences, Strings{"a window holds NaN, or no finite number"});
        QVERIFY(translated(pool, {"nnvm"}).differences.empty());
    }

    void otherDomainsAreUsedOnlyIfAllowedAndNeeded() {
        const DialectSample gelu{"tflite", "GELU", {3}};
        QCOMPARE(translated(gelu, {"onnx", 20, {{"com.microsoft", 1}}}).types(), "Gelu");
        QCOMPARE(translated(gelu, {"onnx", 17, {{"com.microsoft", 1}}}).types(), "com.microsoft.Gelu");
        QCOMPARE(translated(gelu, {"onnx", 17}).types(), "Mul Erf Mul Add Mul");
    }

    void aComputedOperandIsWired() {
        const Model model = m_folder.describe(R"("dialect": "tensorflow", "outputs": ["y"],
            "inputs": {"x": {"dtype": "float32", "shape": [2, 6]}, "shape": {"dtype": "int64", "shape": [2]}},
            "nodes": [{"name": "y", "op": "Reshape", "inputs": ["x", "shape"]}])");
        const Revision inferred(inferShape(model.graph));
        const std::vector<NamedTensor> inputs{{"x", unevenFloats({2, 6}, 3)}, {"shape", Tensor::list(Ints{3, -1})}};
        for (const auto& [dialect, types] : {std::pair{"onnx", "Reshape"}, {"tflite", "CAST RESHAPE"}}) {
            const TranslatedModel result(inferred, model.graph->outputs,
                                         {dialect, dialect == std::string("onnx") ? 21 : 0});
            QCOMPARE(result.types(), types);
            QCOMPARE(translationMismatch(model, result, inputs), "");
        }
        VERIFY_REFUSED("reshape: a computed parameter cannot be written",
                       TranslatedModel(inferred, model.graph->outputs, {"nnvm"}));
    }

    void openSizesThatAReshapeCopiesAreComputed() {
        const Model model = modelOfSample(
            m_folder, {"onnx", "Reshape", {}, "", {}, R"("dtype": "int64", "shape": [4], "data": [0, 0, 2, 3])"});
        const Revision inferred = inferredAt(model, {Dim::symbol("batch"), Dim::symbol("steps"), 6});
        for (const OperatorSet& target : everyOperatorSet())
            QCOMPARE(translationMismatch(model, {inferred, model.graph->outputs, target},
                                         {{"x", unevenFloats({2, 5, 6}, 3)}}),
                     "");
    }

    void aRefusalSaysWhy() {
        const DialectSample volume{"onnx", "Conv", {1, 1, 3, 3, 3}, "", {{1, 1, 2, 2, 2}}};
        VERIFY_REFUSED("NNVM has no form of this Convolution (conv2d: its window has two axes)",
                       translated(volume, {"nnvm"}));
        VERIFY_REFUSED("TFLite has no operator for this Determinant", translated({"onnx", "Det", {2, 2}}, {"tflite"}));
    }
};

GRAPHSTEP_TEST(TranslationTest)

}  // namespace graphstep::test

#include "translation_test.moc"
