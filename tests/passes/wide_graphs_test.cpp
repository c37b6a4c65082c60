#include "core/runtime/executor.h"
#include "passes/compare/same_inputs.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "tests/passes/drawn_run.h"
#include "tests/passes/network.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;

/// Nodes and graphs with thousands of ports, where work for each pair of ports would be a freeze.
class WideGraphsTest : public QObject {
    Q_OBJECT

    /// A Concat of inputs whose second size is `sizeOf(index)`.
    static Revision inferredJoin(int count, const std::function<std::string(int)>& sizeOf) {
        test::Network net;
        std::vector<ValueId> inputs;
        inputs.reserve(count);
        for (int index = 0; index < count; ++index)
            inputs.push_back(net.input(fmt::format("x{}", index), "1," + sizeOf(index)));
        return Revision(inferShape(net.model({net.add("Concat", inputs, {{"axis", std::int64_t{0}}})}).graph));
    }
    static std::vector<ValueId> poolsOfOneImage(test::Network& net, int count) {
        const ValueId image = net.input("x", "1,2,3,4");
        std::vector<ValueId> pools(count);
        for (ValueId& pool : pools) pool = net.add("MaxPool", {image}, {{"kernel_shape", Ints{1, 1}}});
        return pools;
    }
    static void convert(const Model& model) {
        correctLayout(Revision(inferShape(model.graph)), {.to = Layout("NHWC")});
    }

private slots:
    void conflictsPastTheFirstAreSummedUp() {
        const Revision inferred = inferredJoin(500, [](int index) { return std::to_string(index + 1); });
        QCOMPARE(inferred.history().problems().size(), 65);
        QCOMPARE(inferred.history().problems().back().message, "it has more conflicts than are listed");
        QVERIFY(!inferred.fact(inferred.outputs().front()).shapeKnown());
    }

    void assumptionsPastTheFirstAreAWarning() {
        const Revision inferred = inferredJoin(1100, [](int index) { return fmt::format("n{}", index); });
        QCOMPARE(inferred.history().assumptions().size(), 1024);
        QCOMPARE(inferred.history().problems().size(), 1);
        QCOMPARE(inferred.history().problems().front().message, "only its first 1024 assumptions are listed");
    }

    void aStepDescribesOnlyItsFirstTensors() {
        test::Network net;
        std::vector<ValueId> inputs{net.input("known", "1,7")};
        while (inputs.size() < 100) inputs.push_back(net.graph().addInput(fmt::format("x{}", inputs.size())));
        const Revision inferred(inferShape(net.model({net.add("Concat", inputs, {{"axis", std::int64_t{0}}})}).graph));
        VERIFY_CONTAINS(inferred.at(StepId(1)).describe().detail.text(), "It also sets 83 more inputs.");
    }

    void tooManyTransformsBeforeOneNodeAreRefused() {
        test::Network net;
        const ValueId joined = net.add("Mystery", poolsOfOneImage(net, 1500));
        VERIFY_REFUSED("a change at 1500 of its 1500 inputs", convert(net.model({joined})));
    }

    void tooManyInputsAreNotMatched() {
        test::Network one;
        Executor first = test::drawnRun(one.model({one.input("x0", "1")}).graph);
        test::Network many;
        ValueId last;
        for (int index = 0; index <= 10'000; ++index) last = many.input(fmt::format("x{}", index), "1");
        VERIFY_REFUSED("a model has 10001 inputs", sameInputsFor(many.model({last}).graph, first, {}));
    }

    void tooManyChangedOutputsAreRefused() {
        test::Network net;
        std::vector<ValueId> outputs = poolsOfOneImage(net, 1100);
        outputs.resize(100'000, net.input("unchanged", "1"));
        VERIFY_REFUSED("1100 or more of the graph's 100000 outputs change", convert(net.model(outputs)));
    }
};

GRAPHSTEP_TEST(WideGraphsTest)
#include "wide_graphs_test.moc"
