#include "core/ops/attention/attention.h"
#include "core/ops/attention/fused_attention.h"
#include "core/ops/layers.h"
#include "core/ops/math/einsum.h"
#include "core/ops/nn/fused_normalization.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/nn/recurrent.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/vision/deformable_convolution.h"
#include "core/ops/vision/grid_sample.h"
#include "core/ops/vision/resize.h"
#include "core/ops/vision/roi_pool.h"
#include "tests/support/suite.h"

#include <cmath>
#include <numeric>
#include <random>

using namespace graphstep;

namespace {

Tensor layerFloats(Extents extents, const std::vector<float>& elements) {
    return Tensor::of(std::move(extents), elements);
}

/// Positive, so that it can be a variance too.
Tensor layerNoise(Extents extents) {
    static std::mt19937 random(7);
    Tensor tensor = Tensor::allocate(DType::Float32, std::move(extents));
    for (float& element : tensor.writable<float>()) element = static_cast<float>(random() % 32 + 1) / 16;
    return tensor;
}

bool layerHolds(const Tensor& got, const Extents& extents, const Reals& wanted) {
    const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-4 * (1 + std::abs(b)); };
    return got.extents() == extents && std::ranges::equal(got.reals(), wanted, close);
}

bool layerMatches(const Tensor& got, const Tensor& wanted) {
    return layerHolds(got, wanted.extents(), wanted.reals());
}

/// The shapes of all ports after the rule, the output last.
std::string layerShapes(const OperatorPtr& op, const std::vector<std::optional<Shape>>& inputs) {
    std::vector<Inference::Entry> entries;
    std::vector<int> positions(inputs.size());
    std::iota(positions.begin(), positions.end(), 0);
    entries.reserve(inputs.size());
    for (const auto& shape : inputs) entries.push_back({ValueId(entries.size()), {DType::Float32, shape}});
    Inference facts(entries, positions, 0, {{ValueId(inputs.size())}}, nullptr);
    for (int round = 0; round < 2; ++round)
        if (!facts.apply(*op).conflicts.empty()) return "conflict";
    std::string text;
    for (std::size_t index = 1; index < inputs.size(); ++index)
        if (!inputs[index]) text += facts.inputEntries()[index].fact.shapeText() + ", ";
    return text + facts.outputEntries()[0].fact.shapeText();
}

Resize scalingBy(const std::vector<float>& scales, kernels::Sampling sampling = {}) {
    return {sampling, Operand(Tensor::list(scales))};
}

}  // namespace

