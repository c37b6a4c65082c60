#include "tests/app/window/driver.h"
#include "tests/support/archives.h"
#include "tests/support/graph_def.h"
#include "tests/support/suite.h"
#include "views/canvas/canvas.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMenuBar>
#include <QTextBrowser>

using namespace graphstep;
using namespace graphstep::test;

namespace {

constexpr char declaringModel[] = R"({"graphstep": 1, "metadata": {"names": "{0: 'cat', 1: 'dog, big', 2: 'fish'}"},
    "inputs": {"picture": {"dtype": "float32", "shape": [null, 3, null, 8]}},
    "nodes": [{"name": "pool", "op": "GlobalAveragePool", "inputs": ["picture"], "metadata": {"origin": "line 12"}},
              {"name": "flat", "op": "Flatten", "inputs": ["pool"]}, {"name": "minus", "op": "Neg", "inputs": ["flat"]},
              {"name": "scores", "op": "Abs", "inputs": ["minus"]}],
    "tensors": {"scores": {"dtype": "float32", "shape": ["rows", 3]}}, "outputs": ["scores"]})";

}  // namespace

class ViewingTest final : public QObject {
    Q_OBJECT

private slots:
    void init() { forgetSettings(); }

    void theModelStageShowsWhatTheFileDeclares() {
        Driver user;
        user.open(user.write("m.graph.json", declaringModel));
        VERIFY_SAYS(user.textOf("Inspector"), "scores float32 N×3");
        user.press(Qt::CTRL | Qt::Key_1);
        VERIFY_SAYS(user.textOf("Inspector"), "picture float32 ?×3×?×8");
        VERIFY_SAYS(user.textOf("Inspector"), "scores float32 rows×3");
        VERIFY_SAYS(user.textOf("Inspector"), "dog, big");
        user.clickOnCanvas({.node = user.graph().findNode("pool")});
        VERIFY_SAYS(user.textOf("Inspector"), "pool no declared shape");
        VERIFY_SAYS(user.textOf("Inspector"), "origin line 12");
    }

    void anotherMemberOfAnArchiveIsOneClickAway() {
        Driver user;
        const auto applying = [](const char* type) {
            return GraphDef().input("x", "2").node(type, type, {"x"}).bytes();
        };
        writeZip(user.path("two.task").toStdString(), {{"first.pb", applying("Abs")}, {"second.pb", applying("Neg")}});
        user.open(user.path("two.task"));
        QVERIFY(user.graph().findNode("Abs"));
        user.clickLink("Inspector", "second.pb");
        QVERIFY(user.graph().findNode("Neg"));
        VERIFY_SAYS(user.textOf("Inspector"), "second.pb open");
    }

    void unnamedSizesAreNamedAfterTheirAxes() {
        Driver user;
        user.open(user.write("m.graph.json", declaringModel));
        QCOMPARE(user.textOf("Shape of picture"), "N × 3 × H × 8");
        user.type("Value of N", "5");
        QCOMPARE(user.document().analysis().options.infer.symbols.at("picture_dim0"), 5);
        QCOMPARE(user.shapeOf("scores"), "5×3");
    }

    void anOperatorHasHelp() {
        Driver user;
        user.open(user.writeNetwork());
        user.clickOnCanvas({.node = user.graph().findNode("first")});
        user.clickLink("Inspector", "Help");
        for (const char* part :
             {"Slides learned filters", "X, W, B (optional)", "group 1", "dilations 1 on each axis", "specification"})
            VERIFY_SAYS(user.textOf("Inspector"), part);
    }

    void theMenusAreEnabledOnceAModelIsOpen() {
        Driver user;
        const QStringList commands{"View › Panels › Reset Panels",
                                   "View › Panels › Timeline",
                                   "Edit › Find Next",
                                   "File › Export…",
                                   "Passes › Step Over",
                                   "Passes › Step Into",
                                   "View › Tensor Fills the Window"};
        for (const QString& command : commands) QVERIFY2(!user.offers(command), qPrintable(command));
        user.open(user.writeNetwork());
        for (const QString& command : commands) QVERIFY2(user.offers(command), qPrintable(command));
        for (const QMenu* menu : user.window().menuBar()->findChildren<QMenu*>())
            QVERIFY2(menu->isEnabled(), qPrintable(menu->title()));
        QVERIFY(!user.offers("Edit › Bypass the Node") && !user.offers("Passes › Step Out"));
        user.press(Qt::Key_F1);
        VERIFY_SAYS(user.textOf("Manual"), "The window");
    }

