// What keeps every family safe: the checks that Inference and checkAndRun() make for all of them.

#include "core/ir/graph.h"
#include "core/ir/topology.h"
#include "core/ops/index/compress.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/einsum.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/reduce.h"
#include "core/ops/movement.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/nn/stacked_recurrent.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/slice.h"
#include "core/ops/vision/detection.h"
#include "core/ops/vision/grid_sample.h"
#include "core/ops/vision/roi_pool.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;

namespace {

constexpr std::int64_t vast = std::int64_t{1} << 40;

class GuardedHost : public InferenceHost {
    Dim freshSymbol(std::string_view label, std::int64_t least) override { return Dim::symbol(label, least); }
    RegionResult inferRegion(const GraphPtr&, std::vector<Fact>, std::vector<Fact>) override { return {}; }
};

struct RuleOutcome {
    Fact output;
    Inference::Findings findings;

    std::string conflict() const { return findings.conflicts.empty() ? "none" : findings.conflicts.front().message; }
};

/// The first `dataCount` inputs are the numbered ones, and the rest are operands. `output` is known beforehand.
template <class Family>
RuleOutcome ruleOutcome(const Family& family, const std::vector<Fact>& inputs, const Fact& output = {},
                        std::size_t dataCount = SIZE_MAX) {
    std::vector<Inference::Entry> entries;
    std::vector<int> positions;
    for (const Fact& input : inputs) {
        if (positions.size() < dataCount) positions.push_back(static_cast<int>(entries.size()));
        entries.push_back({ValueId(entries.size()), input});
    }
    GuardedHost host;
    Inference facts(entries, positions, 0, {{ValueId(inputs.size()), output}}, &host);
    Inference::Findings findings = facts.apply(*makeOperator(family));
    return {facts.outputEntries()[0].fact, std::move(findings)};
}

Tensor floatsOf(const Extents& extents, float value = 0) {
    return Tensor::of(extents, std::vector(elementCount(extents), value));
}

Fact listOf(DType type, const Shape& dims) {
    Fact fact = Fact::of(type, {std::ssize(dims)});
    Contents contents;
    for (const Dim& dim : dims) contents.symbolic.push_back({dim});
    fact.contents = std::make_shared<const Contents>(std::move(contents));
    return fact;
}

}  // namespace

class RuleGuardsTest : public QObject {
    Q_OBJECT
private slots:
    void aSequenceIsNoTensor() {
        const Tensor sequence = Tensor::sequence(DType::Float32, {floatsOf({2})});
        VERIFY_REFUSED("not sequences", compute(Concat{Axis(2)}, {floatsOf({1, 2, 3}), sequence}));
        VERIFY_REFUSED("not sequences", compute(MultiBoxPrior{}, {sequence}));
        VERIFY_REFUSED("not sequences", compute(Reshape{Operand(Ints{1, 1})}, {sequence}));
        const RuleOutcome inferred = ruleOutcome(Gemm{}, {Fact::of(DType::Float32, {2, 3}), Fact::of(sequence)});
        VERIFY_CONTAINS(inferred.conflict(), "not sequences");
        QCOMPARE(compute(Identity{}, {sequence}), sequence);
        VERIFY_CONTAINS(ruleOutcome(Identity{}, {Fact::of(sequence)}, Fact::of(DType::Float32, {2})).conflict(),
                        "a tensor is needed");
    }

