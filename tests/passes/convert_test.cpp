#include "core/ir/quantization.h"
#include "core/runtime/executor.h"
#include "passes/jobs/export.h"
#include "passes/jobs/verify.h"
#include "tests/passes/network.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

using namespace graphstep;

namespace {

/// A model after Convert, as its file reads back. Throws Error unless the conversion is verified.
struct ConvertedFile {
    ConvertedFile(const Model& model, const std::string& format, bool halfWeights = false) {
        const Analysis analysis =
            analyze(std::make_shared<const Model>(model), {.convert = {true, format, 0, halfWeights}});
        reopened = folder.reopened(ExportPlan{analysis, convertPass()}.model(), "converted." + format);
        if (const PassVerification found = verifyAnalysis(analysis, {}); found.outcome != Verification::Outcome::Equal)
            throw Error("{}", found.message);
    }

    /// In the file's order, without those that only change the layout: "PAD CONV_2D".
    std::string operators() const {
        Strings types;
        for (const NodeId id : reopened.graph->nodes()) types.push_back(reopened.graph->node(id).source->type);
        std::erase_if(types, [](const std::string& type) { return type == "TRANSPOSE" || type == "Transpose"; });
        return fmt::format("{}", fmt::join(types, " "));
    }

    const Node& node(std::string_view type) const {
        for (const NodeId id : reopened.graph->nodes())
            if (reopened.graph->node(id).source->type == type) return reopened.graph->node(id);
        throw Error("there is no {} among {}", type, operators());
    }

    test::ModelFolder folder;
    Model reopened;
};

Tensor quantizedRamp(const Extents& extents, DType dtype) {
    Ints values(elementCount(extents));
    for (std::size_t index = 0; index < values.size(); ++index)
        values[index] = static_cast<std::int64_t>(index * 37 % 101) - 50;
    return Tensor::of(extents, values).cast(dtype);
}

/// As ONNX Runtime's quantizer writes it: uint8 activations, and int8 weights with a scale for each filter.
Model quantizedConvolution() {
    test::Network net;
    const auto rounded = [&](ValueId reals, float scale, int zeroPoint) {
        const ValueId step = net.constant(Tensor::scalar(scale));
        const ValueId zero = net.constant(Tensor::scalar(zeroPoint).cast(DType::UInt8));
        return net.add("DequantizeLinear", {net.add("QuantizeLinear", {reals, step, zero}), step, zero});
    };
    const ValueId weights = net.add("DequantizeLinear",
                                    {net.constant(quantizedRamp({3, 2, 3, 3}, DType::Int8)),
                                     net.constant(Tensor::list<float>({0.01F, 0.02F, 0.03F}))},
                                    {{"axis", std::int64_t{0}}});
    const ValueId conv = net.add("Conv", {rounded(net.input("x", "1,2,8,6"), 0.01F, 120), weights},
                                 {{"pads", Ints{1, 1, 1, 1}}, {"strides", Ints{2, 2}}});
    return net.model({rounded(net.add("Relu", {conv}), 0.02F, 0)});
}

}  // namespace

class ConvertTest : public QObject {
    Q_OBJECT

private slots:
    void padsAreSameWhereThatIsExact() {
        for (const auto& [stride, expected] : {std::pair{1, "CONV_2D"}, {2, "PAD CONV_2D"}}) {
            test::Network net;
            const ValueId conv = net.add("Conv", {net.input("x", "batch,3,8,6"), net.weight({4, 3, 3, 3})},
                                         {{"pads", Ints{1, 1, 1, 1}}, {"strides", Ints{stride, stride}}});
            const ConvertedFile file(net.model({net.add("Relu", {conv})}), "tflite");
            QCOMPARE(file.operators(), expected);
            QCOMPARE(textOf(*file.node("CONV_2D").source->find("fused_activation_function")), "RELU");
            QVERIFY(!file.reopened.graph->value(file.reopened.graph->inputs[0]).stored.shape->front().constant());
            QCOMPARE(ConvertedFile(file.reopened, "onnx").operators(), "Conv Relu");
        }
    }

    void aMaxPoolPadsWithZerosOnlyAfterARelu() {
        for (const auto& [rectifies, expected] :
             {std::pair{true, "CONV_2D PAD MAX_POOL_2D"}, {false, "CONV_2D PADV2 MAX_POOL_2D"}}) {
            test::Network net;
            const ValueId conv = net.add("Conv", {net.input("x", "1,3,8,6"), net.weight({4, 3, 1, 1})});
            const ValueId pool =
                net.add("MaxPool", {rectifies ? net.add("Relu", {conv}) : conv},
                        {{"kernel_shape", Ints{3, 3}}, {"pads", Ints{1, 1, 1, 1}}, {"strides", Ints{2, 2}}});
            QCOMPARE(ConvertedFile(net.model({pool}), "tflite").operators(), expected);
        }
    }

