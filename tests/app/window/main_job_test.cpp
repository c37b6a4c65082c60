#include "app/session/remembered_state.h"
#include "app/window/appearance.h"
#include "core/formats/tensors/tensor_files.h"
#include "passes/layout/transforms.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/common/format.h"
#include "views/common/theme.h"

#include <QAbstractItemModelTester>
#include <QAbstractItemView>
#include <QComboBox>
#include <QDropEvent>
#include <QLineEdit>
#include <QMimeData>

using namespace graphstep;
using test::Driver;

class MainJobTest : public QObject {
    Q_OBJECT
private slots:
    void opensStepsRunsExportsAndReopens() {
        Driver user;
        QVERIFY(user.find("Open a model…"));
        user.open(user.writeNetwork());
        QCOMPARE(user.shapeOf("sum"), "batch×4×7×5");
        VERIFY_SAYS(user.textOf("Verdicts"), "All 4 shapes are known");

        user.click("First step");
        QCOMPARE(user.shapeOf("first"), "?");
        user.press(Qt::Key_F10);
        QCOMPARE(user.shapeOf("first"), "batch×4×7×5");
        VERIFY_SAYS(user.textOf("This step"), "first");
        user.press(Qt::SHIFT | Qt::Key_F10);
        QCOMPARE(user.shapeOf("first"), "?");

        user.pick("Layout", "NHWC");
        QCOMPARE(user.cursor().stage(), Stage(layoutPass()));
        const TransformInfo transform = listTransforms(user.document().analysis().after(layoutPass())).front();
        VERIFY_SAYS(user.textOf("This step"), "CorrectLayout inserted 2 transposes");
        user.click("First step");
        QVERIFY(!user.isDrawn(transform.node));
        user.click("Next change");
        QCOMPARE(user.cursor().step(), transform.step);
        QVERIFY(user.isDrawn(transform.node));
        VERIFY_SAYS(user.textOf("This step"), "arrives previous requested action");
        user.click("Step back");
        QVERIFY(!user.isDrawn(transform.node));
        user.click("Last step");
        QCOMPARE(user.shapeOf("act"), "batch×7×5×4");

        user.click("Run");
        VERIFY_SAYS(user.textOf("Input data"), "fixed seed");
        const ValueId act = user.graph().findValue("act");
        user.clickOnCanvas({.value = act});
        VERIFY_SAYS(user.textOf("Tensor"), "1×7×5×4 NHWC");
        VERIFY_SAYS(user.textOf("Statistics"), "min 0 ");
        QVERIFY(user.find("Channel heat maps") && user.find("Histogram"));
        user.click("Table");
        const Reals elements = user.document().run()->executor->tensor(act).reals();
        for (int row = 0; row < 7; ++row)
            QCOMPARE(user.column("Values", 2)[row], realText(elements[(row * 5 + 2) * 4], 6));

        user.click("Export…");
        VERIFY_SAYS(user.textOf("Export notes"), "plain ONNX");
        user.type("File", user.path("out.onnx"), false);
        VERIFY_SAYS(user.textOf("Command line"), "--to NHWC -o " + user.path("out.onnx"));
        user.click("Export");
        user.click("Open it");
        QCOMPARE(user.document().analysis().model->format, "onnx");
        QCOMPARE(user.shapeOf("act"), "batch×7×5×4");
        QCOMPARE(user.shapeOf("sum"), "batch×4×7×5");
        user.press(Qt::CTRL | Qt::Key_R);
        QVERIFY(user.document().run()->executor->tensor(user.graph().findValue("act")).reals() == elements);
    }

    void aFailureLeavesTheModelOpen() {
        Driver user;
        user.open(user.writeNetwork());
        const auto model = user.document().analysis().model;
        user.open(user.write("broken.onnx", "no model"));
        VERIFY_SAYS(user.textOf("Error"), "broken.onnx");
        QCOMPARE(user.document().analysis().model, model);

        user.type("Shape of image", "1 x 3 x (");
        VERIFY_SAYS(user.textOf("Input error"), "Shape of image");
        user.type("Shape of image", "2x3x20x8");
        QCOMPARE(user.shapeOf("sum"), "2×4×10×4");
        QVERIFY(!user.find("Input error") && !user.find("Error"));

        user.click("Export…");
        user.type("File", user.path("missing/out.onnx"));
        VERIFY_SAYS(user.textOf("Export error"), "missing/out.onnx");
    }