    void aSmallWindowLeavesTheCanvasHalf() {
        Driver user;
        user.open(user.writeNetwork());
        user.pick("Layout", "NHWC");
        const QSize canvas = user.window().findChild<Canvas*>()->size();
        QVERIFY2(2 * canvas.width() * canvas.height() >= 1280 * 720,
                 qPrintable(QString("%1×%2").arg(canvas.width()).arg(canvas.height())));
        QTRY_COMPARE(user.find("Verdicts")->visibleRegion().boundingRect(), user.find("Verdicts")->rect());
        VERIFY_SAYS(user.textOf("Verdicts"), "tensors equal");
    }

    void searchCountsAndGoesOn() {
        Driver user;
        user.open(user.writeNetwork());
        user.type("Search", "Conv", false);
        QCOMPARE(user.textOf("Match count"), "2 found");
        QVERIFY(user.column("Search results", 0).back().contains("Open Example"));
        QVERIFY(user.cursor().highlight().kind == Highlight::Kind::Match);
        user.press(Qt::Key_Return);
        user.press(Qt::Key_F3);
        QCOMPARE(user.textOf("Match count"), "2 of 2");
        user.press(Qt::CTRL | Qt::Key_C);
        QCOMPARE(QApplication::clipboard()->text(), "second");
        user.open(user.write("m.graph.json", declaringModel));
        QCOMPARE(user.textOf("Search"), "");
    }

    void tablesAndSentencesAreCopied() {
        Driver user;
        user.open(user.writeNetwork());
        user.press(Qt::ALT | Qt::Key_1);
        user.clickRow("Steps", 1);
        user.press(Qt::CTRL | Qt::Key_C);
        QCOMPARE(QApplication::clipboard()->text(), "2\tact gives batch×4×7×5");
        user.find("This step")->setFocus();
        user.press(Qt::CTRL | Qt::Key_C);
        VERIFY_SAYS(QApplication::clipboard()->text(), "act gives batch×4×7×5");
    }

    void aRunPutsRealSizesAndNanOnTheCanvas() {
        Driver user;
        user.open(
            user.write("nan.graph.json", R"({"graphstep": 1, "inputs": {"x": {"dtype": "float16", "shape": ["n", 40]}},
            "nodes": [{"name": "root", "op": "Sqrt", "inputs": ["x"]}], "outputs": ["root"]})"));
        const auto picture = [&] {
            user.window().findChild<Canvas*>()->pictureWriter(true)(pathOf(user.path("p.svg")), {});
            QFile file(user.path("p.svg"));
            return file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
        };
        QVERIFY(picture().contains(">n×40<") && picture().contains(">float16<") && !picture().contains("NaN"));
        user.session().runOn({.typed = {{"x", "-1"}}});
        user.settle();
        QVERIFY(picture().contains(">1×40<") && picture().contains(">NaN<"));
        user.press(Qt::ALT | Qt::Key_3);
        VERIFY_SAYS(user.column("Cost", 5).front(), "s");
    }

    void aNodeIsBypassedOrDeleted() {
        Driver user;
        user.open(user.writeNetwork());
        user.clickOnCanvas({.node = user.graph().findNode("act")});
        user.press(Qt::CTRL | Qt::Key_Delete);
        QCOMPARE(user.graph().node(user.graph().findNode("sum")).inputs[1], user.graph().findValue("first"));
        user.press(Qt::CTRL | Qt::Key_Z);
        user.clickOnCanvas({.node = user.graph().findNode("second")});
        user.press(Qt::Key_Delete);
        QCOMPARE(user.graph().nodes().size(), 2U);
        QCOMPARE(user.graph().outputs, std::vector{user.graph().findValue("act")});
        QVERIFY(!user.graph().findValue("second.w"));
        user.press(Qt::CTRL | Qt::Key_R);
        VERIFY_SAYS(user.textOf("Verdicts"), "It ran");
    }

    void aPictureGetsLabelsAndIsRemembered() {
        Driver user;
        user.window().keepArrangement();
        const QString model = user.write("m.graph.json", declaringModel);
        user.open(model);
        QImage picture(8, 8, QImage::Format_RGB32);
        picture.fill(qRgb(128, 255, 64));
        QVERIFY(picture.save(user.path("flat.png")));
        user.choose("Run › Set Inputs…");
        user.pick("Source of picture", "Image");
        user.pick("Preprocessing of picture", "−1 to 1");
        user.type("File of picture", user.path("flat.png"));
        user.open(user.writeNetwork());
        user.open(model);
        user.press(Qt::CTRL | Qt::Key_R);
        VERIFY_SAYS(user.textOf("Statistics"), "[0, 1] 1 dog, big [0, 2] 0.498039 fish");
        user.press(Qt::CTRL | Qt::Key_T);
        QCOMPARE(user.find("Large values")->width(), user.window().width());
        user.press(Qt::Key_Escape);
        QVERIFY(!user.find("Large values"));
    }
};

GRAPHSTEP_TEST(ViewingTest)
#include "viewing_test.moc"
