#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "core/runtime/typed_values.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/common/format.h"

#include <QApplication>
#include <QImage>

using namespace graphstep;
using test::Driver;

namespace {

constexpr char doublingText[] = R"({"graphstep": 1,
  "inputs": {"x": {"dtype": "float32", "shape": ["n"]}, "flag": {"dtype": "bool", "shape": []}},
  "weights": {"turns": {"dtype": "int64", "shape": [], "data": [4]}, "go": {"dtype": "bool", "shape": [], "data": [true]}},
  "nodes": [
    {"name": "square", "op": "Mul", "inputs": ["x", "x"]},
    {"name": "loop", "op": "Loop", "inputs": ["turns", "go", "square"], "outputs": ["grown"], "attrs": {"body": {"graph": {
      "inputs": {"turn": {"dtype": "int64", "shape": []}, "on": {"dtype": "bool", "shape": []}, "state": {"dtype": "float32"}},
      "captures": ["x"],
      "nodes": [{"name": "more", "op": "Add", "inputs": ["state", "x"]}, {"name": "still", "op": "Identity", "inputs": ["on"]}],
      "outputs": ["still", "more"]}}}},
    {"name": "choice", "op": "If", "inputs": ["flag"], "outputs": ["y"], "attrs": {
      "then_branch": {"graph": {"captures": ["grown"], "nodes": [{"name": "up", "op": "Abs", "inputs": ["grown"]}], "outputs": ["up"]}},
      "else_branch": {"graph": {"captures": ["grown"], "nodes": [{"name": "down", "op": "Neg", "inputs": ["grown"]}], "outputs": ["down"]}}}}
  ],
  "outputs": ["y"]})";

Reals numbersOfRun(const Document& document, const char* tensor) {
    if (!document.run()) throw std::runtime_error("there is no run");
    Executor& executor = *document.run()->executor;
    return executor.tensor(executor.graph()->findValue(tensor)).reals();
}

void openNanHunt(Driver& user) {
    user.clickLink("Examples and recent files", "Hunt a NaN");
}

void runDoublingOn(Driver& user, const QString& values) {
    user.open(user.write("doubling.graph.json", doublingText));
    user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_I);
    user.pick("Source of x", "Typed values");
    user.type("Values of x", values, false);
    user.pick("Source of flag", "Typed values");
    user.type("Values of flag", "false");
}

Reals numbersInside(Driver& user, const char* tensor) {
    const auto& run = user.document().runAt(user.cursor());
    if (!run) throw std::runtime_error("the subgraph did not run: " + user.textOf("This step").toStdString());
    return run->executor->tensor(run->executor->graph()->findValue(tensor)).reals();
}

}  // namespace

class DebuggingTest : public QObject {
    Q_OBJECT
private slots:
    void theNanHuntLeadsToTheOverflow() {
        Driver user;
        openNanHunt(user);
        user.press(Qt::Key_F5);
        VERIFY_SAYS(user.textOf("This step"), "attention made a NaN");
        VERIFY_SAYS(user.textOf("Debugger"), "Stops here: it makes a NaN");
        VERIFY_SAYS(user.textOf("Debugger"), "element exp total result [0, 0]");
        VERIFY_SAYS(user.textOf("Debugger"), "infinity that began in exp");
        user.press(Qt::Key_F10);
        VERIFY_SAYS(user.textOf("Debugger"), "The NaN is inherited. It was made in attention");

        user.clickLink("Debugger", "Break");
        user.click("Makes an infinity that is not a mask");
        user.click("OK");
        user.press(Qt::CTRL | Qt::Key_Home);
        user.press(Qt::Key_F5);
        QCOMPARE(user.textOf("Position"), "Step 5 of 9");
        VERIFY_SAYS(user.textOf("Debugger"), "computed here: an overflow");
        user.press(Qt::SHIFT | Qt::Key_F10);
        VERIFY_SAYS(user.textOf("Debugger"), "a mask, not an overflow: it comes from never");
    }