    void onlyTheNewestRequestIsPublished() {
        Driver user;
        user.open(user.writeNetwork());
        int published = 0;
        connect(&user.document(), &Document::analysisChanged, &user.window(), [&] { ++published; });
        const auto setBatch = [&](int size) {
            emit user.session().workspace().requests.changeOptions(
                [&](PassOptions& options) { options.infer.symbols["batch"] = size; });
        };
        for (int size = 1; size <= 9; ++size) setBatch(size);
        user.settle();
        QCOMPARE(published, 1);
        QCOMPARE(user.shapeOf("sum"), "9×4×7×5");
        setBatch(5);
        user.session().cancel();
        user.settle();
        QCOMPARE(published, 1);
        QCOMPARE(user.textOf("Value of batch"), "9");
    }

    void aBreakpointAndANanStopTheRun() {
        Driver user;
        user.open(
            user.write("log.graph.json", R"({"graphstep": 1, "inputs": {"x": {"dtype": "float32", "shape": [2, 2]}},
            "nodes": [{"name": "a", "op": "Neg", "inputs": ["x"]}, {"name": "b", "op": "Identity", "inputs": ["a"]},
                      {"name": "root", "op": "Sqrt", "inputs": ["b"]}, {"name": "c", "op": "Neg", "inputs": ["root"]}],
            "outputs": ["c"]})"));
        const NamedTensor input{"x", Tensor::of<float>({2, 2}, {-4, -9, 1, -16})};
        writeTensors(pathOf(user.path("x.npy")), {&input, 1});
        user.press(Qt::CTRL | Qt::Key_I);
        user.answerFileDialog(user.path("x.npy"));
        VERIFY_SAYS(user.textOf("Input data"), "given inputs");
        VERIFY_SAYS(user.textOf("Verdicts"), "The first NaN is in root");

        user.clickOnCanvas({.node = user.graph().findNode("a")});
        user.press(Qt::Key_F9);
        user.press(Qt::Key_Escape);
        user.press(Qt::Key_F5);
        QCOMPARE(user.textOf("Position"), "Step 1 of 4");
        user.press(Qt::Key_F5);
        VERIFY_SAYS(user.textOf("This step"), "root made a NaN");
        user.clickLink("Statistics", "[1, 0]");
        QCOMPARE(user.column("Values", 0), QStringList({"2", "NaN"}));
    }

    void aNanFromAConvolutionIsLocated() {
        Driver user;
        user.open(user.writeNetwork());
        std::vector<float> pixels(std::size_t{3} * 14 * 10);
        for (const int place : {52, 53, 54, 192, 193, 194}) pixels[place] = INFINITY;
        const NamedTensor input{"image", Tensor::of({1, 3, 14, 10}, pixels)};
        writeTensors(pathOf(user.path("image.npy")), {&input, 1});
        user.press(Qt::CTRL | Qt::Key_I);
        user.answerFileDialog(user.path("image.npy"));
        VERIFY_SAYS(user.textOf("This step"), "Press F5");
        user.press(Qt::Key_F5);
        VERIFY_SAYS(user.textOf("Debugger"), "image [0, 0, 5, 2] Inf");

        QImage picture(4, 4, QImage::Format_RGB32);
        picture.fill(Qt::white);
        QVERIFY(picture.save(user.path("white.png")));
        user.press(Qt::CTRL | Qt::Key_I);
        user.answerFileDialog(user.path("white.png"));
        user.click("Run");
        QCOMPARE(user.document().run()->executor->tensor(user.graph().findValue("image")).reals().front(), 1.0);
    }

    void searchFindsNodesTensorsAndCommands() {
        Driver user;
        user.open(user.writeNetwork());
        user.press(Qt::CTRL | Qt::Key_K);
        QCOMPARE(user.window().focusWidget(), user.find("Search"));
        user.type("Search", "Conv > Relu", false);
        QCOMPARE(user.column("Search results", 0), QStringList("first"));
        user.type("Search", "/(/", false);
        VERIFY_SAYS(user.column("Search results", 0).join(' '), "not a regular expression");
        user.type("Search", "second.w");
        VERIFY_SAYS(user.textOf("Tensor"), "4×4×1×1");
        QVERIFY(!user.document().run());
        user.type("Search", "Layout NHWC");
        QCOMPARE(user.document().analysis().options.layout.to, Layout("NHWC"));
    }

