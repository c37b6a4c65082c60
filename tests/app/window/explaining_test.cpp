#include "core/formats/tensors/tensor_files.h"
#include "passes/layout/transforms.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/canvas/canvas.h"
#include "views/common/format.h"
#include "views/panels/shape_text.h"

#include <QListWidget>
#include <QTableView>

using namespace graphstep;
using test::Driver;

class ExplainingTest : public QObject {
    Q_OBJECT
private slots:
    void shapesAreReadAsTyped() {
        const std::vector<std::pair<QString, QString>> cases{{"1x3x224x224", "1 × 3 × 224 × 224"},
                                                             {"batchx3x8", "batch × 3 × 8"},
                                                             {"[index, max(a, 2), -1]", "index × max(a, 2) × ?"},
                                                             {"(2, x1)", "2 × x1"},
                                                             {"2 * h x box", "2 * h × box"},
                                                             {"scalar", "scalar"}};
        for (const auto& [typed, shown] : cases) QCOMPARE(typedShape(parseTypedShape(typed)), shown);
    }

    void aDimShowsItsDerivationInAnyLayout() {
        Driver user;
        user.open(user.writeNetwork());
        for (const char* layout : {"unchanged", "NHWC"}) {
            user.pick("Layout", layout);
            user.cursor().select({.value = user.graph().findValue("second")});
            user.settle();
            user.clickLink("Inspector", "7");
            VERIFY_SAYS(user.textOf("Why"), "of second is 7. It is computed");
            VERIFY_SAYS(user.textOf("Why"), "14");
            QCOMPARE(std::ranges::count(user.cursor().highlight().nodes, user.graph().findNode("first")), 1);
            user.clickLink("Why", "Close");
            QVERIFY(user.cursor().highlight().empty());
        }
    }

    void aFrozenBatchIsExplainedAndFreed() {
        Driver user;
        const NamedTensor target{"target", Tensor::list<std::int64_t>({1, 12})};
        writeTensors(pathOf(user.path("frozen.safetensors")), {&target, 1});
        user.open(user.write("frozen.graph.json", R"({"graphstep": 1,
            "inputs": {"x": {"dtype": "float32", "shape": ["batch", 3, 4]}},
            "nodes": [{"name": "view", "op": "Reshape", "inputs": ["x", "target"]}], "outputs": ["view"]})"));
        VERIFY_SAYS(user.textOf("Problems"), "fixes batch at 1");
        user.type("Value of batch", "4");
        VERIFY_SAYS(user.textOf("Problems"), "48 is computed from x");
        VERIFY_SAYS(user.textOf("Problems"), "12 is computed from target");
        user.clickLink("Problems", "view");
        VERIFY_SAYS(user.textOf("Why"), "WHERE THE SIZES COME FROM");
        user.clickLink("Problems", "Free batch");
        VERIFY_SAYS(user.textOf("Verdicts"), "✓");
        QCOMPARE(user.shapeOf("view"), "4×12");

        user.press(Qt::CTRL | Qt::Key_Z);
        user.clickLink("Inspector", "[1, 12]");
        user.type("Constant", "-1, 6");
        QCOMPARE(user.shapeOf("view"), "8×6");
    }

    void costIsSortedAndColoured() {
        Driver user;
        user.open(user.writeNetwork());
        user.type("Value of batch", "1");
        user.choose("View › Lists › Cost");
        qobject_cast<QTableView*>(user.find("Cost"))->sortByColumn(3, Qt::DescendingOrder);
        QCOMPARE(user.column("Cost", 0).first(2), QStringList({"first", "second"}));
        QCOMPARE(user.column("Cost", 3).first(2), QStringList({"108", "16"}));
        VERIFY_SAYS(user.textOf("Total cost"), "124 parameters");
        user.pick("Cost by", "by operator");
        QCOMPARE(user.column("Cost", 3).front(), "124");
        user.pick("Colour by", "operations");
        QCOMPARE(user.cursor().overlay().byNode[user.graph().findNode("first").index()], 2 * 27 * 4 * 7 * 5);

        user.type("Value of batch", "");
        VERIFY_SAYS(user.textOf("Total cost"), "at batch = 1");
        QStringList shownWhileCounting{"not opened"};
        connect(&user.session(), &Session::opened, &user.window(),
                [&] { shownWhileCounting = user.column("Cost", 0); });
        user.open(user.writeNetwork());
        QCOMPARE(shownWhileCounting, QStringList());
    }

