#include "core/ops/generate/fill.h"
#include "core/ops/generate/one_hot.h"
#include "core/ops/generate/range.h"
#include "core/ops/index/compress.h"
#include "core/ops/index/gather.h"
#include "core/ops/index/non_zero.h"
#include "core/ops/index/scatter.h"
#include "core/ops/index/unique.h"
#include "core/ops/layers.h"
#include "core/ops/math/top_k.h"
#include "core/ops/movement.h"
#include "core/ops/nn/col2im.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/crop.h"
#include "core/ops/shape/depth_space.h"
#include "core/ops/shape/diagonal.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/layout_transform.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/reverse_sequence.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"
#include "core/ops/vision/non_max_suppression.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

#include <random>

using namespace graphstep;

namespace {

constexpr std::int64_t toTheEnd = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t toTheStart = std::numeric_limits<std::int64_t>::min();

Operand listed(const Ints& numbers) {
    return Operand(numbers);
}

Tensor counting(const Extents& extents) {
    return Tensor::of(extents, firstIntegers(elementCount(extents)));
}

Fact shaped(const std::vector<std::string>& dims) {
    Fact fact{DType::Int64, Shape()};
    for (const std::string& dim : dims) fact.shape->push_back(dim == "?" ? Dim() : Dim::parse(dim));
    return fact;
}

/// Such as "2×2: 0 1 2 3", with " | " between outputs.
QString movedText(const std::vector<Tensor>& tensors) {
    QStringList parts;
    for (const Tensor& tensor : tensors)
        parts << QString::fromStdString(
            fmt::format("{}: {}", extentsText(tensor.extents()), fmt::join(tensor.integers(), " ")));
    return parts.join(" | ");
}

struct MovementCase {
    OperatorPtr op;
    std::vector<Tensor> inputs;
    const char* expected = "";
    int outputs = 1;
};

/// Runs the rule until both ports stop learning, and gives their shapes and what it assumed.
std::string inferredBothWays(const Operator& op, const Fact& input, const Fact& output) {
    Inference facts({{ValueId(0), input}}, {0}, 0, {{ValueId(1), output}}, nullptr);
    facts.apply(op);
    const Inference::Findings findings = facts.apply(op);
    if (!findings.conflicts.empty()) return "conflict";
    std::string text = facts.inputEntries()[0].fact.shapeText() + " to " + facts.outputEntries()[0].fact.shapeText();
    for (const Assumption& assumption : findings.assumptions) text += " if " + assumption.text();
    return text;
}

}  // namespace