    void anOverrideCuresTheNan() {
        Driver user;
        openNanHunt(user);
        user.clickOnCanvas({.node = user.graph().findNode("sharpened")});
        user.press(Qt::Key_F4);
        user.type("Override", "1, 2, 3");
        QVERIFY(QApplication::activeModalWidget());
        user.type("Override", "0");
        VERIFY_SAYS(user.textOf("Debugger"), "sharpened is overridden");
        QVERIFY(!user.document().run()->record.firstNan);
        QCOMPARE(numbersOfRun(user.document(), "total"), Reals({1, 2, 3, 4}));
        user.press(Qt::Key_F5);
        QCOMPARE(user.textOf("Position"), "Step 9 of 9");

        const NamedTensor wrong{"t", Tensor::list<float>({1, 2})};
        writeTensors(pathOf(user.path("t.npy")), {&wrong, 1});
        user.press(Qt::SHIFT | Qt::Key_F4);
        user.answerFileDialog(user.path("t.npy"));
        VERIFY_SAYS(user.textOf("Notice"), "Could not override");

        user.choose("Run › Memory for Activations…");
        user.type("Memory for activations", "0");
        QCOMPARE(user.session().setup().memory.value_or(-1), std::int64_t{0});
        QCOMPARE(numbersOfRun(user.document(), "total"), Reals({1, 2, 3, 4}));
        user.choose("Run › Clear Overrides");
        QVERIFY(bool(user.document().run()->record.firstNan));
    }

    void operatorsAndMagnitudesStopTheRun() {
        Driver user;
        runDoublingOn(user, "1, 255");
        user.press(Qt::SHIFT | Qt::Key_F9);
        user.click("Goes beyond float16's range");
        user.click("OK");
        user.press(Qt::Key_F5);
        QCOMPARE(user.textOf("Position"), "Step 2 of 3");
        VERIFY_SAYS(user.textOf("Debugger"), "66045, and float16 ends at 65504");

        user.press(Qt::SHIFT | Qt::Key_F9);
        user.click("Goes beyond float16's range");
        user.type("Magnitude", "1000");
        user.press(Qt::CTRL | Qt::Key_Home);
        user.press(Qt::Key_F5);
        VERIFY_SAYS(user.textOf("Debugger"), "65025, above 1000");

        user.press(Qt::SHIFT | Qt::Key_F9);
        user.clickRow("Operators", 1);
        QTest::keyClick(user.find("Operators"), Qt::Key_Space);
        user.type("Magnitude", "");
        user.press(Qt::CTRL | Qt::Key_Home);
        user.press(Qt::Key_F5);
        QCOMPARE(user.textOf("Position"), "Step 2 of 3");
        VERIFY_SAYS(user.textOf("Debugger"), "a breakpoint on every Loop");
    }

    void anIterationAndABranchCanBeEntered() {
        Driver user;
        runDoublingOn(user, "2, 3");
        user.clickOnCanvas({.node = user.graph().findNode("loop")});
        user.press(Qt::Key_F11);
        user.type("Iteration", "4");
        VERIFY_SAYS(user.textOf("This step"), "the last iteration of loop on these inputs is number 3");
        user.press(Qt::CTRL | Qt::Key_F11);
        user.type("Iteration", "2");
        QCOMPARE(MainWindow::openWindows().size(), 1);
        QCOMPARE(numbersInside(user, "turn"), Reals({2}));
        QCOMPARE(numbersInside(user, "state"), Reals({8, 15}));
        user.press(Qt::Key_F10);
        VERIFY_SAYS(user.textOf("This step"), "It gave more: float32 2, from 10 to 18");
        user.press(Qt::Key_F4);
        user.type("Override", "7");
        QCOMPARE(numbersInside(user, "more"), Reals({7, 7}));
        user.press(Qt::SHIFT | Qt::Key_F11);
        VERIFY_SAYS(user.textOf("Inspector"), "Loop loop");

        user.clickOnCanvas({.node = user.graph().findNode("choice")});
        user.choose("Passes › Step Into");
        QCOMPARE(numbersInside(user, "down"), Reals({-12, -21}));
        VERIFY_SAYS(user.textOf("Inspector"), "choice/else_branch");
    }