class LayerFamiliesTest : public QObject {
    Q_OBJECT
private slots:
    void infersShapes() {
        using enum WindowRounding;
        const auto pool = [](WindowRounding rounding) {
            return makeOperator(Pooling{{.size = {2}, .strides = {2}, .pads = {0, 1}}, {}, false, rounding});
        };
        const Convolution blocked{
            {.size = {3, 3}, .layout = Layout("NCHW4c")}, 1, 6, Layout("OIHW4i2o"), Layout("NCHW2c"), true};
        const Dim height = Dim::symbol("h");
        const struct {
            OperatorPtr op;
            std::vector<std::optional<Shape>> inputs;
            std::string wanted;
        } cases[] = {
            {makeOperator(Convolution{{.size = {3}, .strides = {2}, .pads = {1}}, 2, 6}),
             {Shape{1, 4, height}, {}, {}},
             "6×2×3, 6, " + Fact{.shape = Shape{1, 6, floorDiv(height + 1, 2)}}.shapeText()},
            {makeOperator(blocked), {Shape{1, 2, 5, 7, 4}, {}, {}}, "3×2×3×3×4×2, 3×2, 1×3×3×5×2"},
            {makeOperator(Convolution{}), {Shape{1, 4, 5}, Shape{2, 3, 1}}, "conflict"},
            {makeOperator(Convolution{}), {Shape{1, 4, 2}, Shape{2, 4, 3}}, "conflict"},
            {makeOperator(Convolution{{.strides = {0}}}), {Shape{1, 4, 5}, Shape{2, 4, 3}}, "conflict"},
            {makeOperator(Convolution{}), {Shape{1, 4, 5}, Shape{2, 4, 3}, Shape{3}}, "conflict"},
            {makeOperator(Convolution{}), {Shape{1, 4, 5}, Shape{2, 4, 3}, Shape{1}}, "conflict"},
            {makeOperator(TransposedConvolution{{{.size = {3}, .strides = {2}, .pads = {1}}, 2, 6}, {1}}),
             {Shape{1, 4, 5}, {}},
             "4×3×3, 1×6×10"},
            {makeOperator(TransposedConvolution{{{.strides = {3}, .padding = WindowPadding::SameUpper}}}),
             {Shape{1, 1, 5}, Shape{1, 1, 2}},
             "1×1×14"},
            {pool(Down), {Shape{1, 1, 12}}, "1×1×6"},
            {pool(Up), {Shape{1, 1, 12}}, "1×1×7"},
            {pool(UpInsideInput), {Shape{1, 1, 12}}, "1×1×6"},
            {makeOperator(Dense{5, true}), {Shape{2, 3, 4}, {}, {}}, "5×12, 5, 2×5"},
            {makeOperator(Dense{5, false}), {Shape{2, 3, 4}, {}}, "5×4, 2×3×5"},
            {makeOperator(MatMul{}), {Shape{4}, Shape{2, 4, 3}}, "2×3"},
            {makeOperator(MatMul{}), {Shape{2, 3, 4}, Shape{3, 4, 3}}, "conflict"},
            {makeOperator(Dot{true, true, true}), {Shape{4, 3, 2}, Shape{6, 5, 4}}, "2×3×5×6"},
            {makeOperator(Gemm{}), {Shape{2, 3}, Shape{3, 4}, Shape{2}}, "conflict"},
            {makeOperator(scalingBy({0.7F, 224.0F / 706})), {Shape{10, 706}}, "7×223"},
            {makeOperator(scalingBy({0.5F})), {Shape{2 * height}}, "h"},
            {makeOperator(scalingBy({-1})), {Shape{4}}, "conflict"},
            {makeOperator(Recurrent{kernels::RecurrentCell::Lstm, 5, RecurrentDirection::Both}),
             {Shape{7, 2, 3}, {}, {}},
             "2×20×3, 2×20×5, 7×2×2×5"},
            {makeOperator(Einsum{"...ij,kj"}), {Shape{6, 2, 3}, Shape{4, 3}}, "6×2×4"},
            {makeOperator(Einsum{"ij->k"}), {Shape{2, 3}}, "conflict"},
            {makeOperator(Attention{4, 3}), {Shape{1, 2, 8}, Shape{1, 2, 6}, Shape{1, 2, 6}}, "conflict"},
        };
        for (const auto& test : cases)
            QCOMPARE(QString::fromStdString(layerShapes(test.op, test.inputs)), QString::fromStdString(test.wanted));
    }

    void computesTheSameInOtherLayouts() {
        const SlidingWindow window{{2, 3}, {2, 1}, {1, 2}, {1, 0, 0, 2}};
        const Tensor channel = layerNoise({8});
        const struct {
            OperatorPtr op;
            std::vector<Tensor> weights;
            bool takesBlocks = false;
        } cases[] = {
            {makeOperator(Convolution{window, 2}), {layerNoise({4, 4, 2, 3}), layerNoise({4})}, true},
            {makeOperator(Convolution{window, 8}), {layerNoise({8, 1, 2, 3})}, true},
            {makeOperator(TransposedConvolution{{window, 2}}), {layerNoise({8, 2, 2, 3}), layerNoise({4})}, true},
            {makeOperator(Pooling{window}), {}, true},
            {makeOperator(Pooling{{}, kernels::PoolKind::Average, true}), {}, true},
            {makeOperator(BatchNormalization{}), {channel, layerNoise({8}), layerNoise({8}), layerNoise({8})}, true},
            {makeOperator(scalingBy({1, 1, 2, 1.5}, {kernels::Interpolation::Linear})), {}, true},
            {makeOperator(GroupNormalization{2}), {channel, channel}},
            {makeOperator(LayerNormalization{{Axis(1)}}), {channel, channel}},
            {makeOperator(LocalResponseNormalization{3, 0.5}), {}},
            {makeOperator(Standardization{{1, 2}}), {}},
            {makeOperator(LpNormalization{{Axis(1)}}), {}},
            {makeOperator(Softmax{{Axis(1), true}}), {}},
        };
        for (const auto& test : cases) {
            for (const char* layout : {"NHWC", "NWHC", "NCHW4c", "N2cHWC"}) {
                std::vector<Tensor> inputs = test.weights;
                inputs.insert(inputs.begin(), layerNoise({2, 8, 5, 7}));
                const Tensor wanted = evaluate(*test.op, inputs)[0];
                std::vector<std::optional<Fact>> facts(inputs.size());
                std::ranges::transform(inputs, facts.begin(), [](const Tensor& input) { return Fact::of(input); });
                std::vector<int> positions(inputs.size());
                std::iota(positions.begin(), positions.end(), 0);
                const LayoutChange change{Layout("NCHW"), Layout(layout)};
                const LayoutAnswer answer =
                    ask(*test.op, {{facts, positions, {Fact::of(wanted)}}, change, change.to.text() == "NWHC"});
                const std::string label = fmt::format("{} in {}: {}", test.op->family(), layout, answer.reason);
                QVERIFY2(static_cast<bool>(answer) == (test.takesBlocks || !change.to.blocked()), label.c_str());
                if (!answer) continue;
                for (std::size_t index = 0; index < inputs.size(); ++index)
                    inputs[index] = relaid(inputs[index], answer.inputs[index]);
                QVERIFY2(layerMatches(evaluate(*answer.op, inputs)[0], relaid(wanted, answer.outputs[0])),
                         label.c_str());
            }
        }
    }

