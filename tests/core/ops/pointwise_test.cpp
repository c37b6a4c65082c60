#include "core/ops/generate/random.h"
#include "core/ops/layers.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/determinant.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/reduce.h"
#include "core/ops/nn/loss.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/shape/identity.h"
#include "core/ops/signal/cosine_window.h"
#include "core/ops/signal/dft.h"
#include "core/ops/text/strings.h"
#include "core/ops/text/tf_idf_vectorizer.h"
#include "core/runtime/compare.h"
#include "tests/support/suite.h"

#include "core/ops/quantization/quantized_operator.h"
#include <cmath>
#include <numeric>

using namespace graphstep;

namespace {

using Floats = std::vector<float>;

Tensor drawnFloats(const Extents& extents, std::int64_t seed = 1) {
    return compute(Random{Distribution::Uniform, -4, 4, Operand(extents), DType::Float32, seed}, {});
}

Operand integerOperand(std::int64_t value) {
    return Operand(Tensor::scalar(value));
}

struct OperatorCase {
    const char* name;
    OperatorPtr op;
    std::vector<Tensor> inputs;
    Tensor expected;  ///< No tensor if the operator must refuse.
};

std::vector<OperatorCase> workedExamples() {
    using enum BinaryFunction;
    const Tensor matrix = Tensor::of({2, 2}, Floats{1, -2, -3, 4});
    const auto floats = [](const Floats& values) { return Tensor::list(values); };
    const auto bytes = [](const std::vector<std::uint8_t>& values) { return Tensor::list(values); };
    const auto words = [](const Strings& values) { return Tensor::ofStrings({std::ssize(values)}, values); };
    constexpr std::int64_t huge = (1LL << 62) + 1;
    return {
        {"scalar first",
         makeOperator(Elementwise{.function = Sub, .scalar = 1, .scalarFirst = true}),
         {floats({3})},
         floats({-2})},
        {"numeric truth",
         makeOperator(Elementwise{.function = Less, .scalar = 0, .numericTruth = true}),
         {floats({-1, 1})},
         floats({1, 0})},
        {"along an axis",
         makeOperator(Elementwise{PRelu, Broadcasting::AlongAxis, Axis(0)}),
         {matrix, floats({2, 10})},
         Tensor::of({2, 2}, Floats{1, -4, -30, 4})},
        {"mean",
         makeOperator(Elementwise{.average = true}),
         {floats({1}), floats({2}), floats({3, 6})},
         floats({2, 3})},
        {"equal shapes only", makeOperator(Elementwise{Add, Broadcasting::None}), {matrix, floats({1, 2})}},
        {"no broadcast", makeOperator(Elementwise{}), {matrix, floats({1, 2, 3})}},
        {"mixed types", makeOperator(Elementwise{}), {matrix, Tensor::scalar(1)}},
        {"division by zero", makeOperator(Elementwise{Div}), {Tensor::scalar(1), Tensor::scalar(0)}},
        {"strings",
         makeOperator(Elementwise{Equal}),
         {words({"a", "b"}), words({"b"})},
         Tensor::list<bool>({false, true})},
        {"rows",
         makeOperator(Where{true}),
         {floats({0, 1}), matrix, Tensor::zeros(DType::Float32, {2, 2})},
         Tensor::of({2, 2}, Floats{0, 0, -3, 4})},
        {"wide clip",
         makeOperator(Clip{{}, integerOperand(huge)}),
         {Tensor::list(Ints{huge + 1, 0})},
         Tensor::list(Ints{huge, 0})},
        {"parse", makeOperator(Cast{DType::Float32}), {words({"+1.5", "-INF"})}, floats({1.5F, -INFINITY})},
        {"bits",
         makeOperator(Cast{.to = DType::Int32, .reinterprets = true}),
         {Tensor::scalar(1.0F)},
         Tensor::scalar(0x3F800000)},
        {"dropout at rest", makeOperator(Dropout{}), {matrix}, matrix},
        {"exclude",
         makeOperator(Reduce{.axes = Operand(Ints{0}), .keepDims = false, .exclude = true}),
         {matrix},
         floats({-1, 1})},
        {"never scalar",
         makeOperator(Reduce{.reduction = Reduction::Max, .keepDims = false, .neverScalar = true}),
         {matrix},
         floats({4})},
        {"minimum of nothing", makeOperator(Reduce{Reduction::Min}), {bytes({})}, bytes({255})},
        {"flat position",
         makeOperator(ArgReduce{.largest = false, .keepDims = false}),
         {matrix},
         Tensor::scalar<std::int64_t>(2)},
        {"position in nothing", makeOperator(ArgReduce{}), {floats({})}},
        {"short last block",
         makeOperator(Quantize{.axis = Axis(0), .blockSize = 2}),
         {floats({4, 8, 30}), floats({2, 10})},
         bytes({2, 4, 3})},
        {"too few scales", makeOperator(Quantize{.axis = Axis(0)}), {floats({4, 8, 30}), floats({2, 10})}},
        {"own range", makeOperator(DynamicQuantize{}), {floats({-55, 0, 200})}, bytes({0, 55, 255})},
        {"quantized",
         makeOperator(Quantized{.inner = makeOperator(Unary{UnaryFunction::Square}),
                                .inputs = {{Operand(floats({0.5F})), Operand(bytes({10}))}},
                                .dataInputs = {0},
                                .results = {{{Operand(floats({0.5F})), Operand(bytes({1}))}}}}),
         {bytes({6, 16})},
         bytes({9, 19})},
        {"determinant", makeOperator(Determinant{}), {matrix}, Tensor::scalar(-2.0F)},
        {"spectrum",
         makeOperator(Dft{.oneSided = true}),
         {Tensor::of({4, 1}, Floats{1, 2, 3, 4})},
         Tensor::of({3, 2}, Floats{10, 0, -2, 2, -2, 0})},
        {"signal",
         makeOperator(Dft{.inverse = true, .oneSided = true}),
         {Tensor::of({3, 2}, Floats{10, 0, -2, 2, -2, 0})},
         Tensor::of({4, 1}, Floats{1, 2, 3, 4})},
        {"frames",
         makeOperator(Stft{integerOperand(1)}),
         {Tensor::of({1, 3, 1}, Floats{1, 2, 3}), floats({1, 10})},
         Tensor::of({1, 2, 2, 2}, Floats{21, 0, -19, 0, 32, 0, -28, 0})},
        {"window", makeOperator(CosineWindow{{0.5, -0.5}, integerOperand(4)}), {}, floats({0, 0.5F, 1, 0.5F})},
        {"weighted loss",
         makeOperator(ClassLoss{}),
         {matrix, Tensor::list(Ints{1, 0}), floats({3, 1})},
         Tensor::scalar(2.75F)},
        {"no such class", makeOperator(ClassLoss{}), {matrix, Tensor::list(Ints{2, 0})}},
        {"only possible class",
         makeOperator(Multinomial{2}),
         {Tensor::of({1, 2}, Floats{-INFINITY, 0})},
         Tensor::of<std::int32_t>({1, 2}, {1, 1})},
        {"split",
         makeOperator(StringSplit{}),
         {words({" a  b ", "c"})},
         Tensor::ofStrings({2, 2}, {"a", "b", "c", ""})},
        {"n-grams",
         makeOperator(TfIdfVectorizer{{7, 7, 9}, {}, {0, 1}, {0, 1}, 1, 2, 1}),
         {Tensor::list(Ints{7, 7, 9})},
         floats({2, 2})},
    };
}

/// Operators on 2×4×3×5 data, written for NCHW.
std::vector<OperatorCase> layoutExamples() {
    using enum BinaryFunction;
    const Tensor data = drawnFloats({2, 4, 3, 5});
    return {
        {"unary", makeOperator(Unary{}), {data}},
        {"per channel", makeOperator(Elementwise{Sub}), {drawnFloats({4, 1, 1}), data}},
        {"per column", makeOperator(Elementwise{Mul}), {data, drawnFloats({5})}},
        {"along channels",
         makeOperator(Elementwise{PRelu, Broadcasting::AlongAxis, Axis(1)}),
         {data, drawnFloats({4})}},
        {"from an axis", makeOperator(Elementwise{Add, Broadcasting::OntoFirst, Axis(2)}), {data, drawnFloats({3, 5})}},
        {"where", makeOperator(Where{}), {drawnFloats({3, 5}).cast(DType::Int8), data, drawnFloats({})}},
        {"kept axes", makeOperator(Reduce{Reduction::Mean, Operand(Ints{2, -1})}), {data}},
        {"dropped axis", makeOperator(Reduce{Reduction::Max, Operand(Ints{2}), false}), {data}},
        {"position", makeOperator(ArgReduce{true, Axis(1), false}), {data}},
        {"running sum", makeOperator(Cumulative{false, integerOperand(-1)}), {data}},
        {"scale per channel", makeOperator(Quantize{}), {data, drawnFloats({4})}},
    };
}

}  // namespace