    void anOverflowBesideAMaskIsFoundInAFunction() {
        Driver user;
        user.open(user.write("call.graph.json", R"({"graphstep": 1, "inputs": {},
            "weights": {"big": {"dtype": "float32", "data": [1, 3e38]}, "mask": {"dtype": "float32", "data": ["-inf", 3e38]}},
            "functions": {"hide": {"inputs": {"a": {}, "b": {}}, "outputs": ["inner"],
                                   "nodes": [{"name": "inner", "op": "Add", "inputs": ["a", "b"]}]}},
            "nodes": [{"name": "sum", "op": "Add", "inputs": ["big", "mask"]},
                      {"name": "call", "op": "hide", "domain": "local", "function": "hide", "inputs": ["big", "mask"]}],
            "outputs": ["sum", "call"]})"));
        user.press(Qt::CTRL | Qt::Key_R);
        VERIFY_SAYS(user.textOf("Debugger"), "The infinity arises inside this node's subgraph");
        user.press(Qt::SHIFT | Qt::Key_F10);
        VERIFY_SAYS(user.textOf("Debugger"), "element big mask result [1] 3e+38 3e+38 Inf");
        user.press(Qt::Key_F10);
        user.press(Qt::Key_F11);
        VERIFY_SAYS(user.textOf("Inspector"), "call/body");
        QCOMPARE(numbersInside(user, "inner"), numbersIn("-inf, inf"));
    }

    void anImageIsLaidOutAsTheInputIs_data() {
        QTest::addColumn<QString>("shape");
        QTest::addColumn<QString>("expected");
        QTest::newRow("channels first") << "[1, 3, 1, 2]" << "1 1 0.5 0.5 1.5 1.5";
        QTest::newRow("channels last") << "[1, 2, 1, 3]" << "1 0.5 1.5 1 0.5 1.5";
    }

    void anImageIsLaidOutAsTheInputIs() {
        QFETCH(QString, shape);
        QFETCH(QString, expected);
        Driver user;
        user.open(user.write("image.graph.json", R"({"graphstep": 1, "inputs": {"x": {"dtype": "float32", "shape": )" +
                                                     shape.toUtf8() + R"(}},
            "nodes": [{"name": "y", "op": "Neg", "inputs": ["x"]}], "outputs": ["y"]})"));
        QImage picture(8, 8, QImage::Format_RGB32);
        picture.fill(qRgb(24, 12, 10));
        QVERIFY(picture.save(user.path("flat.png")));
        user.choose("Run › Set Inputs…");
        user.pick("Source of x", "Image");
        user.type("File of x", user.path("flat.png"), false);
        user.pick("Preprocessing of x", "Custom");
        user.pick("Channels of x", "BGR");
        user.type("Scale of x", "1/2", false);
        user.type("Deviation of x", "4", false);
        user.type("Mean of x", "1, 4");
        VERIFY_SAYS(user.textOf("Refusal"), "one for each of 3 channels");
        user.type("Mean of x", "1, 4, 6");
        QCOMPARE(numbersOfRun(user.document(), "x"), numbersIn(expected.toStdString()));
    }

    void aShapeThatDiffersIsReportedWhereItBegins() {
        Driver user;
        runDoublingOn(user, "2, 3");
        QVERIFY(!user.textOf("Problems").contains("was inferred"));
        RunSetup setup = user.session().setup();
        setup.overrides.emplace_back(ValueAddress{{}, user.graph().findValue("square")}, Tensor::list<float>({1}));
        user.session().runWith(setup);
        user.settle();
        VERIFY_SAYS(user.textOf("Problems"), "square is 1 in this run, but was inferred as n");
        QCOMPARE(user.textOf("Problems").count("was inferred"), 1);
    }

    void sizesOfMemoryAreRead() {
        QCOMPARE(byteCountIn("1.5 KiB"), std::int64_t{1536});
        QCOMPARE(byteCountIn("2g"), std::int64_t{2} << 30);
        QCOMPARE(byteCountIn("77"), std::int64_t{77});
        for (const char* text : {"", "M", "-1M", "3 parsecs", "1e30", "nan"})
            QVERIFY_THROWS_EXCEPTION(Error, byteCountIn(text));
    }
};

GRAPHSTEP_TEST(DebuggingTest)
#include "debugging_test.moc"
