#include "passes/analysis/input_rules.h"
#include "passes/export/stored_shapes.h"
#include "passes/infer_shape.h"
#include "tests/passes/network.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::Network;

class SizeRulesTest : public QObject {
    Q_OBJECT

    static std::string rulesOf(const Network& net, ValueId output) {
        Strings texts;
        for (const InputRule& rule : inputRules(Revision(inferShape(net.model({output}).graph))))
            texts.push_back(rule.text);
        return fmt::format("{}", fmt::join(texts, "; "));
    }
    static bool failsAt(const Network& net, ValueId output, const std::string& symbol, std::int64_t size) {
        return inferShape(net.model({output}).graph, {.symbols = {{symbol, size}}})->hasConflict();
    }
    static ValueId number(Network& net, std::int64_t value) { return net.constant(Tensor::scalar(value)); }
    static ValueId sizeOf(Network& net, ValueId data, std::int64_t axis) {
        return net.add("Gather", {net.add("Shape", {data}), number(net, axis)});
    }
    static ValueId positions(Network& net, std::int64_t start = 0, std::int64_t step = 1) {
        return net.add("Range", {number(net, start), sizeOf(net, net.input("ids", "n,seq"), 1), number(net, step)});
    }
    /// A tensor whose length is int(size * factor), computed in float32.
    static ValueId scaledLength(Network& net, ValueId size, float factor) {
        const ValueId real = net.add("Cast", {size}, {{"to", std::int64_t{1}}});
        const ValueId scaled = net.add("Mul", {real, net.constant(Tensor::list(std::vector{factor}))});
        return net.add("Cast", {scaled}, {{"to", std::int64_t{7}}});
    }
    static std::string firstElement(const Network& net, ValueId value) {
        const Revision inferred(inferShape(net.model({value}).graph));
        return inferred.fact(value).contents ? inferred.fact(value).contents->elements()[0].integer().text() : "?";
    }

private slots:
    void aFloatSizeIsProvedOrUnknown() {
        Network net;
        const ValueId x = net.input("x", "h,w");
        const ValueId difference = net.add("Sub", {sizeOf(net, x, 0), sizeOf(net, x, 1)});
        const ValueId remainder = net.add("Mod", {sizeOf(net, x, 1), number(net, 16)});
        // Both are 0 wherever the symbols are one power of two, and 10 * 0.7F is 7 only by rounding.
        QCOMPARE(firstElement(net, scaledLength(net, difference, 0.7F)), "?");
        QCOMPARE(firstElement(net, scaledLength(net, remainder, 0.7F)), "?");
        const ValueId larger = scaledLength(net, sizeOf(net, x, 0), 32);
        QCOMPARE(firstElement(net, larger), "32 * h");
        QCOMPARE(rulesOf(net, larger), "");
        const ValueId limited = scaledLength(net, sizeOf(net, x, 0), 0.75F);
        QCOMPARE(firstElement(net, limited), floorDiv(Dim::parse("3 * h"), 4).text());
        QCOMPARE(rulesOf(net, limited), "3·h must be at most 16777216");
    }