class PointwiseTest : public QObject {
    Q_OBJECT
private slots:
    void computesWorkedExamples() {
        for (const auto& [name, op, inputs, expected] : workedExamples()) {
            Tensor result;
            std::string refusal;
            try {
                result = evaluate(*op, inputs)[0];
            } catch (const Error& error) {
                refusal = error.what();
            }
            const TensorComparison comparison = compareTensors(result, expected, {1e-6, 0});
            QVERIFY2(comparison.agrees() && result.dtype() == expected.dtype(),
                     fmt::format("{}: {} {}", name, comparison.problem, refusal).c_str());
        }
    }

    void computesTheSameInOtherLayouts() {
        for (const auto& [name, op, inputs, unused] : layoutExamples()) {
            const Tensor expected = evaluate(*op, inputs)[0];
            std::vector<std::optional<Fact>> facts;
            for (const Tensor& input : inputs) facts.emplace_back(Fact::of(input));
            std::vector<int> positions(inputs.size());
            std::iota(positions.begin(), positions.end(), 0);
            const PortFacts ports(facts, positions, {Fact::of(expected)});
            for (const std::string_view layout : {"NHWC", "NCHW", "WNHC", "NCHW2c"}) {
                const LayoutAnswer answer = ask(*op, {ports, {Layout("NCHW"), Layout(layout)}});
                QVERIFY2(answer || layout != "NHWC", name);
                if (!answer) continue;
                std::vector<Tensor> moved;
                try {
                    for (const int index : positions) moved.push_back(relaid(inputs[index], answer.inputs[index]));
                } catch (const Error&) {
                    QVERIFY2(Layout(layout).blocked(), name);  // A size of 1 cannot be split into blocks.
                    continue;
                }
                const auto comparison = compareTensors(evaluate(*answer.op, moved)[0], expected, {}, answer.outputs[0]);
                QVERIFY2(comparison.agrees(), fmt::format("{} in {}: {}", name, layout, comparison.problem).c_str());
            }
        }
    }