    void aNearestResizeByAThirdRoundsAsRuntimesDo() {
        test::Network net(13);
        const ValueId resized =
            net.add("Resize", {net.input("x", "1,1,1,11"), {}, net.constant(Tensor::list<float>({1, 1, 1, 1.0F / 3}))},
                    {{"nearest_mode", std::string("floor")}});
        const ConvertedFile file(net.model({resized}), "tflite");
        const Tensor ramp = Tensor::of<float>({1, 1, 1, 11}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
        QCOMPARE(Executor(file.reopened.graph, {{"x", ramp}}).tensor(file.reopened.graph->outputs[0]).reals(),
                 (Reals{1, 4, 7}));
    }

    void anExpandBecomesAProduct() {
        test::Network net;
        const ValueId expanded = net.add("Expand", {net.input("x", "2,1,3"), net.integers({4, 1, 5, 1})});
        QCOMPARE(ConvertedFile(net.model({expanded}), "tflite").operators(), "MUL");
    }

    void aFlattenAfterARemovedTransposeIsVerified() {
        test::Network net;
        const ValueId conv = net.add("Conv", {net.input("x", "1,3,4,5"), net.weight({2, 3, 1, 1})});
        const ValueId rows = net.add("Flatten", {net.transpose(conv, {0, 2, 3, 1})});
        const ConvertedFile file(net.model({net.add("Gemm", {rows, net.weight({40, 3})})}), "onnx");
        QCOMPARE(file.reopened.graph->nodes().size(), 3);
    }

    void int64DataIsNotNarrowed() {
        test::Network net;
        const ValueId counts = net.graph().addInput("counts", Fact::of(DType::Int64, {3}));
        const Model model = net.model({net.add("Div", {counts, net.integers({7})})});
        QVERIFY_THROWS_EXCEPTION(NotConverted, ConvertedFile(model, "tflite"));
    }

    void groupsPickTheOperatorAndItsVersion() {
        for (const auto& [groups, type, version] :
             {std::tuple{4, "DEPTHWISE_CONV_2D", 1}, {2, "CONV_2D", 6}, {1, "CONV_2D", 1}}) {
            test::Network net;
            const ValueId conv = net.add("Conv", {net.input("x", "1,4,5,6"), net.weight({8, 4 / groups, 3, 3})},
                                         {{"group", std::int64_t{groups}}});
            QCOMPARE(ConvertedFile(net.model({conv}), "tflite").node(type).source->version, version);
        }
    }

    void indicesThatMayBeNegativeAreWrapped() {
        test::Network net;
        const ValueId indices = net.graph().addInput("indices", Fact::of(DType::Int64, {3}));
        const ValueId picked = net.add("Gather", {net.input("x", "5,2"), indices});
        QCOMPARE(ConvertedFile(net.model({picked}), "tflite").operators(), "ADD LESS SELECT_V2 GATHER");
    }

    void quantizedModelsKeepTheirScales() {
        const ConvertedFile lite(quantizedConvolution(), "tflite");
        QCOMPARE(lite.operators(), "QUANTIZE PAD CONV_2D DEQUANTIZE");
        const Graph& graph = *lite.reopened.graph;
        const Node& conv = lite.node("CONV_2D");
        QCOMPARE(graph.value(conv.inputs[1]).weight->dtype, DType::Int8);
        QCOMPARE(scaleText(*graph.value(conv.inputs[1]).quantization), "0.01, 0.02, 0.03");
        QCOMPARE(zeroPointText(*graph.value(conv.inputs[0]).quantization), "-8");
        QCOMPARE(conv.source->version, 3);

        const ConvertedFile back(lite.reopened, "onnx");
        const Graph& plain = *back.reopened.graph;
        const Node& weights = plain.node(plain.value(back.node("Conv").inputs[1]).producer);
        QVERIFY(plain.value(weights.inputs[0]).weight->load() == quantizedRamp({3, 2, 3, 3}, DType::Int8));
    }

    /// With XNNPACK, the result of a DEQUANTIZE of a constant cannot be read.
    void aDequantizedConstantThatIsAnOutputIsStoredAsFloats() {
        test::Network net;
        const ValueId reals = net.add(
            "DequantizeLinear", {net.constant(quantizedRamp({2, 3}, DType::Int8)), net.constant(Tensor::scalar(0.5F))});
        const ValueId other = net.add("Relu", {net.input("x", "2,3")});
        QVERIFY(ConvertedFile(net.model({reals, other}), "tflite").operators().find("DEQUANTIZE") == std::string::npos);
    }

    void weightsCanBeFloat16() {
        test::Network net;
        const ValueId conv = net.add("Conv", {net.input("x", "1,4,5,6"), net.weight({8, 4, 3, 3})});
        const ConvertedFile file(net.model({conv}), "tflite", true);
        QCOMPARE(file.reopened.graph->value(file.node("DEQUANTIZE").inputs[0]).weight->dtype, DType::Float16);
    }

    void randomNetworksGoThereAndBack() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            try {
                const ConvertedFile lite(test::randomNetwork(seed, 14), "tflite");
                QCOMPARE(ConvertedFile(lite.reopened, "onnx").reopened.format, "onnx");
            } catch (const Error& error) {
                QFAIL(fmt::format("seed {}: {}", seed, error.what()).c_str());
            }
        }
    }
};

GRAPHSTEP_TEST(ConvertTest)
#include "convert_test.moc"
