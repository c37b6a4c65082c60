#include "passes/infer_shape.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using namespace graphstep::test;

namespace {

constexpr const char* controlInputs = R"(
    "inputs": {"x": {"dtype": "float32", "shape": ["n", 2]}, "flag": {"dtype": "bool", "shape": []}, "count": {"dtype": "int64", "shape": []}},
    "weights": {"yes": {"dtype": "bool", "data": true}, "two": {"dtype": "int64", "data": 2}, "last": {"dtype": "int64", "data": -1},
                "zeros": {"dtype": "float32", "data": [0, 0]}, "many": {"dtype": "int64", "data": 100}},
    "outputs": ["y"], "nodes": )";

std::string branchOn(const char* condition) {
    return fmt::format(R"([{{"name": "y", "op": "If", "inputs": ["{}"], "attrs": {{
        "then_branch": {{"graph": {{"captures": ["x"], "nodes": [{{"name": "t", "op": "Concat", "inputs": ["x", "x"], "attrs": {{"axis": 0}}}}], "outputs": ["t"]}}}},
        "else_branch": {{"graph": {{"captures": ["x"], "nodes": [], "outputs": ["x"]}}}}}}}}])",
                       condition);
}

/// The state gains x at each turn, and the turns are stacked.
std::string growingLoop(const char* limit, const char* outputs) {
    return fmt::format(
        R"([{{"name": "loop", "op": "Loop", "inputs": ["{}", null, "x"], "outputs": {}, "attrs": {{"body": {{"graph": {{
        "inputs": {{"i": {{}}, "go": {{}}, "s": {{}}}}, "captures": ["x"],
        "nodes": [{{"name": "next", "op": "Concat", "inputs": ["s", "x"], "attrs": {{"axis": 0}}}}], "outputs": ["go", "next", "i"]}}}}}}}}])",
        limit, outputs);
}

}  // namespace

class ControlFlowTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

