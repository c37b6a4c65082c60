#include "core/formats/tensors/tensor_files.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/common/format.h"

using namespace graphstep;
using test::Driver;

class EditingTest : public QObject {
    Q_OBJECT
private slots:
    void anEditRerunsThePassesAndCanBeUndone() {
        Driver user;
        user.open(user.writeNetwork());
        user.clickOnCanvas({.node = user.graph().findNode("first")});
        user.clickLink("Inspector", "(2, 2)");
        user.type("Attribute", "1, 2");
        QCOMPARE(user.shapeOf("sum"), "batch×4×14×5");
        QVERIFY(user.window().isWindowModified());
        user.press(Qt::CTRL | Qt::Key_Z);
        QCOMPARE(user.shapeOf("sum"), "batch×4×7×5");
        QVERIFY(!user.window().isWindowModified());
        user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
        QCOMPARE(user.shapeOf("sum"), "batch×4×14×5");

        user.choose("Edit › Set an Attribute…");
        user.type("Attribute", "strides = wide");
        VERIFY_SAYS(user.textOf("Notice"), "Could not set strides of first");
        QCOMPARE(user.session().undoStack().count(), 1);
    }

    void editsAreExportedOrAskedAbout() {
        Driver user;
        user.open(user.writeNetwork());
        user.type("Shape of image", "1, 3, 8, 8");
        user.clickOnCanvas({.value = user.graph().findValue("image")});
        user.press(Qt::Key_F2);
        user.type("Rename", "pixels");
        QCOMPARE(user.textOf("Shape of pixels"), "1 × 3 × 8 × 8");
        user.clickOnCanvas({.value = user.graph().findValue("act")});
        user.choose("Edit › Make It an Output");
        QVERIFY(!user.offers("Edit › Make It an Output"));
        user.clickOnCanvas({.node = user.graph().findNode("second")});
        user.choose("Edit › Add a Control Dependency…");
        user.type("Control dependency", "first");
        VERIFY_SAYS(user.textOf("Inspector"), "RUNS AFTER first");

        user.press(Qt::CTRL | Qt::Key_Q);
        user.click("Cancel");
        QVERIFY(user.window().isVisible());
        user.press(Qt::CTRL | Qt::Key_Q);
        user.click("Export…");
        QCOMPARE(user.textOf("Command line"), "");
        user.type("File", user.path("edited.graph.json"));
        QVERIFY(!user.window().isVisible());

        user.window().show();
        user.settle();
        user.open(user.path("edited.graph.json"));
        QCOMPARE(user.graph().outputs.size(), 2);
        QCOMPARE(user.shapeOf("pixels"), "1×3×8×8");
        QCOMPARE(user.graph().node(user.graph().findNode("second")).controlInputs.size(), 1);
    }

