#include "tests/app/window/driver.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::Driver;

namespace {

/// An If on the input `outer`, whose then_branch holds another If.
constexpr char nestedIfText[] = R"({"graphstep": 1,
  "inputs": {"x": {"dtype": "float32", "shape": [2]}, "outer": {"dtype": "bool", "shape": []}, "inner": {"dtype": "bool", "shape": []}},
  "nodes": [{"name": "y", "op": "If", "inputs": ["outer"], "attrs": {
    "then_branch": {"graph": {"captures": ["x", "inner"], "outputs": ["nested"], "nodes": [
      {"name": "nested", "op": "If", "inputs": ["inner"], "attrs": {
        "then_branch": {"graph": {"captures": ["x"], "outputs": ["sine"], "nodes": [
          {"name": "copy", "op": "Identity", "inputs": ["x"]}, {"name": "sine", "op": "Sin", "inputs": ["copy"]}]}},
        "else_branch": {"graph": {"captures": ["x"], "outputs": ["cosine"], "nodes": [
          {"name": "cosine", "op": "Cos", "inputs": ["x"]}]}}}}]}},
    "else_branch": {"graph": {"captures": ["x"], "outputs": ["power"], "nodes": [{"name": "power", "op": "Exp", "inputs": ["x"]}]}}}}],
  "outputs": ["y"]})";

}  // namespace

class SimplifyingTest : public QObject {
    Q_OBJECT
    QString m_example = GRAPHSTEP_EXAMPLES "/exported.graph.json";

private slots:
    void init() { test::forgetSettings(); }

    void itIsChosenSteppedAndExported() {
        Driver user;
        user.open(m_example);
        const NodeId norm = user.graph().findNode("norm");
        user.click("CorrectLayout");
        QVERIFY(user.isDrawn(norm));

        user.click("Simplify");
        QVERIFY(!user.isDrawn(norm));
        VERIFY_SAYS(user.textOf("Simplify results"), "17 → 5 nodes");
        VERIFY_SAYS(user.textOf("Verdicts"), "at batch=1 and at batch=2");
        user.clickLink("Simplify results", "fold-batchnorm");
        VERIFY_SAYS(user.textOf("This step"), "Folded norm into conv");
        VERIFY_SAYS(user.textOf("Inspector"), "Removed by step");
        user.press(Qt::SHIFT | Qt::Key_F10);
        QVERIFY(user.isDrawn(norm));

        user.click("Last step");
        user.clickOnCanvas({.node = user.graph().findNode("conv")});
        VERIFY_SAYS(user.textOf("Inspector"), "it stands for norm");
        user.click("Export…");
        user.type("File", user.path("out.onnx"), false);
        VERIFY_SAYS(user.textOf("Command line"), "graphstep simplify");
        user.click("Export");
        user.click("Open it");
        QCOMPARE(user.graph().nodes().size(), 5);
    }

    void aRewriteIsSkippedAndRestored() {
        Driver user;
        user.open(m_example);
        const NodeId pad = user.graph().findNode("pad");
        user.click("Simplify");
        user.clickLink("Simplify results", "fold-pad");
        user.clickLink("This step", "Skip this rewrite");
        QVERIFY(user.isDrawn(pad));
        VERIFY_SAYS(user.textOf("Simplify results"), "17 → 6 nodes");
        user.pick("Layout", "NHWC");
        QVERIFY(user.isDrawn(pad));
        VERIFY_SAYS(user.textOf("Verdicts"), "✓");
        user.click("Simplify");
        user.clickLink("Simplify results", "restore");
        QVERIFY(!user.isDrawn(pad));
        user.clickLink("Simplify results", "Turn off");
        user.click("Run");
        QVERIFY(user.isDrawn(pad));
    }

    void aFixedInputInlinesABranchWhoseSubgraphsCanBeEntered() {
        Driver user;
        user.open(user.write("nested.graph.json", nestedIfText));
        user.clickOnCanvas({.value = user.graph().findValue("outer")});
        user.choose("Edit › Fix It to a Value…");
        user.type("Fix an Input", "true");
        user.click("Simplify");
        VERIFY_SAYS(user.textOf("Verdicts"), "✓");
        const Revision end = user.document().analysis().end();
        const NodeId moved = end.value(end.outputs().front()).producer;
        user.clickOnCanvas({.node = moved});
        user.clickLink("Inspector", "then_branch");
        VERIFY_SAYS(user.textOf("Inspector"), "y/then_branch");
        user.click("First step");
        user.press(Qt::Key_F10);
        VERIFY_SAYS(user.textOf("This step"), "Removed the no-op copy");
        for (const char* stage : {"InferShape", "CorrectLayout", "Run"}) user.click(stage);
        QCOMPARE(user.cursor().subgraph().size(), 1);
        user.press(Qt::CTRL | Qt::Key_Z);
        QVERIFY(user.cursor().subgraph().empty());
    }
};

GRAPHSTEP_TEST(SimplifyingTest)
#include "simplifying_test.moc"