class MovementTest : public QObject {
    Q_OBJECT
private slots:
    void movesElementsWhereTheyBelong() {
        using enum Pad::Mode;
        const auto pad = [](const Ints& amounts, Pad::Mode mode) {
            return makeOperator(Pad{listed(amounts), Operand(Tensor::scalar(9.0)), {}, mode});
        };
        const Tensor three = counting({3});
        const Tensor matrix = counting({2, 3});
        const Tensor boxes = Tensor::of<float>({1, 3, 4}, {0, 0, 2, 2, 0, 0, 2, 1.8F, 5, 5, 6, 6});
        const std::vector<MovementCase> cases{
            {makeOperator(Transpose{}), {matrix}, "3×2: 0 3 1 4 2 5"},
            {makeOperator(Slice{listed({-1}), listed({toTheStart}), listed({1}), listed({-2})}),
             {matrix},
             "2×2: 2 0 5 3"},
            {makeOperator(Slice{listed({2}), listed({-9}), {}, listed({toTheStart})}), {three}, "1: 2"},
            {makeOperator(Split{.axis = Axis(1), .lastMayBeSmaller = true}), {matrix}, "2×2: 0 1 3 4 | 2×1: 2 5", 2},
            {makeOperator(Split{.dropAxis = Split::DropAxis::Always}), {matrix}, "3: 0 1 2 | 3: 3 4 5", 2},
            {makeOperator(Split{.cuts = {1}}), {three}, "1: 0 | 2: 1 2", 2},
            {pad({1, -1}, Constant), {three}, "3: 9 0 1"},
            {pad({2, 1}, Edge), {three}, "6: 0 0 0 1 2 2"},
            {pad({2, 1}, Reflect), {three}, "6: 2 1 0 1 2 1"},
            {pad({2, 1}, Symmetric), {three}, "6: 1 0 0 1 2 2"},
            {pad({-1, 3}, Wrap), {three}, "5: 1 2 1 2 1"},
            {makeOperator(Crop{.size = listed({3, 2}), .centred = true, .pads = true}), {matrix}, "3×2: 0 1 3 4 0 0"},
            {makeOperator(Gather{Axis(1)}), {matrix, Tensor::list(Ints{-1, 0})}, "2×2: 2 0 5 3"},
            {makeOperator(Gather{{}, Gather::OutOfRange::Wrap}), {three, Tensor::list(Ints{-4, 4})}, "2: 2 1"},
            {makeOperator(GatherElements{Axis(1)}), {matrix, Tensor::of({2, 1}, Ints{2, -3})}, "2×1: 2 3"},
            {makeOperator(GatherND{1}), {matrix, Tensor::of({2, 1}, Ints{1, 2})}, "2: 1 5"},
            {makeOperator(ScatterElements{{}, kernels::Merge::Add}),
             {three, Tensor::list(Ints{1, 1, 0}), three},
             "3: 2 2 2"},
            {makeOperator(ScatterND{}), {matrix, Tensor::list(Ints{-1}), three}, "2×3: 0 1 2 0 1 2"},
            {makeOperator(TensorScatter{Axis(1), true}),
             {matrix, counting({2, 2}), Tensor::list(Ints{2, 0})},
             "2×3: 1 1 0 2 3 5"},
            {makeOperator(Expand{listed({2, 1})}), {three}, "2×3: 0 1 2 0 1 2"},
            {makeOperator(Tile{listed({1, 2})}), {counting({2, 2})}, "2×4: 0 1 0 1 2 3 2 3"},
            {makeOperator(Range{listed({7}), listed({0}), listed({-3})}), {}, "3: 7 4 1"},
            {makeOperator(OneHot{listed({2}), listed({5, 6})}), {Tensor::list(Ints{-1, 2})}, "2×2: 5 6 5 5"},
            {makeOperator(EyeLike{1}), {matrix}, "2×3: 0 1 0 0 0 1"},
            {makeOperator(Band{.last = listed({0})}), {matrix}, "2×3: 0 0 0 3 4 0"},
            {makeOperator(DepthSpace{.blockSize = 2}), {counting({1, 8, 1, 1})}, "1×2×2×2: 0 2 4 6 1 3 5 7"},
            {makeOperator(Col2Im{listed({3}), listed({2})}), {counting({1, 2, 2})}, "1×1×3: 0 3 3"},
            {makeOperator(ReverseSequence{Axis(0), Axis(1)}), {matrix, Tensor::list(Ints{2, 3})}, "2×3: 1 0 2 5 4 3"},
            {makeOperator(NonZero{}), {counting({2, 2})}, "2×3: 0 1 1 1 0 1"},
            {makeOperator(Compress{Axis(1)}), {matrix, Tensor::list(Ints{0, 1})}, "2×1: 1 4"},
            {makeOperator(Unique{{}, false}),
             {Tensor::list(Ints{4, -1, 4})},
             "2: 4 -1 | 2: 0 1 | 3: 0 1 0 | 2: 2 1",
             4},
            {makeOperator(TopK{listed({2})}), {Tensor::list(Reals{-1, 3, -2, 3})}, "2: 3 3 | 2: 1 3", 2},
            {makeOperator(NonMaxSuppression{listed({5}), Operand(Tensor::scalar(0.5))}),
             {boxes, Tensor::of<float>({1, 1, 3}, {0.5F, 0.9F, 0.1F})},
             "2×3: 0 0 1 0 0 2"},
            {makeOperator(LayoutTransform{{Layout("CW"), Layout("CW2c")}}), {matrix}, "1×3×2: 0 3 1 4 2 5"},
        };
        for (const MovementCase& test : cases)
            QCOMPARE(movedText(evaluate(*test.op, test.inputs, test.outputs)), test.expected);
    }
    void movesStrings() {
        const Tensor words = Tensor::ofStrings({2}, {"a", "b"});
        const Tensor picked = compute(Gather{}, {compute(Concat{}, {words, words}), Tensor::list(Ints{3, 0})});
        QVERIFY(picked == Tensor::ofStrings({2}, {"b", "a"}));
    }
    void refusesWhatDoesNotFit() {
        const Tensor three = counting({3});
        const Tensor matrix = counting({2, 3});
        const std::vector<MovementCase> cases{
            {makeOperator(Reshape{listed({4, -1})}), {matrix}},
            {makeOperator(Reshape{listed({-1, -1})}), {matrix}},
            {makeOperator(Reshape{listed({toTheEnd, 4})}), {matrix}},
            {makeOperator(Reshape{listed({1, 0}), Reshape::Codes::ZeroCopies}), {three}},
            {makeOperator(Squeeze{listed({0})}), {matrix}},
            {makeOperator(Unsqueeze{listed({0, 0})}), {matrix}},
            {makeOperator(Transpose{{0, 0}}), {matrix}},
            {makeOperator(Split{}), {three}, "", 2},
            {makeOperator(Split{.sizes = listed({5, -2})}), {three}, "", 2},
            {makeOperator(Slice{listed({0}), listed({1}), {}, listed({0})}), {three}},
            {makeOperator(Gather{}), {three, Tensor::list(Ints{3})}},
            {makeOperator(Gather{}), {three, Tensor::list(Ints{toTheStart})}},
            {makeOperator(GatherElements{}), {matrix, Tensor::zeros(DType::Int64, {1, 4})}},
            {makeOperator(GatherND{}), {matrix, Tensor::list(Ints{0, 3})}},
            {makeOperator(ScatterND{}), {matrix, Tensor::list(Ints{2}), three}},
            {makeOperator(TensorScatter{Axis(1)}), {matrix, counting({2, 2}), Tensor::list(Ints{2, 0})}},
            {makeOperator(ReverseSequence{Axis(0), Axis(1)}), {matrix, Tensor::list(Ints{4, 0})}},
            {makeOperator(Compress{}), {three, Tensor::list(Ints{0, 0, 0, 1})}},
            {makeOperator(TopK{listed({4})}), {three}, "", 2},
            {makeOperator(Pad{listed({toTheEnd, 1})}), {three}},
            {makeOperator(Pad{.pads = listed({1, 1}), .mode = Pad::Mode::Edge}), {counting({0})}},
            {makeOperator(Expand{listed({2})}), {three}},
            {makeOperator(Fill{listed({-1})}), {}},
        };
        for (const MovementCase& test : cases)
            QVERIFY_THROWS_EXCEPTION(Error, evaluate(*test.op, test.inputs, test.outputs));
    }
    void infersInBothDirections() {
        using enum Reshape::Codes;
        const auto check = [](const auto& family, const Fact& input, const Fact& output = {}) {
            return QString::fromStdString(inferredBothWays(*makeOperator(family), input, output));
        };
        QCOMPARE(check(Reshape{listed({0, 0, -1, 64}), ZeroCopies}, shaped({"b", "s", "2048"})),
                 "b×s×2048 to b×s×32×64");
        QCOMPARE(check(Reshape{listed({0, -1}), ZeroCopies}, shaped({"?", "4", "5"})), "?×4×5 to ?×20");
        QCOMPARE(check(Reshape{listed({1, 6})}, shaped({"n", "6"})), "n×6 to 1×6 if 6 * n == 6");
        QCOMPARE(check(Reshape{listed({4, 6})}, shaped({"?", "3"})), "8×3 to 4×6");
        QCOMPARE(check(Reshape{listed({-4, -1, 2, -3, -2}), Cursor}, shaped({"6", "a", "b", "5"})),
                 "6×a×b×5 to 3×2×(a * b)×5");
        QCOMPARE(check(Reshape{listed({-1, 0}), Cursor, true}, shaped({"6", "4", "2"})), "6×4×2 to 24×2");
        QCOMPARE(check(Squeeze{}, shaped({"n", "1"})), "n×1 to ?");
        QCOMPARE(check(Unsqueeze{listed({-1})}, {}, shaped({"n", "2", "?"})), "n×2 to n×2×1");
        QCOMPARE(check(Transpose{{1, 0}}, {}, shaped({"a", "b"})), "b×a to a×b");
        QCOMPARE(check(Pad{listed({1, 2})}, {}, shaped({"9"})), "6 to 9");
        QCOMPARE(check(Slice{listed({1}), listed({toTheEnd}), {}, listed({2})}, shaped({"n"})), "n to n // 2");
        QCOMPARE(check(DepthSpace{.blockSize = 2}, shaped({"1", "6", "h", "w"})), "conflict");
    }
    void slicesSymbolicallyAsItRuns() {
        std::mt19937 random(5);
        const Ints bounds{toTheStart, -7, -3, -1, 0, 1, 2, 6, toTheEnd};
        const Ints steps{-3, -1, 1, 2};
        for (int trial = 0; trial < 150; ++trial) {
            const auto any = [&](const Ints& choices) { return listed({choices[random() % choices.size()]}); };
            const Slice slice{any(bounds), any(bounds), {}, any(steps)};
            const Dim length =
                inferOutputs(*makeOperator(slice), {{DType::Int64, Shape{Dim::symbol("n", 0)}}})[0].shape->front();
            for (std::int64_t size = 0; size < 9; ++size)
                QVERIFY2(length.substituted([&](const std::string&) { return Dim(size); }) ==
                             compute(slice, {counting({size})}).count(),
                         length.text().c_str());
        }
    }
    void computesTheSameInAnotherLayout() {
        const Tensor image = counting({2, 4, 1, 6});
        const std::vector<MovementCase> cases{
            {makeOperator(Concat{Axis(1)}), {image, image}},
            {makeOperator(Split{Axis(1)}), {image}, "", 2},
            {makeOperator(Slice{listed({0, 1}), listed({1, 3})}), {image}},
            {makeOperator(Pad{.pads = listed({0, 1, 2, 0, 0, 0, 1, 3}), .mode = Pad::Mode::Edge}), {image}},
            {makeOperator(Crop{listed({3}), {3}, {2}}), {image}},
            {makeOperator(Tile{listed({1, 2, 3, 1})}), {image}},
            {makeOperator(Squeeze{listed({2})}), {image}},
            {makeOperator(Transpose{{3, 0, 2, 1}}), {image}},
            {makeOperator(Gather{Axis(1)}), {image, Tensor::list(Ints{3, 0})}},
            {makeOperator(TopK{listed({2}), Axis(1)}), {image}, "", 2},
            {makeOperator(DepthSpace{.blockSize = 2, .channelsOutermost = true}), {image}},
            {makeOperator(ShapeOf{1}), {image}},
            {makeOperator(Flatten{}), {counting({2, 4, 1, 1})}},
        };
        for (const MovementCase& test : cases) {
            const std::vector<Tensor> written = evaluate(*test.op, test.inputs, test.outputs);
            const auto factsOf = [](const std::vector<Tensor>& tensors) {
                std::vector<std::optional<Fact>> facts;
                facts.reserve(tensors.size());
                for (const Tensor& tensor : tensors) facts.emplace_back(Fact::of(tensor));
                return facts;
            };
            const PortFacts ports(factsOf(test.inputs), Permutation::identity(int(test.inputs.size())).order(),
                                  factsOf(written));
            const LayoutAnswer answer = ask(*test.op, {ports, {Layout("NCHW"), Layout("NHWC")}});
            QVERIFY2(answer.op, answer.reason.c_str());
            std::vector<Tensor> inputs = test.inputs;
            for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = relaid(inputs[i], answer.inputs[i]);
            std::vector<Tensor> outputs = evaluate(*answer.op, inputs, test.outputs);
            for (std::size_t i = 0; i < outputs.size(); ++i)
                outputs[i] = relaid(outputs[i], answer.outputs[i].inverse());
            QCOMPARE(movedText(outputs), movedText(written));
        }
    }
};

GRAPHSTEP_TEST(MovementTest)
#include "movement_test.moc"