    void anOverflowIsAConflictAndNotAnUnknown() {
        const Fact huge = Fact::of(DType::Float32, {vast, vast, 2});
        VERIFY_CONTAINS(ruleOutcome(Flatten{Axis(2)}, {huge}).conflict(), "1099511627776·1099511627776 is too large");
        VERIFY_CONTAINS(ruleOutcome(Reshape{Operand(Ints{vast, vast, -1})}, {Fact::of(DType::Float32, {6})}).conflict(),
                        "is too large");
        VERIFY_CONTAINS(
            ruleOutcome(Reshape{Operand(Ints{-4, 0, -1}), Reshape::Codes::Cursor}, {Fact::of(DType::Float32, {6})})
                .conflict(),
            "divides by zero");
        VERIFY_CONTAINS(
            ruleOutcome(Gather{}, {Fact::of(DType::Float32, {6}), Fact::of(Tensor::scalar(INT64_MAX))}).conflict(),
            "is too large");
        // Only the length of the packed list says that these parameters are not there.
        const StackedRecurrent wide{StackedRecurrent::Cell::Tanh, vast};
        VERIFY_REFUSED("is too large", compute(wide, {floatsOf({1, 0, 1}), floatsOf({1}), floatsOf({1, 0, vast})}));
    }

    void aFractionIsNotTakenForAnUnknown() {
        const auto boxFrom = [](const Tensor& start) {
            const Slice box{.starts = Operand::fromInput(1), .sizes = Operand(Ints{2})};
            return checkAndRun(FamilyOperator(box), {Tensor::list(Ints{4, 5, 6}), start}, {0}, 0, {true}, nullptr)[0];
        };
        QCOMPARE(boxFrom(Tensor::list(Reals{1})).integers(), (Ints{5, 6}));
        VERIFY_REFUSED("not a 64-bit integer", boxFrom(Tensor::list(Reals{1e6 + 0.5})));
        VERIFY_REFUSED("not a 64-bit integer", boxFrom(Tensor::list(std::vector{UINT64_MAX})));
    }

    void elementsThatWrapAreNotFollowed() {
        const Fact sizes = listOf(DType::Int32, {Dim::symbol("n"), INT32_MAX, 4});
        const Fact one = Fact::of(Tensor::scalar<std::int32_t>(1));
        QCOMPARE(ruleOutcome(Elementwise{}, {sizes, one}).output.contents->text(), "[n+1, ?, 5]");
    }

    void aShapeKnownOnlyFromReadersDoesNotSteerAKernel() {
        const Slice slice{Operand::fromInput(1), Operand::fromInput(2)};
        const auto from = [&](double start, std::int64_t length) {
            const std::vector inputs{Fact::of(Tensor::list(Ints{7, 8})), Fact::of(Tensor::list(Reals{start})),
                                     Fact::of(Tensor::list(Ints{2}))};
            return ruleOutcome(slice, inputs, Fact::of(DType::Int64, {length}), 1).output;
        };
        QCOMPARE(from(1, 1).contents->text(), "[8]");
        QVERIFY(!from(0.5, 60).contents);
        QVERIFY(!from(0.5, 1000).contents);
    }

    void conditionsPastTheAxisKeepNothing() {
        const auto compressed = [](const Ints& flags) {
            return ruleOutcome(Compress{},
                               {Fact::of(DType::Float32, {2}), Fact::of(Tensor::list(flags).cast(DType::Bool))});
        };
        QCOMPARE(compressed({1, 1, 0}).output.shapeText(), "2");
        VERIFY_CONTAINS(compressed({1, 1, 1}).conflict(), "3 is more than 2");
    }

    void inferenceComputesOnlyWhatIsQuick() {
        const auto summed = [](std::int64_t length) {
            return ruleOutcome(Einsum{"a,b,c,d,a,b,c,d->"}, std::vector(8, Fact::of(floatsOf({length}, 1)))).output;
        };
        QCOMPARE(summed(2).contents->text(), "[16]");
        QCOMPARE(summed(200), Fact::of(DType::Float32, {}));
    }

    void emptyTensorsTakeNoTimeWhateverTheirOtherSizes() {
        const Tensor rows = Tensor::allocate(DType::Int64, {vast, 0});
        QCOMPARE(compute(GatherND{}, {floatsOf({0}), rows}).extents(), (Extents{vast, 0}));
        const Tensor strings = Tensor::ofStrings({vast, 0}, {});
        QCOMPARE(compute(Concat{}, {strings, strings}), Tensor::ofStrings({2 * vast, 0}, {}));
        const Reduce product{Reduction::Product, Operand(Ints{0, 2})};
        QCOMPARE(compute(product, {floatsOf({vast, 3, 0})}), floatsOf({1, 3, 1}, 1));
    }

