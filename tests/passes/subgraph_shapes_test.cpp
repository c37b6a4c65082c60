#include "passes/infer_shape.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using namespace graphstep::test;

class SubgraphShapesTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

    Model modelOf(const std::string& nodes) const {
        return m_folder.describe(R"(
            "inputs": {"x": {"dtype": "float32", "shape": ["n", 2]}, "flag": {"dtype": "bool", "shape": []},
                       "count": {"dtype": "int64", "shape": []}},
            "weights": {"zero": {"dtype": "int64", "data": 0}, "one": {"dtype": "int64", "data": 1},
                        "axis": {"dtype": "int64", "data": [0]}, "three": {"dtype": "float32", "data": [1, 2, 3]}},
            "outputs": ["y"], "nodes": [)" +
                                 nodes + "]");
    }
    /// The then branch applies `type` to x and `operand`. The else branch gives x.
    static std::string branchOn(const char* condition, const char* type, const char* operand) {
        return fmt::format(R"({{"name": "y", "op": "If", "inputs": ["{0}"], "attrs": {{
            "then_branch": {{"graph": {{"captures": ["x", "{2}"], "outputs": ["t"],
                                       "nodes": [{{"name": "t", "op": "{1}", "inputs": ["x", "{2}"]}}]}}}},
            "else_branch": {{"graph": {{"captures": ["x"], "nodes": [], "outputs": ["x"]}}}}}}}})",
                           condition, type, operand);
    }
    static std::string singleRow() {
        return R"({"name": "shape", "op": "Shape", "inputs": ["x"]}, {"name": "rows", "op": "Gather", "inputs": ["shape", "zero"]},
                  {"name": "single", "op": "Equal", "inputs": ["rows", "one"]},)";
    }
    static std::string problemsOf(const Model& model, std::optional<std::int64_t> rows = {}) {
        InferOptions options;
        if (rows) options.symbols["n"] = *rows;
        const HistoryPtr history = inferShape(model.graph, options);
        std::string text;
        for (const Problem& problem : history->problems())
            text += (problem.kind == Problem::Kind::Conflict ? "conflict: " : "warning: ") +
                    problem.message.substr(0, problem.message.find(','));
        return text;
    }
    static std::vector<NamedTensor> inputsWith(std::int64_t rows, std::int64_t count) {
        return {{"x", Tensor::zeros(DType::Float32, {rows, 2})},
                {"flag", Tensor::scalar(true)},
                {"count", Tensor::scalar(count)}};
    }
    static std::string stackingLoop(const char* limit) {
        return fmt::format(R"({{"op": "Loop", "inputs": ["{}", null, "x"], "outputs": [null, "y"], "attrs": {{"body": {{
            "graph": {{"inputs": {{"i": {{}}, "go": {{}}, "s": {{}}}}, "outputs": ["go", "s", "t"],
                      "nodes": [{{"name": "t", "op": "Transpose", "inputs": ["s"]}}]}}}}}}}})",
                           limit);
    }