    void multiplies() {
        const Tensor square = layerFloats({2, 2}, {1, 2, 3, 4});
        const Tensor column = layerFloats({2, 1}, {10, -100});
        QVERIFY(layerHolds(compute(Gemm{true, false, 2, 0.5, kernels::Activation{}}, {square, square, column}), {2, 2},
                           {25, 33, 0, 0}));
        QVERIFY(layerHolds(compute(Dense{}, {square, square, column.reshaped({2})}), {2, 2}, {15, -89, 21, -75}));
        QVERIFY(layerHolds(compute(Dot{true}, {square, column}), {2, 1}, {-290, -380}));
        QVERIFY(layerHolds(compute(Einsum{"ii"}, {square}), {}, {5}));
        QVERIFY(layerHolds(compute(Einsum{"ij,jk,kl->li"}, {square, square, column}), {1, 2}, {-930, -2050}));
        QCOMPARE(compute(MatMul{}, {square.cast(DType::Int32), square.cast(DType::Int32)}),
                 Tensor::of<int>({2, 2}, {7, 10, 15, 22}));
    }

    void multipliesQuantizedValues() {
        const auto zeroPoint = [](std::uint8_t value) { return Tensor::scalar(value); };
        const Tensor data = Tensor::of<std::uint8_t>({1, 1, 3}, {10, 14, 250});
        const Tensor weights = Tensor::of<std::uint8_t>({2, 1, 1}, {3, 0});
        QCOMPARE(compute(QuantizedConvolution{}, {data,
                                                  weights,
                                                  {},
                                                  Tensor::scalar(0.5F),
                                                  zeroPoint(10),
                                                  layerFloats({2}, {2, 1}),
                                                  zeroPoint(1),
                                                  Tensor::scalar(1.0F),
                                                  zeroPoint(100)}),
                 Tensor::of<std::uint8_t>({1, 2, 3}, {100, 108, 255, 100, 98, 0}));
        QCOMPARE(compute(QuantizedMatMul{}, {data, data.reshaped({3, 1}), {}, {}, zeroPoint(10)}),
                 Tensor::of<int>({1, 1, 1}, {60056}));
        const Tensor packed = Tensor::of<std::uint8_t>({1, 1, 4}, {0x9A, 0x07, 0, 0});
        QVERIFY(layerHolds(
            compute(PackedMatMul{3, 1, 4, 8}, {layerFloats({3}, {1, 10, 100}), packed, layerFloats({1}, {0.5})}), {1},
            {-44}));
    }

    void recurs() {
        using enum kernels::RecurrentCell;
        const kernels::Activation same{kernels::UnaryFunction::Affine, 1};
        const Tensor data = layerFloats({3, 1, 1}, {1, 2, 100});
        const Tensor two = Tensor::list<int>({2});
        const Tensor sides = layerFloats({2, 1, 1}, {1, 1});
        QVERIFY(layerHolds(
            compute(Recurrent{Plain, 1, RecurrentDirection::Both, false, {same, same}}, {data, sides, sides, {}, two}),
            {3, 2, 1, 1}, {1, 3, 3, 2, 0, 0}));
        const Tensor gru = layerFloats({1, 3, 1}, {0.5, 2, 3});
        QVERIFY(layerHolds(compute(Recurrent{.cell = Gru, .activations = {same, same}}, {data, gru, gru, {}, two}),
                           {3, 1, 1, 1}, {1.5, -25.5, 0}));
        const Tensor lstm = layerFloats({1, 4, 1}, {1, 2, 3, 0.5});
        QVERIFY(
            layerHolds(compute(Recurrent{.cell = Lstm, .activations = {same, same, same}}, {data, lstm, lstm, {}, two}),
                       {3, 1, 1, 1}, {1, 54, 0}));
        QVERIFY_THROWS_EXCEPTION(Error, compute(Recurrent{Gru}, {data, gru, gru, {}, Tensor::list<int>({4})}));
    }

