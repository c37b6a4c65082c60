#include "core/ir/error.h"
#include "core/runtime/executor.h"
#include "passes/infer_shape.h"
#include "tests/passes/network.h"
#include "tests/support/suite.h"

using namespace graphstep;

class InferShapeTest : public QObject {
    Q_OBJECT

    static std::string shapeOf(const HistoryPtr& history, ValueId value) {
        return Revision(history).fact(value).shapeText();
    }
    static std::vector<std::string> blamed(const HistoryPtr& history, Problem::Kind kind) {
        std::vector<std::string> names;
        for (const Problem& problem : history->problems())
            if (problem.kind == kind) names.push_back(history->base()->node(problem.node).name);
        return names;
    }

private slots:
    void earlierStepsStayReadable() {
        test::Network net;
        const ValueId conv = net.conv(net.input("x", "batch,3,8,6"), 3, 5, "conv");
        const ValueId flat = net.add("Flatten", {conv}, {}, "flat");
        const HistoryPtr history = inferShape(net.model({flat}).graph);
        QCOMPARE(history->lastStep(), StepId(2));
        QCOMPARE(shapeOf(history, flat), "batch×240");
        const Revision first(history, StepId(1));
        QCOMPARE(first.fact(conv).shapeText(), "batch×5×8×6");
        QVERIFY(!first.fact(flat).shape);
        QVERIFY(!first.reached(first.value(flat).producer));
        QCOMPARE(history->step(StepId(2)).reliesOn, std::vector{StepId(1)});
        QVERIFY(Revision(history).describe().detail.text().find("240 = 5·8·6") != std::string::npos);
    }

    void aBiasOfTheWrongLengthIsAConflictThatLeavesTheShapes() {
        test::Network net;
        const ValueId conv =
            net.add("Conv", {net.input("x", "1,3,4,4"), net.weight({2, 3, 1, 1}), net.weight({5})}, {}, "conv");
        const ValueId relu = net.add("Relu", {conv});
        const HistoryPtr history = inferShape(net.model({relu}).graph);
        QCOMPARE(shapeOf(history, relu), "1×2×4×4");
        QCOMPARE(blamed(history, Problem::Kind::Conflict), std::vector<std::string>{"conv"});
    }

    void factsFlowBackward() {
        test::Network net;
        const ValueId known = net.input("a", "2,3");
        const ValueId open = net.graph().addInput("b");
        const ValueId joined = net.add("Concat", {known, open}, {{"axis", std::int64_t{1}}});
        const HistoryPtr history = inferShape(net.model({net.add("MatMul", {joined, net.weight({10, 4})})}).graph);
        QCOMPARE(shapeOf(history, open), "2×7");
        QCOMPARE(Revision(history).fact(open).dtype, DType::Float32);
    }

    void openInputSizesGetSymbols() {
        test::Network net;
        const ValueId conv = net.conv(net.input("x", "?,3,8,?"), 3, 5);
        const GraphPtr graph = net.model({conv}).graph;
        QCOMPARE(shapeOf(inferShape(graph), conv), "x_dim0×5×8×x_dim3");
        QCOMPARE(shapeOf(inferShape(graph, {.symbols = {{"x_dim0", 4}}}), conv), "4×5×8×x_dim3");
        QVERIFY_THROWS_EXCEPTION(Error, inferShape(graph, {.symbols = {{"batch", 4}}}));
        QVERIFY_THROWS_EXCEPTION(Error, inferShape(graph, {.shapes = {{"y", {1}}}}));
    }

    void oneInputsSizeFixesASharedSymbol() {
        test::Network net;
        const ValueId ids = net.input("ids", "batch,length");
        const ValueId mask = net.input("mask", "batch,length");
        const HistoryPtr history =
            inferShape(net.model({net.add("Mul", {ids, mask})}).graph, {.shapes = {{"ids", {2, 5}}}});
        QCOMPARE(shapeOf(history, mask), "2×5");
        QVERIFY(history->assumptions().empty());
    }

    void listsIndependentConflictsAndNoConsequence() {
        test::Network net;
        const ValueId x = net.input("x", "batch,4,2,2");
        const ValueId frozen = net.add("Reshape", {x, net.integers({1, 16})}, {}, "frozen");
        const ValueId later = net.add("Concat", {frozen, net.add("Flatten", {x})}, {{"axis", std::int64_t{1}}});
        const ValueId wrong = net.conv(x, 5, 3, "wrong");
        const GraphPtr graph = net.model({later, wrong}).graph;
        const HistoryPtr history = inferShape(graph, {.symbols = {{"batch", 4}}});
        QCOMPARE(blamed(history, Problem::Kind::Conflict), (std::vector<std::string>{"frozen", "wrong"}));
        QCOMPARE(history->problems().front().sides.size(), 2);
        QCOMPARE(inferShape(graph)->assumptions().front().node, graph->findNode("frozen"));
    }