    void aLongHistoryOpensAtItsEnd() {
        constexpr int length = 600;
        QStringList nodes;
        for (int index = 1; index <= length; ++index)
            nodes << QString(R"({"name": "n%1", "op": "Relu", "inputs": ["n%2"]})").arg(index).arg(index - 1);
        Driver user;
        user.open(user.write("chain.graph.json", QString(R"({"graphstep": 1, "outputs": ["n%1"], "nodes": [%2],
            "inputs": {"n0": {"dtype": "float32", "shape": [2]}}})")
                                                     .arg(length)
                                                     .arg(nodes.join(','))
                                                     .toUtf8()));
        user.press(Qt::CTRL | Qt::Key_J);
        const auto* list = qobject_cast<QAbstractItemView*>(user.find("Steps"));
        QVERIFY(list);
        QVERIFY(list->viewport()->rect().contains(list->visualRect(list->model()->index(length - 1, 0))));
        user.clickRow("Steps", 299);
        QCOMPARE(user.shapeOf("n300"), "2");
        QCOMPARE(user.shapeOf("n301"), "?");
    }

    void aModelsTextStaysPlain() {
        Driver user;
        QMimeData dropped;
        dropped.setUrls({QUrl::fromLocalFile(user.write("odd.graph.json", R"({"graphstep": 1,
            "inputs": {"x": {"dtype": "float32", "shape": [2]}},
            "nodes": [{"name": "<b>a</b> &amp; %1", "op": "Relu", "inputs": ["x"]}], "outputs": ["<b>a</b> &amp; %1"]})"))});
        QDragEnterEvent enter(QPoint(600, 300), Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QDropEvent drop({600, 300}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QCoreApplication::sendEvent(&user.window(), &enter);
        QCoreApplication::sendEvent(&user.window(), &drop);
        user.settle();
        user.clickRow("Outline", 0);
        VERIFY_SAYS(user.textOf("Inspector"), "<b>a</b> &amp; %1");
        VERIFY_SAYS(user.textOf("This step"), "<b>a</b> &amp; %1");
    }

    void aFusedNameIsBriefAndAMissingInputIsOwnedUpTo() {
        Driver user;
        user.open(user.write("fused.graph.json", R"({"graphstep": 1,
            "inputs": {"x": {"dtype": "float32"}, "y": {"dtype": "float32", "shape": [2]},
                       "unread": {"dtype": "float32", "shape": [2]}},
            "nodes": [{"name": "net/act;net/norm/FusedBatchNorm;net/conv/BiasAdd", "op": "Relu", "inputs": ["y"]},
                      {"name": "other", "op": "Relu", "inputs": ["x"]}],
            "outputs": ["net/act;net/norm/FusedBatchNorm;net/conv/BiasAdd", "other"]})"));
        user.press(Qt::CTRL | Qt::Key_J);
        QCOMPARE(user.column("Steps", 1).front(), "net/act;… gives 2");
        user.press(Qt::CTRL | Qt::Key_R);
        VERIFY_SAYS(user.textOf("Input data"), "Ran without 1 input.");
    }

    void everyExampleOpensInBothThemes() {
        Driver user;
        for (const Example& example : bundledExamples()) {
            user.choose("File › Open Example › " + example.title);
            QCOMPARE(pathText(user.document().analysis().model->path.filename()), example.file);
            QCOMPARE(user.window().size(), QSize(1280, 720));
            user.choose("View › Lists › Steps");
            for (const char* list : {"Outline", "Steps"})
                const QAbstractItemModelTester tester(qobject_cast<QAbstractItemView*>(user.find(list))->model());
        }
        for (const QWidget* control : user.window().findChildren<QWidget*>())
            if (control->isVisible() &&
                (qobject_cast<const QComboBox*>(control) || qobject_cast<const QLineEdit*>(control) ||
                 control->inherits("QAbstractScrollArea")))
                QVERIFY2(!control->accessibleName().isEmpty() || control->inherits("QScrollArea"),
                         control->metaObject()->className());
        user.choose("View › Appearance › Dark");
        QCOMPARE(user.window().grab().toImage().pixelColor(3, 400), Theme::dark().surface);
        user.choose("View › Appearance › Light");
        QCOMPARE(user.window().grab().toImage().pixelColor(3, 400), Theme::light().surface);
        chooseAppearance(Appearance::System);
    }

    void panelsAndFilesAreRemembered() {
        test::forgetSettings();
        {
            Driver user;
            user.window().keepArrangement();
            user.open(user.writeNetwork());
            QCOMPARE(recentFiles(), QStringList(user.path("net.graph.json")));
            user.choose("View › Panels › Timeline");
            user.press(Qt::CTRL | Qt::Key_Q);
        }
        Driver user;
        user.window().keepArrangement();
        user.open(user.writeNetwork());
        QVERIFY(!user.find("Step back") && user.find("Outline"));
        user.choose("View › Panels › Reset Panels");
        QVERIFY(user.find("Step back"));
        test::forgetSettings();
    }

    void helpListsTheShortcutsAndPicturesAreExported() {
        Driver user;
        user.open(user.writeNetwork());
        user.choose("File › Export Picture of the Graph…");
        user.answerFileDialog(user.path("net.png"));
        QVERIFY(QImage(user.path("net.png")).height() > 200);
        user.press(Qt::SHIFT | Qt::Key_F1);
        VERIFY_SAYS(user.textOf("Shortcuts"), "Step Back Shift+F10");
    }
};

GRAPHSTEP_TEST(MainJobTest)
#include "main_job_test.moc"
