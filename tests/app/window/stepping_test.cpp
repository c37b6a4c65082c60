#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/canvas/canvas.h"

using namespace graphstep;
using namespace graphstep::test;

namespace {

/// Three scopes of 80 nodes, so that the model opens folded. Each has a Constant, and an inner scope first.
QByteArray foldedModel() {
    QStringList nodes;
    QString previous = "x";
    for (const QString scope : {"stem", "body", "head"}) {
        nodes << QString(R"({"name": "%1/two", "op": "Constant", "attrs": {"value_float": 2.0}})").arg(scope);
        for (int index = 0; index < 80; ++index) {
            const QString name = QString("%1/%2n%3").arg(scope, index < 4 ? "inner/" : "").arg(index);
            const QString op = index == 5                      ? "Mul"
                               : index == 6 && scope == "body" ? "Sqrt"
                               : index == 7 && scope == "head" ? "Sin"
                                                               : "Neg";
            const QString second = index == 5 ? QString(R"(, "%1/two")").arg(scope) : QString();
            nodes << QString(R"({"name": "%1", "op": "%2", "inputs": ["%3"%4]})").arg(name, op, previous, second);
            previous = name;
        }
    }
    return QString(
               R"({"graphstep": 1, "inputs": {"x": {"dtype": "float32", "shape": ["n", 8]}}, "nodes": [%1], "outputs": ["%2"]})")
        .arg(nodes.join(','), previous)
        .toUtf8();
}

QString currentName(Driver& user) {
    return qtText(user.graph().node(user.document().currentNode(user.cursor())).name);
}

}  // namespace

class SteppingTest final : public QObject {
    Q_OBJECT

private slots:
    void init() { forgetSettings(); }

    void stepsOverIntoAndOutOfGroups() {
        Driver user;
        user.open(user.write("folded.graph.json", foldedModel()));
        const auto isOpen = [&](const char* node) {
            return user.window().findChild<Canvas*>()->groupsAround(user.graph().findNode(node)).front().isOpen;
        };
        const auto press = [&](QKeyCombination keys) {
            user.press(keys);
            return currentName(user);
        };
        user.press(Qt::CTRL | Qt::Key_BracketLeft);
        QVERIFY(!isOpen("body/n9") && !user.offers("Passes › Step Out"));
        QCOMPARE(press(Qt::Key_F10), "stem/n79");
        QCOMPARE(press(Qt::Key_F10), "body/n79");
        VERIFY_SAYS(user.textOf("This step"), "Stepped over body");
        VERIFY_SAYS(user.textOf("Inspector"), "78 Neg, 1 Mul, 1 Sqrt");
        VERIFY_SAYS(user.textOf("Inspector"), "READS stem/n79");
        QVERIFY(!isOpen("body/n9"));

        QCOMPARE(press(Qt::Key_F11), "body/inner/n3");
        VERIFY_SAYS(user.textOf("This step"), "Stepped over inner");
        QVERIFY(isOpen("body/n9") && user.offers("Passes › Step Out"));
        QCOMPARE(press(Qt::Key_F11), "body/inner/n0");
        QCOMPARE(press(Qt::SHIFT | Qt::Key_F11), "body/inner/n3");
        QCOMPARE(press(Qt::Key_F10), "body/n4");
        QCOMPARE(press(Qt::SHIFT | Qt::Key_F11), "body/n79");
        QVERIFY(!isOpen("body/n9"));
        QCOMPARE(press(Qt::SHIFT | Qt::Key_F10), "stem/n79");

        user.cursor().toggleBreakpoint({{}, user.graph().findNode("body/n9")});
        QCOMPARE(press(Qt::Key_F10), "body/n9");
    }

    void constantsAreSkippedUnlessAskedFor() {
        Driver user;
        user.open(
            user.write("small.graph.json", R"({"graphstep": 1, "inputs": {"x": {"dtype": "float32", "shape": [2]}},
            "nodes": [{"name": "two", "op": "Constant", "attrs": {"value_float": 2.0}},
                      {"name": "y", "op": "Mul", "inputs": ["x", "two"]}, {"name": "z", "op": "Neg", "inputs": ["y"]}],
            "outputs": ["z"]})"));
        user.press(Qt::CTRL | Qt::Key_R);
        user.press(Qt::Key_F10);
        QCOMPARE(currentName(user), "y");
        user.choose("Passes › Stop at Constants and Unchanged Nodes");
        user.press(Qt::SHIFT | Qt::Key_F10);
        QCOMPARE(currentName(user), "two");
    }

    void theInspectorAndTheValuesFollowTheStep() {
        Driver user;
        user.open(user.writeNetwork());
        user.press(Qt::CTRL | Qt::Key_R);
        user.clickOnCanvas({.node = user.graph().findNode("first")});
        user.press(Qt::Key_F10);
        user.press(Qt::Key_F10);
        VERIFY_SAYS(user.textOf("Inspector"), "Relu act");
        VERIFY_SAYS(user.textOf("Statistics"), "min 0");
        user.press(Qt::CTRL | Qt::Key_2);
        user.press(Qt::Key_F10);
        VERIFY_SAYS(user.textOf("This step"), "first gives batch×4×7×5 Axis 2 is 7 = ");
        VERIFY_SAYS(user.textOf("This step"), "port shape X batch×3×14×10 W 4×3×3×3");
        for (int step = 0; step < 3; ++step) user.press(Qt::Key_F10);
        VERIFY_SAYS(user.textOf("Inspector"), "Add sum");
    }

    void weightsAreCountedApartFromTransposes() {
        Driver user;
        user.open(user.write("tf.graph.json", R"({"graphstep": 1,
            "inputs": {"x": {"dtype": "float32", "shape": [1, 2, 4, 4]}},
            "weights": {"w": {"dtype": "float32", "shape": [2, 2, 1, 1], "data": [1, 2, 3, 4]},
                        "b": {"dtype": "float32", "shape": [2, 1, 1], "data": [1, 2]}},
            "nodes": [{"name": "c", "op": "Conv", "inputs": ["x", "w"]}, {"name": "a", "op": "Add", "inputs": ["c", "b"]},
                      {"name": "y", "op": "Conv", "inputs": ["a", "w"]}], "outputs": ["y"]})"));
        user.pick("Layout", "NHWC");
        VERIFY_SAYS(user.textOf("This step"), "inserted 2 transposes and converted 1 weight");
        VERIFY_SAYS(user.find("Step")->toolTip(), "2 inserted transposes. Grey ticks: 1 converted weight");
    }
};

GRAPHSTEP_TEST(SteppingTest)
#include "stepping_test.moc"
