#include "core/formats/dialects.h"
#include "core/ir/node_builder.h"
#include "core/ops/execution.h"
#include "tests/support/suite.h"

using namespace graphstep;

namespace {

struct VersionedCase {
    const char* type;
    int version;
    std::vector<Attribute> attributes;
    std::vector<Tensor> inputs;
    Reals expected;  ///< Empty if the node must be refused.
};

Reals resultOf(const VersionedCase& example) {
    Source source = sourceFor(example.type, "onnx", example.version);
    source.attributes = example.attributes;
    Node node{.outputs = {ValueId(example.inputs.size())}, .source = std::make_shared<Source>(source)};
    for (std::size_t index = 0; index < example.inputs.size(); ++index) node.inputs.emplace_back(index);
    node.meaning = meaningOf(node, std::vector<WeightPtr>(node.inputs.size()), {});
    try {
        return runNode(node, example.inputs, nullptr)[0].reals();
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

class OnnxPointwiseRowsTest : public QObject {
    Q_OBJECT
private slots:
    void givesEachVersionItsMeaning() {
        const Tensor x = Tensor::of<float>({1, 2, 2}, {1, -2, -3, 4});
        const Tensor pair = Tensor::list<float>({10, 20});
        const Tensor half = Tensor::scalar(0.5F);
        const Tensor zeroPoint = Tensor::scalar<std::uint8_t>(2);
        const Tensor quantized = Tensor::list<std::uint8_t>({4, 8});
        const AttributeValue one = std::int64_t{1};
        const std::vector<VersionedCase> cases{
            {"Add", 6, {}, {x, pair}, {}},
            {"Add", 6, {{"broadcast", one}}, {x, pair}, {11, 18, 7, 24}},
            {"Add", 6, {{"broadcast", one}, {"axis", one}}, {x, pair}, {11, 8, 17, 24}},
            {"Add", 7, {}, {x, pair}, {11, 18, 7, 24}},
            {"Add", 7, {{"axis", one}}, {x, pair}, {}},
            {"PRelu", 6, {}, {x, pair}, {1, -20, -60, 4}},
            {"PRelu", 7, {}, {x, pair}, {1, -40, -30, 4}},
            {"Clip", 6, {{"max", 0.5}}, {x}, {0.5, -2, -3, 0.5}},
            {"Clip", 11, {}, {x, half}, {1, 0.5, 0.5, 4}},
            {"Cast", 1, {{"to", std::string("BOOL")}}, {pair}, {1, 1}},
            {"Mod", 10, {{"fmod", one}}, {x, Tensor::scalar(2.0F)}, {1, 0, -1, 0}},
            {"ReduceSum", 11, {{"axes", Ints{1}}}, {x}, {-2, 2}},
            {"ReduceSum", 13, {}, {x, Tensor::list(Ints{-1})}, {-1, 1}},
            {"ReduceMax", 13, {}, {x, Tensor::list(Ints{-1})}, {}},
            {"ReduceL1", 18, {{"noop_with_empty_axes", one}}, {x}, {1, 2, 3, 4}},
            {"com.microsoft.QLinearMul",
             1,
             {},
             {quantized, half, zeroPoint, quantized, half, zeroPoint, half, zeroPoint},
             {4, 20}},
        };
        for (const VersionedCase& example : cases)
            QVERIFY2(resultOf(example) == example.expected,
                     fmt::format("{} {}", example.type, example.version).c_str());
    }

    void aFlagIsZeroOrOneUnlessOnnxSaysOtherwise() {
        const Tensor x = Tensor::of<float>({2, 2}, {1, 2, 3, 4});
        const AttributeValue two = std::int64_t{2};
        QCOMPARE(resultOf({"ReduceSum", 11, {{"keepdims", std::int64_t{1}}}, {x}}), Reals{10});
        QCOMPARE(resultOf({"ReduceSum", 11, {{"keepdims", two}}, {x}}), Reals{});
        QCOMPARE(resultOf({"Gemm", 13, {{"transB", two}}, {x, x}}), Reals({5, 11, 11, 25}));
    }
};

GRAPHSTEP_TEST(OnnxPointwiseRowsTest)
#include "onnx_pointwise_rows_test.moc"