    void layoutsAreChosenComparedAndVerified() {
        Driver user;
        user.open(user.writeNetwork());
        const auto transposes = [&] { return transposeTotals(user.document().analysis().end()).count; };
        user.pick("Layout", "NHWC");
        VERIFY_SAYS(user.textOf("Layouts"), "written 0");
        VERIFY_SAYS(user.textOf("Layouts"), "fewest bytes 2");
        QCOMPARE(user.document().verdict().state, Verdict::State::Equal);
        VERIFY_SAYS(user.textOf("Verdicts"), "✓");

        user.choose("View › Lists › Transforms");
        QCOMPARE(user.column("Transforms", 1).first(2), QStringList({"NCHW → NHWC", "NHWC → NCHW"}));
        user.clickRow("Transforms", 1);
        const Revision shown = user.document().revisionAt(user.cursor());
        QCOMPARE(shown.node(user.cursor().selection().node).transform->to, Layout("NCHW"));

        user.pick("Layout of image", "NHWC");
        QCOMPARE(transposes(), 1);
        user.clickLink("Layouts", "as written");
        user.press(Qt::Key_Down);
        user.press(Qt::Key_Down);
        user.press(Qt::Key_Down);
        user.press(Qt::Key_Return);
        QCOMPARE(transposes(), 0);
        user.cursor().select({.node = user.graph().findNode("second")});
        user.choose("Passes › Pin This Node to a Layout…");
        user.type("Pin", "NCHW");
        QCOMPARE(transposes(), 2);
        user.clickLink("Layouts", "unpin");
        QCOMPARE(transposes(), 0);
    }

    void aModelWithoutWeightsIsUnverified() {
        Driver user;
        user.open(user.write("bare-symbol.json", R"json({"nodes": [
            {"op": "null", "name": "data", "attrs": {"__shape__": "(1, 3, 8, 6)"}, "inputs": []},
            {"op": "null", "name": "w", "inputs": []},
            {"op": "Convolution", "name": "conv", "attrs": {"kernel": "(3, 3)", "num_filter": "4", "no_bias": "True"},
             "inputs": [[0, 0, 0], [1, 0, 0]]}],
            "arg_nodes": [0, 1], "heads": [[2, 0, 0]], "attrs": {"mxnet_version": ["int", 10901]}})json"));
        user.pick("Layout", "NHWC");
        VERIFY_SAYS(user.textOf("Verdicts"), "Unverified");

        user.choose("Passes › Planner › classic");
        user.click("First step");
        user.click("Next change");
        const auto* lines = qobject_cast<QListWidget*>(user.find("Algorithm"));
        QVERIFY(lines && lines->currentRow() >= 0);
        QCOMPARE(lines->currentRow(), user.document().revisionAt(user.cursor()).describe().line);
    }

    void beforeAndAfterShareTheSelection() {
        Driver user;
        user.open(user.writeNetwork());
        user.pick("Layout", "NHWC");
        user.press(Qt::CTRL | Qt::Key_B);
        auto* before = qobject_cast<Canvas*>(user.find("Graph before CorrectLayout"));
        const NodeId transform = listTransforms(user.document().analysis().end()).front().node;
        QVERIFY(before->viewRectOf({.node = transform}).isEmpty());
        const Selection first{.node = user.graph().findNode("first")};
        QTest::mouseClick(before, Qt::LeftButton, {}, before->viewRectOf(first).center().toPoint());
        QCOMPARE(user.cursor().selection(), first);
        before->camera().panBy({0, -30});
        for (const Canvas* canvas : user.window().findChildren<Canvas*>())
            QCOMPARE(canvas->camera().centre(), before->camera().centre());
        user.press(Qt::CTRL | Qt::Key_B);
        QVERIFY(!user.find("Graph before CorrectLayout"));
    }

    void aPartIsCutOut() {
        Driver user;
        user.open(user.writeNetwork());
        user.clickOnCanvas({.value = user.graph().findValue("first")});
        user.choose("Edit › Cut: Start Here");
        user.clickOnCanvas({.value = user.graph().findValue("second")});
        user.choose("Edit › Cut: End Here");
        VERIFY_SAYS(user.textOf("Cut"), "The part has 2 nodes");
        VERIFY_SAYS(user.textOf("Cut"), "16 parameters of 124");
        user.clickLink("Cut", "Export this part…");
        VERIFY_SAYS(user.textOf("Command line"), "--from first --until second");
        user.click("Export");
        user.click("Open it");
        QCOMPARE(user.graph().nodeCount(), 2);
        QCOMPARE(user.textOf("Shape of first"), "batch × 4 × 7 × 5");
    }
};

GRAPHSTEP_TEST(ExplainingTest)
#include "explaining_test.moc"