    void infersBackward() {
        const auto firstInputOf = [](const auto& family, const Fact& second, const Fact& output) {
            Inference facts({{ValueId(0)}, {ValueId(1), second}}, {0, 1}, 0, {{ValueId(2), output}}, nullptr);
            facts.apply(*makeOperator(family));
            return facts.inputEntries()[0].fact.shapeText();
        };
        const Fact result = Fact::of(DType::Float32, {2, 3, 1});
        const Fact operand = Fact::of(DType::Float32, {3, 1});
        QCOMPARE(firstInputOf(Elementwise{.broadcasting = Broadcasting::None}, {}, result), "2×3×1");
        // The 3 may come from either side.
        QCOMPARE(firstInputOf(Elementwise{}, operand, result), "2×?×1");
        QCOMPARE(firstInputOf(Elementwise{}, operand, operand), "?");
    }

    void drawsWhatItIsAskedFor() {
        const Random normal{Distribution::Normal, 3, 2, Operand(Ints{20000}), DType::Float32};
        const kernels::Statistics drawn = kernels::statistics(compute(normal, {}).view());
        QVERIFY(std::abs(drawn.mean - 3) < 0.05 && std::abs(drawn.deviation - 2) < 0.05);

        const Dropout training{Operand(Tensor::scalar(0.25)), Operand(Tensor::scalar(true))};
        QVERIFY(!training.deterministic());
        const auto kept = kernels::statistics(compute(training, {Tensor::list(Floats(20000, 3))}).view());
        QVERIFY(kept.max == 4 && std::abs(kept.zeros - 5000) < 200);
    }
};

GRAPHSTEP_TEST(PointwiseTest)
#include "pointwise_test.moc"
