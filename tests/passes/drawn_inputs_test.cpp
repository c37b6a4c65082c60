#include "core/base/memory.h"
#include "passes/infer_shape.h"
#include "passes/inputs/example_sizes.h"
#include "tests/passes/drawn_run.h"
#include "tests/passes/network.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using namespace graphstep::test;

class DrawnInputsTest : public QObject {
    Q_OBJECT

    static ValueId integerInput(Network& network, const std::string& name, const std::string& shape) {
        const ValueId id = network.input(name, shape);
        network.graph().value(id).stored.dtype = DType::Int64;
        return id;
    }
    static SymbolSizes sizesOf(const Model& model) {
        return ExampleSizes(Revision(inferShape(model.graph))).bySymbol();
    }

private slots:
    void takesSizesFromGivenInputs() {
        Network network;
        const Model model = network.model(
            {network.add("Add", {network.input("a", "batch,length"), network.input("b", "batch,length")})});
        const CompletedInputs inputs = completeInputs(model.graph, {{"a", Tensor::zeros(DType::Float32, {2, 5})}});
        QCOMPARE(inputs.seeded, Strings{"b"});
        QCOMPARE(inputs.tensors.at(1).tensor.extents(), (Extents{2, 5}));
        QVERIFY(inputs.note.empty());
        QVERIFY(completeInputs(model.graph, {}).tensors[0].tensor == completeInputs(model.graph, {}).tensors[0].tensor);
    }

    void drawsTokenIdsAcrossTheirTable() {
        Network network;
        const ValueId ids =
            network.add("Reshape", {integerInput(network, "ids", "batch,length"), network.integers({-1})});
        const ValueId shifted = network.add("Add", {ids, network.constant(Tensor::scalar<std::int64_t>(2))});
        const ValueId mask = integerInput(network, "mask", "batch,length");
        const Model model = network.model({network.add("Gather", {network.weight({1000, 4}), shifted}), mask});
        const CompletedInputs inputs = completeInputs(model.graph, {});
        const kernels::Statistics drawn = observe(inputs.tensors.at(0).tensor).statistics;
        QCOMPARE(drawn.max, 997.0);
        QVERIFY(drawn.min < 200 && drawn.deviation > 200);
        QCOMPARE(observe(inputs.tensors.at(1).tensor).statistics.max, 1.0);
    }

    void keepsOutputsFinite_data() {
        QTest::addColumn<QString>("function");
        for (const char* function : {"Log", "Sqrt", "Asin", "Acosh"}) QTest::newRow(function) << function;
    }
    void keepsOutputsFinite() {
        QFETCH(const QString, function);
        Network network;
        const Model model = network.model({network.add(function.toStdString(), {network.input("x", "100")})});
        const CompletedInputs inputs = completeInputs(model.graph, {});
        QCOMPARE(observe(outputOf(model, inputs.tensors)).statistics.finite(), 100);
        VERIFY_CONTAINS(inputs.note, "give NaN or infinity, so these have floats from");
        const CompletedInputs usual = completeInputs(model.graph, {}, {.keepsOutputsFinite = false});
        QVERIFY(observe(outputOf(model, usual.tensors)).statistics.nans > 0);
    }

    void avoidsIntegersThatFailTheRun() {
        Network network;
        const ValueId divisor = integerInput(network, "divisor", "50");
        const Model model = network.model({network.add("Div", {network.integers({7}), divisor})});
        QCOMPARE(outputOf(model, completeInputs(model.graph, {}).tensors).integers(), Ints(50, 7));
    }

    void triesOtherSizesWhereNoRuleTellsWhatFits() {
        Network network;
        const ValueId samples = network.input("samples", "batch,length");
        const ValueId position =
            network.add("Abs", {network.constant(Tensor::of<std::int64_t>({2000}, Ints(2000, 99)))});
        const Model model = network.model({network.add("Gather", {samples, position}, {{"axis", std::int64_t{1}}})});
        const CompletedInputs inputs = completeInputs(model.graph, {});
        VERIFY_CONTAINS(inputs.note, "fails at the example sizes");
        QCOMPARE(outputOf(model, inputs.tensors).count(), 2000);
    }

    void choosesSizesThatSatisfyTheRules_data() {
        QTest::addColumn<int>("row");
        QTest::addColumn<int>("length");
        QTest::newRow("a near multiple") << 5 << 30;
        QTest::newRow("a far multiple") << 16000 << 16000;
    }
    void choosesSizesThatSatisfyTheRules() {
        QFETCH(const int, row);
        QFETCH(const int, length);
        Network network;
        const Model model =
            network.model({network.add("Reshape", {network.input("x", "1,length"), network.integers({-1, row})})});
        QCOMPARE(sizesOf(model), (SymbolSizes{{"length", length}}));
    }

    void lowersSizesThatWouldMakeHugeTensors() {
        Network network;
        const ValueId image = network.input("image", "batch,4,height,width");
        QCOMPARE(sizesOf(network.model({image})), (SymbolSizes{{"batch", 1}, {"height", 224}, {"width", 224}}));
        const ValueId pixels = network.add("Reshape", {image, network.integers({0, 4, -1})});
        const ValueId scores = network.add("MatMul", {network.transpose(pixels, {0, 2, 1}), pixels});
        QCOMPARE(sizesOf(network.model({scores})), (SymbolSizes{{"batch", 1}, {"height", 64}, {"width", 64}}));
    }

    void refusesARunThatCannotFit() {
        Network network;
        const ValueId column = network.add("Relu", {network.input("column", "4000000,1")});
        const Model model = network.model({network.add("Add", {column, network.input("row", "4000000")}, {}, "outer")});
        VERIFY_REFUSED("the run needs at least 59604.7 GiB at outer (Add)", completeInputs(model.graph, {}));
        QCOMPARE(completeInputs(model.graph, {}, {.wanted = {column}}).seeded.size(), 2);
    }

    void countsTheLimitsOfControlGroups() {
        const ModelFolder root;
        std::filesystem::create_directories(root / "pod/job");
        std::filesystem::create_directories(root / "memory/old");
        root.write("pod/job/memory.max", "max\n");
        QCOMPARE(controlGroupLimit(root.write("cgroup", "0::/pod/job\n"), root / ""), std::nullopt);
        root.write("pod/memory.max", "4096\n");
        QCOMPARE(controlGroupLimit(root / "cgroup", root / ""), 4096);
        root.write("memory/old/memory.limit_in_bytes", "2048\n");
        QCOMPARE(controlGroupLimit(root.write("cgroup", "3:cpu:/pod\n2:memory:/old\n"), root / ""), 2048);
    }
};

GRAPHSTEP_TEST(DrawnInputsTest)
#include "drawn_inputs_test.moc"
