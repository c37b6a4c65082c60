#include "core/ir/dim/periods.h"
#include "passes/analysis/input_rules.h"
#include "passes/analysis/size_set.h"
#include "passes/analysis/why.h"
#include "passes/export/free_symbol.h"
#include "passes/export/stored_shapes.h"
#include "tests/passes/network.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::Network;

namespace {

ValueId halved(Network& network, ValueId data, const std::string& name) {
    return network.add("Conv", {data, network.weight({4, 4, 3, 3})},
                       {{"pads", Ints{1, 1, 1, 1}}, {"strides", Ints{2, 2}}}, name);
}

Strings ruleTexts(const Model& model) {
    Strings texts;
    for (const InputRule& rule : inputRules(Revision(inferShape(model.graph)))) texts.push_back(rule.text);
    return texts;
}

Dim randomQuasiLinear(std::mt19937& random, int depth) {
    const auto number = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
    if (depth == 0) return Dim::symbol("n") * number(3) + number(40);
    const Dim left = randomQuasiLinear(random, depth - 1);
    const Dim right = randomQuasiLinear(random, static_cast<int>(number(depth)));
    switch (number(5)) {
    case 0: return left - right;
    case 1: return floorDiv(left, 2 + number(4));
    case 2: return floorMod(left, 2 + number(4));
    case 3: return min(left, right);
    default: return max(left, right);
    }
}

}  // namespace

class ExplanationsTest : public QObject {
    Q_OBJECT
private slots:
    void aDerivationSkipsCopies() {
        Network network;
        const ValueId first = halved(network, network.input("image", "1,4,28,28"), "first");
        const ValueId kept = network.conv(network.add("Relu", {first}), 4, 4);
        const ValueId last = network.add("Relu", {halved(network, network.add("Add", {kept, first}), "second")});
        const Revision inferred(inferShape(network.model({last}).graph));

        const Derivation height = explainDim(inferred, last, Axis(-2));
        QCOMPARE(height.links.size(), 3U);
        VERIFY_CONTAINS(height.links[0].text(), "7 = ⌊(14 + ");
        QCOMPARE(height.links[0].origin.text(), "second");
        QCOMPARE(height.links[1].origin.text(), "first");
        QCOMPARE(height.links[2].text(), "28 is axis 2 of the input image");
        QCOMPARE(height.links[2].depth, 2);
        QCOMPARE(height.nodes.size(), 6U);
        VERIFY_CONTAINS(explainDim(inferred, last, Axis(1)).links.at(0).text(), "4 is axis 0 of the weight");
        QVERIFY(explainDim(inferred.at(StepId(1)), last, Axis(2)).links.empty());
        QVERIFY(!explainUnknown(inferred, last));
    }

    void aDerivationFollowsElements() {
        Network network;
        const ValueId x = network.input("x", "n,6");
        const ValueId rows = network.add("Gather", {network.add("Shape", {x}), network.integers({0})});
        const ValueId target = network.add(
            "Concat", {network.add("Mul", {rows, network.integers({2})}), network.integers({3})}, {{"axis", 0}});
        const ValueId reshaped = network.add("Reshape", {x, target});
        std::string text;
        for (const DerivationLink& link :
             explainDim(Revision(inferShape(network.model({reshaped}).graph)), reshaped, Axis(0)).links)
            text += link.text() + "\n";
        VERIFY_CONTAINS(text, "n is axis 0 of the input x");
        VERIFY_CONTAINS(text, "2 is element 0 of the constant");
    }