    void goesOnPastAnUnknownOperator() {
        test::Network net;
        const ValueId x = net.input("x", "1,3,4,4");
        const ValueId after = net.add("Relu", {net.add("Mystery", {x}, {}, "odd")});
        const ValueId beside = net.conv(x, 3, 2);
        const HistoryPtr history = inferShape(net.model({after, beside}).graph);
        QCOMPARE(blamed(history, Problem::Kind::UnknownOperator), std::vector<std::string>{"odd"});
        QVERIFY(!history->hasConflict());
        QCOMPARE(shapeOf(history, after), "?");
        QCOMPARE(shapeOf(history, beside), "1×2×4×4");
    }

    void aSizeTakenFromDataGetsASymbolUnlessSomethingIsUnknown() {
        test::Network net;
        const ValueId repeats = net.graph().addInput("repeats", Fact::of(DType::Int64, {2}));
        const ValueId x = net.input("x", "2,3");
        const ValueId result = net.add("Relu", {net.add("Tile", {x, repeats}, {}, "tile")});
        QCOMPARE(shapeOf(inferShape(net.model({result}).graph), result), "tile_dim0×tile_dim1");
        net.add("Mystery", {x});
        QCOMPARE(shapeOf(inferShape(net.model({result}).graph), result), "?×?");
    }

    void aStoredNameThatNoInputHasFitsAnySize() {
        test::Network net;
        const ValueId empty = net.add("Slice", {net.input("x", "2"), net.integers({2}), net.integers({9})});
        net.graph().value(empty).stored.shape = Shape{Dim::symbol("unk__1")};
        const HistoryPtr history = inferShape(net.model({empty}).graph);
        QCOMPARE(shapeOf(history, empty), "0");
        QVERIFY(history->problems().empty());
    }

    void aStaleStoredShapeIsAWarning() {
        test::Network net;
        const ValueId conv = net.conv(net.input("x", "1,3,4,4"), 3, 2, "conv");
        net.graph().value(conv).stored = Fact::of(DType::Float32, {1, 2, 30, 30});
        const HistoryPtr history = inferShape(net.model({conv}).graph);
        QCOMPARE(shapeOf(history, conv), "1×2×4×4");
        QCOMPARE(blamed(history, Problem::Kind::Warning), std::vector<std::string>{"conv"});
    }

    void aCycleIsReported() {
        test::Network net;
        const ValueId x = net.input("x", "2");
        const ValueId sum = net.add("Add", {x, x}, {}, "sum");
        const ValueId back = net.add("Relu", {sum});
        net.graph().node(NodeId(0)).inputs[1] = back;
        QCOMPARE(blamed(inferShape(net.model({back}).graph), Problem::Kind::Conflict), std::vector<std::string>{"sum"});
    }

    void aLongChainNeedsNoStack() {
        test::Network net;
        ValueId last = net.input("x", "n");
        for (int index = 0; index < 30'000; ++index) last = net.add("Identity", {last});
        QCOMPARE(shapeOf(inferShape(net.model({last}).graph), last), "n");
    }

    void symbolicShapesEqualExecutedOnes() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            const GraphPtr graph = test::randomNetwork(seed, 12, true).graph;
            const Revision inferred(inferShape(graph));
            const std::map<std::string, std::int64_t> sizes{
                {"batch", 2 + seed % 2}, {"height", 9 + seed % 5}, {"width", 5 + seed % 3}};
            const Tensor image =
                Tensor::zeros(DType::Float32, {sizes.at("batch"), 4, sizes.at("height"), sizes.at("width")});
            const RunRecord record = Executor(graph, {{"image", image}}).run();
            for (const NodeId id : graph->nodes()) {
                const ValueId output = graph->node(id).outputs[0];
                Fact fact = inferred.fact(output);
                QVERIFY2(fact.shapeKnown() && record.values[output.index()], graph->node(id).name.c_str());
                for (Dim& dim : *fact.shape)
                    dim = dim.substituted([&](const std::string& name) { return Dim(sizes.at(name)); });
                QCOMPARE(fact.shapeText(), extentsText(record.values[output.index()]->extents));
            }
        }
    }
};

GRAPHSTEP_TEST(InferShapeTest)
#include "infer_shape_test.moc"
