#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/canvas/canvas.h"

#include <QDir>

using namespace graphstep;
using namespace graphstep::test;

class AccuracyWindowTest final : public QObject {
    Q_OBJECT

    static void openExample(Driver& user) { user.choose("File › Open Example › Which layer loses the accuracy"); }

private slots:
    void init() { forgetSettings(); }

    void theWorstLayerIsShownWithItsCauseAndTensors() {
        Driver user;
        openExample(user);
        const NodeId worst = user.graph().findNode("stem/conv");
        QCOMPARE(user.column("Layers", 0).value(0), "stem/conv (Conv + Relu)");
        QCOMPARE(user.cursor().selection().node, worst);
        VERIFY_SAYS(user.textOf("Comparison"), "The range is too narrow");
        VERIFY_SAYS(user.textOf("Compared tensor"), "1×12×24×24, max error 0.55");
        QVERIFY(user.find("Difference") && user.find("Histograms"));
        const std::vector<double>& colours = user.cursor().overlay().byNode;
        QCOMPARE_GT(colours.at(worst.index()), 10 * colours.at(user.graph().findNode("block/conv").index()));
        user.clickRow("Layers", 1);
        VERIFY_SAYS(user.textOf("Comparison"), "Rounding its");
    }

    void aLayerIsKeptInFloatAndExported() {
        Driver user;
        openExample(user);
        user.clickLink("Comparison", "Keep it in float");
        VERIFY_SAYS(user.textOf("Comparison"), "Healthy.");
        user.clickLink("Comparison", "Export this mixed model…");
        user.answerFileDialog(user.path("mixed.graph.json"));
        user.press(Qt::CTRL | Qt::Key_D);
        user.answerFileDialog(user.path("mixed.graph.json"));
        VERIFY_SAYS(user.textOf("Comparison"), "Healthy: the outputs are close");
    }

    void theSecondGraphSharesTheSelection() {
        Driver user;
        openExample(user);
        user.clickLink("Comparison", "Show its graph");
        auto* second = qobject_cast<Canvas*>(user.find("Graph of the other model"));
        QTRY_VERIFY(second->isSettled() && second->scene());
        // The Add of the second model is its eleventh node.
        const Selection add{.node = NodeId(10)};
        user.clickRow("Layers", static_cast<int>(user.column("Layers", 0).indexOf("block/add (Add + Relu)")));
        QTRY_VERIFY(QRectF(second->rect()).contains(second->viewRectOf(add).center()));
        user.cursor().select({});
        QTest::qWait(400);  // The camera glides.
        QTest::mouseClick(second, Qt::LeftButton, {}, second->viewRectOf(add).center().toPoint());
        QCOMPARE(user.cursor().selection().node, user.graph().findNode("block/add"));
        user.clickLink("Comparison", "Close");
        QVERIFY(!user.find("Graph of the other model"));
    }

    void theToleranceAndTheSamplesCanBeSet() {
        Driver user;
        user.choose("File › Open Example › Where two models diverge");
        user.clickRow("Differences", 0);
        VERIFY_SAYS(user.textOf("Compared tensor"), "max error");
        user.clickLink("Comparison", "Tolerance…");
        user.type("Tolerance", "0, 100");
        VERIFY_SAYS(user.textOf("Comparison"), "they agree");
        QDir(user.path("")).mkdir("samples");
        for (const char* name : {"samples/a.npz", "samples/b.npz"})
            QVERIFY(QFile::copy(":/examples/convnet-inputs.npz", user.path(name)));
        user.clickLink("Comparison", "Samples…");
        user.answerFileDialog(user.path("samples"));
        VERIFY_SAYS(user.textOf("Comparison"), "All samples agree");
    }

    void theRunIsCheckedForFloat16() {
        Driver user;
        user.choose("File › Open Example › Hunt a NaN");
        user.choose("View › Lists › Compare");
        user.clickLink("Float16 check", "Check for float16");
        QVERIFY(user.column("Tensors at risk in float16", 0).contains("exp"));
    }
};

GRAPHSTEP_TEST(AccuracyWindowTest)
#include "accuracy_window_test.moc"