    void attends() {
        const Tensor flat = Tensor::zeros(DType::Float32, {1, 3, 1});
        const Tensor values = layerFloats({1, 3, 1}, {3, 5, 10});
        QVERIFY(layerHolds(compute(Attention{1, 1, 0, 0, true}, {flat, flat, values}), {1, 3, 1}, {3, 4, 6}));
        QVERIFY(layerHolds(compute(Attention{1, 1}, {flat, flat, values, Tensor::list<int>({0, 1}).cast(DType::Bool)}),
                           {1, 3, 1}, {5, 5, 5}));
        QVERIFY(layerHolds(compute(MultiHeadAttention{}, {flat, flat, values, {}, Tensor::list<int>({2})}), {1, 3, 1},
                           {4, 4, 4}));
        QVERIFY(
            layerHolds(compute(SelfAttention{}, {values, layerFloats({1, 3}, {0, 0, 2})}), {1, 3, 1}, {12, 12, 12}));
        QVERIFY(layerHolds(compute(LinearAttention{.update = LinearAttention::Update::Plain}, {values, values, values}),
                           {1, 3, 1}, {27, 170, 1340}));
        const std::vector<Tensor> shared{layerNoise({2, 3, 8}), layerNoise({2, 3, 4}), layerNoise({2, 3, 4})};
        QVERIFY(layerMatches(
            compute(GroupQueryAttention{4, 2},
                    {shared[0], shared[1], shared[2], {}, {}, Tensor::list<int>({2, 2}), Tensor::scalar(3)}),
            compute(Attention{4, 2, 0, 0, true}, shared)));
        const auto turned = [](int position) {
            return compute(RotaryEmbedding{}, {layerFloats({1, 1, 2}, {1, 2}), layerFloats({2, 1}, {1, 0}),
                                               layerFloats({2, 1}, {0, 1}), Tensor::list<int>({position})});
        };
        QVERIFY(layerHolds(turned(1), {1, 1, 2}, {-2, 1}));
        QVERIFY_THROWS_EXCEPTION(Error, turned(2));
    }

    void normalizesSums() {
        const Tensor scale = layerFloats({2}, {2, 3});
        QVERIFY(
            layerHolds(compute(SkipNormalization{}, {layerFloats({1, 2}, {1, 0}), layerFloats({1, 2}, {0, 5}), scale}),
                       {1, 2}, {-2, 3}));
        const auto embedded = [&](int token) {
            return compute(EmbeddingNormalization{}, {Tensor::of<int>({1, 1}, {token}),
                                                      {},
                                                      layerFloats({2, 2}, {0, 0, 9, 0}),
                                                      layerFloats({1, 2}, {0, 1}),
                                                      {},
                                                      scale,
                                                      scale});
        };
        QVERIFY(layerHolds(embedded(1), {1, 1, 2}, {4, 0}));
        QVERIFY_THROWS_EXCEPTION(Error, embedded(2));
    }

    void samples() {
        const Tensor image = layerFloats({1, 1, 2, 2}, {1, 2, 3, 4});
        const Tensor mirror =
            compute(AffineGrid{Operand(Ints{1, 1, 2, 2})}, {layerFloats({1, 2, 3}, {-1, 0, 0, 0, 1, 0})});
        QVERIFY(layerHolds(compute(GridSample{}, {image, mirror}), {1, 1, 2, 2}, {2, 1, 4, 3}));
        const auto pooled = [&](int index) {
            return compute(RoiPool{}, {image, layerFloats({1, 4}, {0, 0, 1, 1}), Tensor::list<int>({index})});
        };
        QVERIFY(layerHolds(pooled(0), {1, 1, 1, 1}, {2.5}));
        QVERIFY_THROWS_EXCEPTION(Error, pooled(1));
        const Tensor rightByHalf = layerFloats({1, 2, 2, 2}, {0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5});
        QVERIFY(layerHolds(compute(DeformableConvolution{}, {image, layerFloats({1, 1, 1, 1}, {2}), {}, rightByHalf}),
                           {1, 1, 2, 2}, {3, 2, 7, 4}));
        const SlidingWindow whole{{2, 2}};
        const auto maxima = evaluate(FamilyOperator(Pooling{whole, {}, false, {}, false, 2, true}), {image}, 2);
        QVERIFY(layerHolds(compute(Unpooling{whole}, maxima), {1, 1, 2, 2}, {0, 0, 0, 4}));
    }
};

GRAPHSTEP_TEST(LayerFamiliesTest)
#include "layer_families_test.moc"
