#include "extending_examples.inc"
#include "tests/app/window/driver.h"
#include "tests/support/command_line.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::Driver;
using test::graphstepWith;

namespace {

constexpr char squaresText[] = R"({"graphstep": 1,
  "inputs": {"x": {"dtype": "float32", "shape": [1, 2, 3, 3]}, "flag": {"dtype": "bool", "shape": []}},
  "weights": {"two": {"dtype": "float32", "shape": [], "data": [2]},
              "wide": {"dtype": "float32", "shape": [1, 1, 1, 1, 1], "data": [2]}},
  "nodes": [
    {"name": "square", "op": "Pow", "inputs": ["x", "two"]},
    {"name": "pool", "op": "MaxPool", "inputs": ["square"], "attrs": {"kernel_shape": [2, 2]}},
    {"name": "widened", "op": "Pow", "inputs": ["x", "wide"]},
    {"name": "choice", "op": "If", "inputs": ["flag"], "outputs": ["y"], "attrs": {
      "then_branch": {"graph": {"captures": ["x", "two"], "outputs": ["inner"],
                                "nodes": [{"name": "inner", "op": "Pow", "inputs": ["x", "two"]}]}},
      "else_branch": {"graph": {"captures": ["x"], "nodes": [{"name": "down", "op": "Neg", "inputs": ["x"]}], "outputs": ["down"]}}}}
  ],
  "outputs": ["pool", "widened", "y"]})";

/// Negates the tensor spoil_me, which keeps the shapes and changes the numbers.
HistoryPtr negateOneTensor(const Revision& start, const PassOptions& /*options*/, const Progress& /*progress*/) {
    return rewriteEachGraph(start, [](const Revision& before, const std::string& /*prefix*/) {
        Rewriter graph(before);
        if (const ValueId spoiled = graph.base().findValue("spoil_me")) {
            Patch patch(graph);
            patch.replace(spoiled, patch.add("negated", makeOperator(Unary{UnaryFunction::Neg}), {spoiled}));
            patch.commit(graph.base().value(spoiled).producer, Sentence() << "Negated", {});
        }
        return graph.sharedHistory();
    });
}

}  // namespace

/// The pass in docs/extending.md needs nothing but its row.
class NewPassTest : public QObject {
    Q_OBJECT
    test::ModelFolder m_folder;
    std::string m_model = m_folder.write("squares.graph.json", squaresText).string();

private slots:
    void initTestCase() {
        insertPass(expandSquaresRow, "correct-layout");
        insertPass({.id = "spoil", .title = "Spoil", .run = negateOneTensor}, "correct-layout");
    }

    void itIsSteppedAndExportedInTheWindow() {
        Driver user;
        user.open(QString::fromStdString(m_model));
        const NodeId square = user.graph().findNode("square");
        const NodeId product(user.graph().nodeCount());
        user.click("ExpandSquares");
        user.click("First step");
        VERIFY_SAYS(user.textOf("This step"), "Each step turns one square");
        QVERIFY(user.isDrawn(square) && !user.isDrawn(product));
        user.press(Qt::Key_F10);
        QCOMPARE(user.textOf("Position"), "Step 1 of 1");
        VERIFY_SAYS(user.textOf("This step"), "square became a multiplication");
        QVERIFY(!user.isDrawn(square) && user.isDrawn(product));

        user.click("Export…");
        user.type("File", user.path("out.onnx"), false);
        VERIFY_SAYS(user.textOf("Command line"), "--pass expand-squares");
        user.click("Export");
        user.click("Open it");
        QCOMPARE(user.shapeOf("square"), "1×2×3×3");

        user.open(QString::fromStdString(m_model));
        user.pick("Layout", "NHWC");
        QCOMPARE(user.shapeOf("pool"), "1×2×2×2");
        QVERIFY(!user.isDrawn(square) && user.isDrawn(product));
    }

    void itIsTraced() {
        const auto traced = graphstepWith({"trace", m_model, "--pass", "expand-squares", "--json"});
        QCOMPARE(traced["steps"].toArray().size(), 1);
        QCOMPARE(traced["steps"][0]["text"], "square became a multiplication");
        QCOMPARE(traced["nested_steps"][0]["subgraph"], "choice/then_branch");
    }

    void itIsVerifiedAndExported() {
        const std::string out = (m_folder / "out.onnx").string();
        const auto exported =
            graphstepWith({"export", m_model, "--pass", "expand-squares", "--verify", "-o", out, "--json"});
        QCOMPARE(exported["verification"]["outcome"], "equal");
        const auto info = graphstepWith({"info", out, "--json"});
        QCOMPARE(info["operators"]["Mul"], 1);
        QCOMPARE(info["operators"]["Pow"], 1);
        QCOMPARE(info["nested_operators"]["Mul"], 1);
        QCOMPARE(graphstepWith({"diff", m_model, out}).status, 0);
    }

    void aWrongStepIsNamedWithItsPass() {
        const QByteArray text = QByteArray(squaresText).replace("\"pool\"", "\"spoil_me\"");
        const std::string model = m_folder.write("spoiled.graph.json", text.toStdString()).string();
        const auto verified = graphstepWith({"layout", model, "--to", "NHWC", "--verify", "--json"});
        QCOMPARE(verified["verification"]["outcome"], "mismatch");
        QCOMPARE(verified["verification"]["pass"], "spoil");
        QCOMPARE(verified["verification"]["step"], 1);
        QCOMPARE(verified.status, 1);
    }
};

GRAPHSTEP_TEST(NewPassTest)
#include "new_pass_test.moc"