    void smallAttributesCannotAskForVastWork() {
        Extents image(24, 1);
        Extents grid = image;
        grid.back() = std::ssize(image) - 2;
        const GridSample cubic{{kernels::Interpolation::Cubic, kernels::GridPadding::Border}};
        QVERIFY(std::abs(compute(cubic, {floatsOf(image, 3), floatsOf(grid, 0.3F)}).reals()[0] - 3) < 1e-5);

        const Tensor box = Tensor::of<float>({1, 5}, {0, 100, 100, 60000, 60000});
        QCOMPARE(compute(RoiPool{{}, 32, 32}, {floatsOf({1, 1, 1, 1}, NAN), box}), floatsOf({1, 1, 32, 32}));
        VERIFY_REFUSED("too many", compute(RoiPool{{.samples = 4000}}, {floatsOf({1, 1, 1, 1}), box}));

        const Unpooling spread{{.size = {1, 1}, .strides = {1 << 24, 1 << 24}}, Operand(Ints{1, 1, 2, 2})};
        VERIFY_REFUSED("lies outside", compute(spread, {floatsOf({1, 1, 1, 2}), Tensor::of({1, 1, 1, 2}, Ints{0, 4})}));
    }

    void aFormulaThatReusesItsPartsStaysWalkable() {
        Size size = Dim::symbol("n");
        for (int round = 0; round < 100; ++round) size = max(size, size);
        QCOMPARE(size.dim(), Dim::symbol("n"));
        QVERIFY(size.formula()->text().size() < 100'000);
    }

    void aWideNodeKeepsOneFactForEachValue() {
        std::vector<Inference::Entry> inputs;
        std::vector<int> positions;
        for (int index = 0; index < 100; ++index) {
            inputs.push_back(
                {ValueId(index % 50), index == 57 ? Fact() : Fact{DType::Float32, Shape{index == 0 ? 4 : Dim(), 2}}});
            positions.push_back(index);
        }
        Inference facts(inputs, positions, 0, {{ValueId(50)}}, nullptr);
        QVERIFY(facts.apply(*makeOperator(Concat{Axis(1)})).conflicts.empty());
        QCOMPARE(facts.factOf(ValueId(7)).shapeText(), "4×2");
        QCOMPARE(facts.factOf(ValueId(50)).shapeText(), "4×200");
    }

    void aComputedTargetThatMayBeACodeIsAnAssumption() {
        const Dim found = Dim::symbol("found", 0);
        const auto assumed = [&](Reshape::Codes codes, const Shape& target) {
            const std::vector inputs{Fact{DType::Float32, Shape{found, 4}}, listOf(DType::Int64, target)};
            const auto assumptions =
                ruleOutcome(Reshape{Operand::fromInput(1), codes}, inputs, {}, 1).findings.assumptions;
            return assumptions.empty() ? "nothing" : assumptions.front().text();
        };
        QCOMPARE(assumed(Reshape::Codes::ZeroCopies, {1, found, -1}), "1 <= found");
        QCOMPARE(assumed(Reshape::Codes::ZeroCopies, {found, 2, 2}), "nothing");
        QCOMPARE(assumed(Reshape::Codes::Plain, {1, found, 4}), "nothing");
        QCOMPARE(assumed(Reshape::Codes::Plain, {found - 1, 4}), "0 <= found - 1");
    }

    void freshNamesSkipWhatIsTaken() {
        Graph graph;
        for (const char* name : {"x", "x_3"}) graph.addInput(name);
        NameSupply names(graph);
        for (const char* expected : {"x_2", "x_4", "x_5"}) QCOMPARE(names.fresh("x"), expected);
        QCOMPARE(names.fresh("y"), "y");
        QCOMPARE(names.fresh("x_2"), "x_2_2");
    }
};

GRAPHSTEP_TEST(RuleGuardsTest)
#include "rule_guards_test.moc"