    void aFreedBatchIsExportedFree_data() {
        QTest::addColumn<QByteArray>("batch");
        QTest::addColumn<QString>("field");
        QTest::addColumn<QString>("typed");
        QTest::newRow("a symbol's value") << QByteArray("\"batch\"") << "Value of batch" << "4";
        QTest::newRow("a shape over a symbol") << QByteArray("\"batch\"") << "Shape of x" << "4x2x3";
        QTest::newRow("a shape over a number") << QByteArray("1") << "Shape of x" << "4x2x3";
    }
    void aFreedBatchIsExportedFree() {
        QFETCH(QByteArray, batch);
        QFETCH(QString, field);
        QFETCH(QString, typed);
        Driver user;
        const NamedTensor target{"target", Tensor::of<std::int64_t>({2}, {1, 6})};
        writeTensors(pathOf(user.path("frozen.safetensors")), {&target, 1});
        user.open(user.write("frozen.graph.json", R"({"graphstep": 1, "outputs": ["flat"],
            "nodes": [{"name": "flat", "op": "Reshape", "inputs": ["x", "target"]}],
            "inputs": {"x": {"dtype": "float32", "shape": [)" +
                                                      batch + ", 2, 3]}}}"));
        user.type(field, typed);
        VERIFY_SAYS(user.textOf("This step"), "flat has a conflict");
        QCOMPARE(user.window().focusWidget(), user.find(field));
        user.clickLink("Problems", "Free batch");
        QCOMPARE(user.shapeOf("flat"), "4×6");

        user.find("Value of batch")->setFocus();
        for (const bool fixes : {false, true}) {
            user.press(Qt::CTRL | Qt::Key_E);
            if (fixes) user.press(Qt::ALT | Qt::Key_X);
            // Qt animates a mnemonic's click before it takes effect.
            QTRY_COMPARE(user.find("Fix the sizes")->property("checked").toBool(), fixes);
            user.type("File", user.path("freed.onnx"), false);
            VERIFY_SAYS(user.textOf("Command line"), "--free batch");
            QCOMPARE(user.textOf("Command line").contains("--dim batch=4"), fixes);
            user.press(Qt::Key_Return);
            const GraphPtr freed = loadModel(pathOf(user.path("freed.onnx"))).graph;
            QCOMPARE(freed->value(freed->outputs[0]).stored.shapeText(), fixes ? "4×6" : "batch×6");
        }
    }

    void anotherModelFeedsAnInput() {
        Driver user;
        user.open(user.writeNetwork());
        const QString front = user.write("front.graph.json", R"({"graphstep": 1,
            "inputs": {"raw": {"dtype": "float32", "shape": [2, 14, 10, 3]}},
            "nodes": [{"name": "turn", "op": "Transpose", "attrs": {"perm": [0, 3, 1, 2]}, "inputs": ["raw"]}],
            "outputs": ["turn"]})");
        user.clickOnCanvas({.value = user.graph().findValue("image")});
        user.choose("Edit › Feed It from Another Model…");
        user.answerFileDialog(front);
        QVERIFY(user.find("Shape of raw") && !user.find("Shape of image"));
        QCOMPARE(user.shapeOf("sum"), "2×4×7×5");

        user.open(front);
        user.click("Discard them");
        QCOMPARE(user.graph().nodeCount(), 1);
    }

    void anUnknownOperatorGetsARule() {
        Driver user;
        const QString model = user.write("zoom-symbol.json", R"({"nodes": [
            {"op": "null", "name": "data", "inputs": []},
            {"op": "Zoom", "name": "zoom", "attrs": {"factor": "3"}, "inputs": [[0, 0, 0]]},
            {"op": "relu", "name": "act", "inputs": [[1, 0, 0]]}],
            "arg_nodes": [0], "heads": [[2, 0, 0]], "attrs": {"mxnet_version": ["int", 10901]}})");
        user.open(model);
        user.type("Shape of data", "2x5");
        user.clickOnCanvas({.value = user.graph().findValue("zoom")});
        VERIFY_SAYS(user.textOf("Why"), "Zoom");
        user.clickLink("Problems", "Define its shape…");
        user.type("Shape of Y", "X[0], X[1] * scale", false);
        VERIFY_SAYS(user.textOf("Rule error"), "scale");
        user.type("Shape of Y", "X[0], X[1] * factor", false);
        VERIFY_SAYS(user.textOf("Preview"), "2×15");
        user.click("Save the rules…");
        user.answerFileDialog(user.path("rules.json"));
        user.click("Apply");
        QCOMPARE(user.shapeOf("act"), "2×15");

        user.press(Qt::CTRL | Qt::Key_Z);
        QCOMPARE(user.shapeOf("act"), "?");
        user.choose("File › Load Shape Rules…");
        user.answerFileDialog(user.path("rules.json"));
        QCOMPARE(user.shapeOf("act"), "2×15");
    }

    void variablesAndTextAreListed() {
        Driver user;
        user.open(user.write("norm-symbol.json", R"({"nodes": [
            {"op": "null", "name": "data", "inputs": []}, {"op": "null", "name": "gamma", "inputs": []},
            {"op": "null", "name": "beta", "inputs": []}, {"op": "null", "name": "mean", "inputs": []},
            {"op": "null", "name": "variance", "inputs": []},
            {"op": "BatchNorm", "name": "norm", "inputs": [[0, 0, 0], [1, 0, 0], [2, 0, 0], [3, 0, 0], [4, 0, 0]]},
            {"op": "add_n", "name": "twice", "attrs": {"num_args": "2"}, "inputs": [[5, 0, 0], [5, 0, 0]]}],
            "arg_nodes": [0, 1, 2, 3, 4], "heads": [[6, 0, 0]], "attrs": {"mxnet_version": ["int", 10901]}})"));
        user.choose("View › Lists › Arguments");
        QCOMPARE(user.column("Arguments", 0), QStringList({"data", "gamma", "beta"}));
        QCOMPARE(user.column("Auxiliary states", 0), QStringList({"mean", "variance"}));
        user.choose("View › Lists › Text");
        VERIFY_SAYS(user.textOf("Graph as text"), "BatchNorm");
        user.clickOnCanvas({.node = user.graph().findNode("twice")});
        VERIFY_SAYS(user.textOf("Inspector"), "[1] norm");
    }
};

GRAPHSTEP_TEST(EditingTest)
#include "editing_test.moc"