private slots:
    void aBranchThatNeverWorksIsAConflict() {
        const std::string expected = "conflict: its then_branch cannot be taken at any input size: at t";
        const Model model = modelOf(branchOn("flag", "MatMul", "three"));
        QCOMPARE(problemsOf(model), expected);
        QCOMPARE(problemsOf(model, 4), expected);
        QCOMPARE(Revision(inferShape(model.graph)).fact(model.graph->outputs[0]).shapeText(), "n×2");
        QCOMPARE(problemsOf(modelOf(singleRow() + branchOn("single", "MatMul", "three")), 4), expected);
    }

    void aBranchThatFailsAtTheseSizesIsAWarning() {
        const Model model = modelOf(branchOn("flag", "Squeeze", "axis"));
        QCOMPARE(problemsOf(model), "");
        QCOMPARE(problemsOf(model, 1), "");
        QCOMPARE(problemsOf(model, 4), "warning: its then_branch cannot be taken at these sizes: at t");
    }

    void aGuardedBranchIsNoProblem() {
        const Model model = modelOf(singleRow() + branchOn("single", "Squeeze", "axis"));
        QCOMPARE(problemsOf(model), "");
        QCOMPARE(problemsOf(model, 4), "");
    }

    void aBranchInALoopIsReportedOnce() {
        const Model model =
            modelOf(R"({"op": "Loop", "inputs": ["count", null, "x"], "outputs": ["y"], "attrs": {"body": {
            "graph": {"inputs": {"i": {}, "go": {}, "s": {}}, "captures": ["x", "flag", "three"], "outputs": ["go", "y"],
                      "nodes": [)" +
                    branchOn("flag", "MatMul", "three") + "]}}}}");
        QCOMPARE(problemsOf(model), "conflict: inside it");
        VERIFY_CONTAINS(inferShape(model.graph)->problems().at(0).message, "at y: its then_branch cannot be taken");
    }

    void aLoopOfNoIterationsKeepsItsRank() {
        const Model never = modelOf(stackingLoop("zero"));
        QCOMPARE(Revision(inferShape(never.graph)).fact(never.graph->outputs[0]).shapeText(), "0×2×n");
        for (const Model& model : {never, modelOf(stackingLoop("count"))}) {
            const Tensor stacked = outputOf(model, inputsWith(3, 0));
            QCOMPARE(stacked.extents(), (Extents{0, 2, 3}));
            QCOMPARE(stacked.dtype(), DType::Float32);
        }
    }

    void aScanOfNoItemsKeepsItsRank() {
        const Model model = modelOf(R"({"op": "Scan", "inputs": ["x"], "outputs": ["y"], "attrs": {"num_scan_inputs": 1,
            "scan_output_axes": [1], "body": {"graph": {"inputs": {"item": {}}, "outputs": ["t"],
            "nodes": [{"name": "t", "op": "Concat", "inputs": ["item", "item"], "attrs": {"axis": 0}}]}}}})");
        const Revision inferred(inferShape(model.graph, {.symbols = {{"n", 0}}}));
        QCOMPARE(inferred.fact(model.graph->outputs[0]).shapeText(), "4×0");
        QCOMPARE(outputOf(model, inputsWith(0, 0)).extents(), (Extents{4, 0}));
    }

    void sequencesThatShareItemsStayApart() {
        const auto numbers = [](const Tensor& sequence) {
            Ints all;
            for (const Tensor& item : sequence.items()) all.push_back(item.integers().at(0));
            return all;
        };
        const auto item = [](std::int64_t number) { return Tensor::scalar(number); };
        for (const bool atFront : {false, true}) {
            Tensor sequence = Tensor::sequence(DType::Int64, {});
            Ints expected;
            int copies = 0;
            for (std::int64_t next = 0; next < 1000; ++next) {
                const Tensor longer = sequence.withItem(atFront ? 0 : next, item(next));
                copies += longer.items().data() + (atFront ? 1 : 0) != sequence.items().data();
                sequence = longer;
                expected.insert(atFront ? expected.begin() : expected.end(), next);
            }
            QCOMPARE(numbers(sequence), expected);
            QVERIFY(copies < 25);
        }
        const Tensor base = Tensor::sequence(DType::Int64, {item(0), item(1), item(2), item(3)}).withItem(4, item(4));
        const Tensor one = base.withItem(5, item(5));
        const Tensor other = base.withItem(5, item(6));
        const Tensor replaced =
            one.withoutItem(5).withoutItem(0).withItem(0, item(7)).withoutItem(2).withItem(1, item(8));
        QCOMPARE(numbers(base), (Ints{0, 1, 2, 3, 4}));
        QCOMPARE(numbers(one), (Ints{0, 1, 2, 3, 4, 5}));
        QCOMPARE(numbers(other), (Ints{0, 1, 2, 3, 4, 6}));
        QCOMPARE(numbers(replaced), (Ints{7, 8, 1, 3, 4}));
    }
};

GRAPHSTEP_TEST(SubgraphShapesTest)
#include "subgraph_shapes_test.moc"