    void positionsMustFitTheirTable() {
        Network net;
        const ValueId rows = net.add("Gather", {net.weight({512, 2}), positions(net)});
        QCOMPARE(rulesOf(net, rows), "seq must be at most 512");
        QVERIFY(!failsAt(net, rows, "seq", 512));
        for (const std::int64_t size : {513, 1025, 100'000}) QVERIFY(failsAt(net, rows, "seq", size));
    }

    void positionsAreFollowedThroughShiftsAndCopies() {
        Network net;
        const ValueId shifted = net.add("Add", {positions(net), number(net, 2)});
        const ValueId row = net.add("Unsqueeze", {shifted, net.integers({0})});
        const ValueId all = net.add("Expand", {row, net.add("Shape", {net.graph().inputs[0]})});
        const ValueId narrow = net.add("Cast", {all}, {{"to", std::int64_t{6}}});
        const ValueId rows = net.add("Gather", {net.weight({514, 2}), narrow});
        QCOMPARE(rulesOf(net, rows), "seq must be at most 512");
        QVERIFY(!failsAt(net, rows, "seq", 512));
        QVERIFY(failsAt(net, rows, "seq", 513));
    }

    void onlyIndicesThatOccurCount() {
        Network strided;
        QCOMPARE(rulesOf(strided, strided.add("Gather", {strided.weight({10, 2}), positions(strided, 0, 4)})),
                 "seq must be at most 12");
        Network empty;
        QCOMPARE(rulesOf(empty, empty.add("Gather", {empty.weight({10, 2}), positions(empty, 20)})),
                 "seq must be at most 20");
        Network zeros;
        const ValueId steps = positions(zeros);
        QCOMPARE(rulesOf(zeros, zeros.add("Gather", {zeros.weight({1, 2}), zeros.add("Sub", {steps, steps})})), "");
    }

    void constantIndicesNeedALongEnoughAxis() {
        const auto rules = [](const std::string& type, const Extents& extents, const Ints& indices,
                              const std::optional<Extents>& updates = {}) {
            Network net;
            std::vector inputs{net.input("x", "h,w"), net.constant(Tensor::of(extents, indices))};
            if (updates) inputs.push_back(net.weight(*updates));
            return rulesOf(net, net.add(type, inputs));
        };
        QCOMPARE(rules("Gather", {2}, {4, -2}), "h must be at least 5");
        QCOMPARE(rules("Gather", {2}, {4, -7}), "h must be at least 7");
        QCOMPARE(rules("Gather", {2}, {0, -1}), "");
        QCOMPARE(rules("GatherElements", {1, 1}, {3}), "h must be at least 4");
        QCOMPARE(rules("ScatterElements", {1, 1}, {3}, Extents{1, 1}), "h must be at least 4");
        QCOMPARE(rules("GatherND", {2, 2}, {1, 5, 2, 0}), "h must be at least 3; w must be at least 6");
        QCOMPARE(rules("ScatterND", {2, 2}, {1, 5, 2, 0}, Extents{2}), "h must be at least 3; w must be at least 6");
    }

    void noSizeMayBeNegative() {
        Network cropped;
        QCOMPARE(rulesOf(cropped, cropped.add("Pad", {cropped.input("x", "h"), cropped.integers({-1, -2})})),
                 "h must be at least 3");
        Network filled;
        const ValueId shorter =
            filled.add("Sub", {filled.add("Shape", {filled.input("x", "h")}), filled.integers({4})});
        QCOMPARE(rulesOf(filled, filled.add("ConstantOfShape", {shorter})), "h must be at least 4");
        Network spread;
        const ValueId result = spread.add("ConvTranspose", {spread.input("x", "1,1,w"), spread.weight({1, 1, 3})},
                                          {{"strides", Ints{2}}, {"pads", Ints{3, 3}}});
        QCOMPARE(rulesOf(spread, result), "w must be at least 3");
    }

    void aReflectedBorderIsShorterThanItsAxis() {
        Network net;
        const ValueId padded =
            net.add("Pad", {net.input("x", "h"), net.integers({-1, 3})}, {{"mode", std::string("reflect")}});
        QCOMPARE(rulesOf(net, padded), "h must be at least 5");
        QVERIFY(failsAt(net, padded, "h", 4));
        QVERIFY(!failsAt(net, padded, "h", 5));
    }

    void aBroadcastSizeMayBeOne() {
        Network net;
        const ValueId x = net.input("x", "n,5");
        const ValueId sum = net.add("Add", {x, net.weight({2, 5})});
        QCOMPARE(rulesOf(net, sum), "n must be 1 or 2");
        QCOMPARE(inferShape(net.model({sum}).graph)->assumptions().at(0).text(), "n == 2 or n == 1");
        QCOMPARE(rulesOf(net, net.add("Add", {x, net.weight({3, 5})}, {}, "other")), "other (Add) fixes n at 1");

        Network pair;
        QCOMPARE(rulesOf(pair, pair.add("Add", {pair.input("a", "n"), pair.input("b", "m")})),
                 "m must equal n, unless one of them is 1");

        Network skip;
        const ValueId image = skip.input("x", "1,1,w");
        const ValueId half = skip.add("Conv", {image, skip.weight({1, 1, 1})}, {{"strides", Ints{2}}});
        const ValueId back = skip.add("ConvTranspose", {half, skip.weight({1, 1, 2})}, {{"strides", Ints{2}}});
        QCOMPARE(rulesOf(skip, skip.add("Add", {image, back})), "w must be even, or else 1");
    }

    void aSumOverManySymbolsStaysShort() {
        Network net;
        std::vector<ValueId> inputs(200);
        for (std::size_t index = 0; index < inputs.size(); ++index)
            inputs[index] = net.input(fmt::format("x{}", index), fmt::format("n{},3", index));
        const ValueId sum = net.add("Sum", inputs, {}, "sum");
        const Revision inferred(inferShape(net.model({sum}).graph));
        QCOMPARE(inferred.fact(sum).shapeText(), "sum_dim0×3");
        QCOMPARE(inferred.history().assumptions().size(), 199U);
        for (const Assumption& assumption : inferred.history().assumptions())
            QVERIFY(assumption.left.symbols().size() <= 16);
    }

    void aWrongStoredShapeSparesTheOthers() {
        Network net;
        const ValueId first = net.add("Relu", {net.input("x", "2,10")});
        const ValueId second = net.add("Relu", {first});
        const ValueId past = net.add("Mystery", {second});
        const ValueId apart = net.add("Mystery", {net.input("y", "3")});
        const auto store = [&](ValueId value, const Extents& extents) {
            net.graph().value(value).stored = Fact::of(DType::Float32, extents);
        };
        const auto shown = [&](ValueId value) {
            const auto fact = StoredShapes(Revision(inferShape(net.model({past, apart}).graph))).completed(value);
            return fact ? fact->shapeText() : "nothing";
        };
        store(past, {7, 30});
        store(apart, {4, 30});
        store(first, {2, 30});
        QCOMPARE(shown(past), "7×?");
        QCOMPARE(shown(apart), "4×30");
        store(second, {2, 10});
        QCOMPARE(shown(past), "7×30");
        store(second, {2, 30});
        QCOMPARE(shown(past), "nothing");
        QCOMPARE(shown(apart), "4×30");
    }
};

GRAPHSTEP_TEST(SizeRulesTest)
#include "size_rules_test.moc"