    void aLongChainIsDerivedWithoutRecursion() {
        Network network;
        ValueId last = network.input("x", "5");
        for (int link = 0; link < 30'000; ++link) last = network.add("Relu", {last});
        QCOMPARE(explainDim(Revision(inferShape(network.model({last}).graph)), last, Axis(0)).nodes.size(), 30'000U);
    }

    void aConflictHasBothOrigins() {
        Network network;
        const ValueId sum = network.add(
            "Add", {halved(network, network.input("a", "1,4,9,8"), "down"), network.input("b", "1,4,4,4")}, {}, "sum");
        const ValueId last = network.add("Relu", {sum});
        const Revision inferred(inferShape(network.model({last}).graph));
        const Problem& conflict = inferred.history().problems().at(0);
        const auto sides = explainSides(inferred, conflict.node, conflict.sides);
        QCOMPARE(sides.at(0).links.back().text(), "9 is axis 2 of the input a");
        QCOMPARE(sides.at(1).links.back().text(), "4 is axis 2 of the input b");
        VERIFY_CONTAINS(explainUnknown(inferred, last)->cause.text(), "sum (Add) has a conflict");
    }

    void anUnknownShapeNamesItsObstacle() {
        Network network;
        const ValueId x = network.input("x", "4");
        const ValueId pastMystery = network.add("Relu", {network.add("Mystery", {x}, {}, "mystery")});
        const ValueId shapeless = network.add("Relu", {network.graph().addInput("open")});
        const Revision inferred(inferShape(network.model({pastMystery, shapeless}).graph));
        VERIFY_CONTAINS(explainUnknown(inferred, pastMystery)->cause.text(), "mystery (Mystery) has no rule");
        VERIFY_CONTAINS(explainUnknown(inferred, shapeless)->remedy, "--shape open=");
    }

    void storedShapesApplyOnlyWhileTheyCanBeTrusted() {
        Network network;
        const ValueId known = network.add("Relu", {network.input("x", "n,4")});
        const ValueId past = network.add("Mystery", {known});
        network.graph().value(past).stored = {DType::Float32, Shape{Dim::symbol("n"), 7, Dim::symbol("unk__3")}};
        const auto shown = [&](const InferOptions& options) {
            const auto fact = StoredShapes(Revision(inferShape(network.model({past}).graph, options))).completed(past);
            return fact ? fact->shapeText() : "nothing";
        };
        QCOMPARE(shown({}), "n×7×?");
        QCOMPARE(shown({.symbols = {{"n", 5}}}), "5×7×?");
        QCOMPARE(shown({.shapes = {{"x", {5, 9}}}}), "nothing");
        network.graph().value(known).stored = Fact::of(DType::Float32, {7, 4});
        QCOMPARE(shown({}), "n×?×?");
    }

    void assumptionsBecomeRules() {
        Network unet;
        std::vector<ValueId> levels{unet.input("image", "1,4,height,8")};
        for (int level = 0; level < 3; ++level)
            levels.push_back(halved(unet, levels.back(), fmt::format("down{}", level)));
        std::vector<ValueId> joins;
        for (int level = 0; level < 3; ++level) {
            const ValueId up =
                unet.add("ConvTranspose", {levels[level + 1], unet.weight({4, 4, 2, 2})}, {{"strides", Ints{2, 2}}});
            joins.push_back(unet.add("Concat", {up, levels[level]}, {{"axis", 1}}));
        }
        QCOMPARE(ruleTexts(unet.model(joins)), Strings{"height must be a multiple of 8"});

        Network valid;
        ValueId last = valid.input("image", "1,1,height,9");
        for (int layer = 0; layer < 3; ++layer) last = valid.add("Conv", {last, valid.weight({1, 1, 3, 3})});
        QCOMPARE(ruleTexts(valid.model({last})), Strings{"height must be at least 7"});

        Network pair;
        const ValueId joined = pair.add("Concat", {pair.input("a", "n,1"), pair.input("b", "m,1")}, {{"axis", 1}});
        QCOMPARE(ruleTexts(pair.model({joined})), Strings{"m must equal n"});
    }

    void sizeSetsAreToldInWords() {
        const std::pair<Strings, const char*> table[] = {
            {{"n - 512 <"}, "at most 512"},
            {{"(n + 31) // 32 - 7"}, "at least 193 and at most 224"},
            {{"n % 4 - 1", "9 - n <"}, "1 more than a multiple of 4 and at least 9"},
            {{"(n + 3) // 4 % 2"}, "in one of the ranges 5–8, 13–16, 21–24…"},
            {{"(n + 1) // 8 % 4"}, "in one of the ranges 1–6, 31–38, 63–70, 95–102…"},
            {{"n % 2", "n % 3", "n - 100 <"}, "a multiple of 6 and at most 96"},
            {{"min(n, 64) - n"}, "at most 64"},
        };
        for (const auto& [conditions, words] : table) {
            SizeSet sizes(1);
            for (const std::string& text : conditions)
                QVERIFY(sizes.narrow(Dim::parse(text.substr(0, text.find('<'))), text.ends_with('<')));
            QCOMPARE(fmt::format("{}", fmt::join(sizes.clauses().value(), " and ")), words);
        }
        QVERIFY(!periodOf(Dim::parse("n * n - 4")));
    }

    void sizeSetsAreExact() {
        std::mt19937 random(7);
        int solved = 0;
        for (int trial = 0; trial < 150; ++trial) {
            const Dim difference = randomQuasiLinear(random, 3) - randomQuasiLinear(random, 2);
            const bool orLess = trial % 2 == 0;
            SizeSet sizes(1);
            if (!sizes.narrow(difference, orLess)) continue;
            ++solved;
            for (std::int64_t size = 1; size < 100'000; size += 1 + size / 16) {
                const std::int64_t value =
                    *difference.substituted([&](const std::string&) { return Dim(size); }).constant();
                QVERIFY2(sizes.contains(size) == (value == 0 || (orLess && value < 0)), difference.text().c_str());
            }
        }
        QVERIFY(solved > 140);
    }

    void aFrozenBatchIsFoundAndFreed() {
        for (const Ints& target : {Ints{1, 12}, Ints{1, -1}}) {
            Network network;
            const ValueId view =
                network.add("Reshape", {network.input("x", "batch,3,4"), network.integers(target)}, {}, "view");
            const ValueId product = network.add("MatMul", {view, network.weight({12, 6})});
            const ValueId last = network.add("Reshape", {product, network.integers({1, 2, 3})});
            const Model frozen = network.model({last});
            VERIFY_CONTAINS(ruleTexts(frozen).at(0),
                            target[1] < 0 ? "fixes batch at 1" : "view (Reshape) fixes batch at 1");
            const auto freed = freeSymbol(frozen, "batch");
            QVERIFY(freed);
            QCOMPARE(freed->edits.size(), 2U);
            QCOMPARE(Revision(inferShape(freed->model.graph)).fact(last).shapeText(), "batch×2×3");
            QVERIFY(!freeSymbol(freed->model, "batch"));
        }
    }
};

GRAPHSTEP_TEST(ExplanationsTest)
#include "explanations_test.moc"