private slots:
    void infersWhatRuns_data() {
        QTest::addColumn<std::string>("nodes");
        QTest::addColumn<std::string>("shape");
        QTest::addColumn<Reals>("start");
        const auto row = [](const char* name, const std::string& nodes, const std::string& shape, const Reals& start) {
            QTest::newRow(name) << nodes << shape << start;
        };
        row("known condition", branchOn("yes"), "2 * n, 2", {1, 2, 3, 4, 5, 6, 1});
        row("open condition", branchOn("flag"), "y_out0_dim0, 2", {1, 2});
        row("short loop", growingLoop("two", R"(["y", null])"), "3 * n, 2", {1, 2});
        row("long loop", growingLoop("many", R"(["y", null])"), "loop_out0_dim0, 2", {1, 2});
        row("counted turns", growingLoop("many", R"([null, "y"])"), "100", {0, 1, 2});
        row("open turns", growingLoop("count", R"([null, "y"])"), "loop_iterations", {0, 1, 2});
        row("scan backward",
            R"([{"op": "Scan", "inputs": ["zeros", "x"], "outputs": ["sum", "y"], "attrs": {"num_scan_inputs": 1,
            "scan_input_directions": [1], "scan_output_axes": [1], "body": {"graph": {"inputs": {"s": {}, "item": {}},
            "nodes": [{"name": "t", "op": "Add", "inputs": ["s", "item"]}], "outputs": ["t", "t"]}}}}])",
            "2, n", {5, 8, 9, 6, 10, 12});
        row("split and stack", R"([{"name": "s", "op": "SplitToSequence", "inputs": ["x"], "attrs": {"keepdims": 0}},
            {"name": "y", "op": "ConcatFromSequence", "inputs": ["s"], "attrs": {"axis": -1, "new_axis": 1}}])",
            "2, n", {1, 3, 5, 2, 4, 6});
        row("uneven parts", R"([{"name": "s", "op": "SplitToSequence", "inputs": ["x", "two"]},
            {"name": "y", "op": "SequenceAt", "inputs": ["s", "last"]}])",
            "?, 2", {5, 6});
        row("insert and erase", R"([{"name": "a", "op": "SequenceConstruct", "inputs": ["zeros", "zeros"]},
            {"name": "b", "op": "SequenceInsert", "inputs": ["a", "x", "last"]}, {"name": "c", "op": "SequenceErase", "inputs": ["b"]},
            {"name": "y", "op": "SequenceAt", "inputs": ["c", "last"]}])",
            "n, 2", {1, 2});
        row("sizes of data differ by item", R"([{"name": "s", "op": "SplitToSequence", "inputs": ["x"]},
            {"name": "m", "op": "SequenceMap", "inputs": ["s"], "attrs": {"body": {"graph": {"inputs": {"item": {}},
             "nodes": [{"name": "found", "op": "NonZero", "inputs": ["item"]}], "outputs": ["found"]}}}},
            {"name": "y", "op": "SequenceAt", "inputs": ["m", "last"]}])",
            "2, ?", {0, 0, 0, 1});
        row("full optional",
            R"([{"name": "o", "op": "Optional", "inputs": ["x"]}, {"name": "y", "op": "OptionalGetElement", "inputs": ["o"]}])",
            "n, 2", {1});
        row("empty optional",
            R"([{"name": "o", "op": "Optional"}, {"name": "y", "op": "OptionalHasElement", "inputs": ["o"]}])", "",
            {0});
        row("listed constant", R"([{"name": "y", "op": "Constant", "attrs": {"value_floats": [1, 2.5]}}])", "2",
            {1, 2.5});
    }
    void infersWhatRuns() {
        QFETCH(std::string, nodes);
        QFETCH(std::string, shape);
        QFETCH(Reals, start);
        const Model model = m_folder.describe(controlInputs + nodes);
        const Revision inferred(inferShape(model.graph));
        QVERIFY(inferred.history().problems().empty());
        const Fact& fact = inferred.fact(model.graph->outputs[0]);
        QVERIFY(fact.shape);
        Strings dims;
        for (const Dim& dim : *fact.shape) dims.push_back(dim.text());
        QCOMPARE(fmt::format("{}", fmt::join(dims, ", ")), shape);

        const Tensor result =
            outputOf(m_folder.reopened(model, "control.onnx"), {{"x", Tensor::of<float>({3, 2}, {1, 2, 3, 4, 5, 6})},
                                                                {"flag", Tensor::scalar(false)},
                                                                {"count", Tensor::scalar<std::int64_t>(3)}});
        QCOMPARE(result.dtype(), fact.dtype);
        QCOMPARE(result.rank(), *fact.rank());
        for (int axis = 0; axis < result.rank(); ++axis) {
            const Dim size = (*fact.shape)[axis].substituted(
                [](const std::string& name) { return name == "n" ? std::optional(Dim(3)) : std::nullopt; });
            QCOMPARE(size.constant().value_or(result.extents()[axis]), result.extents()[axis]);
        }
        Reals elements = result.reals();
        elements.resize(std::min(elements.size(), start.size()));
        QCOMPARE(elements, start);
    }

    void reportsConflicts() {
        for (
            const char* nodes :
            {R"([{"name": "s", "op": "SequenceConstruct", "inputs": ["x"]}, {"name": "y", "op": "SequenceAt", "inputs": ["s", "two"]}])",
             R"([{"name": "y", "op": "SequenceLength", "inputs": ["x"]}])",
             R"([{"name": "y", "op": "Loop", "inputs": ["two", "yes", "x"], "attrs": {"body": {"graph": {"nodes": [], "outputs": []}}}}])"})
            QVERIFY2(inferShape(m_folder.describe(std::string(controlInputs) + nodes).graph)->hasConflict(), nodes);
    }

    void derivesTheSizesOfAUsersRule() {
        const Model model =
            m_folder.describe(std::string(controlInputs) + R"([{"name": "y", "op": "Grow", "inputs": ["x", "two"]}],
            "operators": {"Grow": {"inputs": ["X", "K"], "outputs": {"Y": {"shape": ["K_values[0] * X[0] - 1", null]}}}})");
        const HistoryPtr history = inferShape(model.graph);
        const Place place{model.graph->outputs[0], Place::Aspect::Dim, 0};
        QCOMPARE(Revision(history).fact(place.value).shape,
                 (Shape{Dim::parse("2 * n - 1"), Dim::symbol("y_Y_dim1", 0)}));
        const auto& deductions = history->step(history->learnedAt(place)).deductions;
        const std::vector<Place> reads = std::ranges::find(deductions, place, &Deduction::place)->reads();
        QCOMPARE(std::ranges::count(reads, Place{model.graph->inputs[0], Place::Aspect::Dim, 0}), 1);
    }
};

GRAPHSTEP_TEST(ControlFlowTest)
#include "control_flow_test.moc"
