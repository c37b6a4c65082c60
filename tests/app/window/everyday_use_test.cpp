#include "app/session/remembered_state.h"
#include "app/window/appearance.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/canvas/canvas.h"
#include "views/canvas/look.h"
#include "views/common/format.h"
#include "views/common/theme.h"

#include <QApplication>
#include <QMenuBar>
#include <QSettings>

using namespace graphstep;
using test::Driver;

namespace {

QByteArray chainText(const QByteArray& firstShape, const QByteArray& lastName,
                     const QByteArray& lastOperator = "Relu") {
    return R"({"graphstep": 1,
      "inputs": {"x": {"dtype": "float32", "shape": )" +
           firstShape + R"(}, "y": {"dtype": "float32", "shape": ["n", 1]}},
      "nodes": [{"name": "sum", "op": "Add", "inputs": ["x", "y"]},
                {"name": ")" +
           lastName + R"(", "op": ")" + lastOperator + R"(", "inputs": ["sum"]}],
      "outputs": [")" +
           lastName + R"("]})";
}

Canvas& canvasOf(Driver& user) {
    return *user.window().findChild<Canvas*>();
}

}  // namespace

class EverydayUseTest : public QObject {
    Q_OBJECT
private slots:
    void init() { test::forgetSettings(); }

    void severalModelsAreOpenAtOnce() {
        Driver user;
        user.open(user.writeNetwork());
        user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_O);
        user.answerFileDialog(user.write("chain.graph.json", chainText("[1, 3]", "last")));
        QCOMPARE(MainWindow::openWindows().size(), 2);
        const QPointer<MainWindow> second = MainWindow::openWindows().back();
        QTRY_VERIFY(second->windowTitle().startsWith("chain.graph.json") && second->isSettled());
        QCOMPARE(user.shapeOf("sum"), "batch×4×7×5");

        user.settle();
        QTest::keyClick(&user.window(), Qt::Key_Tab, Qt::ControlModifier);
        QTRY_VERIFY(second->isActiveWindow());
        QMenu* menu = QMenu::menuInAction(second->menuBar()->actions().at(5));
        emit menu->aboutToShow();
        QAction* first = menu->actions().at(3);
        QCOMPARE(first->text(), "net.graph.json");
        first->trigger();
        QTRY_VERIFY(user.window().isActiveWindow());

        user.press(Qt::CTRL | Qt::Key_N);
        QCOMPARE(MainWindow::openWindows().size(), 3);
        user.press(Qt::CTRL | Qt::Key_W);
        QVERIFY(!user.window().isVisible() && second->isVisible());
        second->activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(second.data()));
        QTest::keyClick(second.data(), Qt::Key_Q, Qt::ControlModifier);
        QVERIFY(MainWindow::openWindows().isEmpty());
        QTRY_VERIFY(!second);
    }

    void aModelReopensAsItWasLeft() {
        Driver user;
        user.window().keepArrangement();
        const QString chain = user.write("chain.graph.json", chainText("[1, 3]", "last"));
        const auto reopen = [&](const QByteArray& text, WindowOptions flags = {}) {
            user.open(user.writeNetwork());
            QVERIFY(user.cursor().breakpoints().empty());
            flags.model = pathOf(user.write("chain.graph.json", text));
            user.session().open(flags);
            user.settle();
        };
        user.open(chain);
        user.type("Shape of x", "1, 7");
        user.type("Value of n", "4");
        for (const char* name : {"sum", "last"}) {
            user.clickOnCanvas({.node = user.graph().findNode(name)});
            user.press(Qt::Key_F9);
        }
        user.press(Qt::CTRL | Qt::Key_4);
        user.press(Qt::CTRL | Qt::Key_Plus);
        user.press(Qt::CTRL | Qt::Key_Down);
        const QPointF centre = canvasOf(user).camera().centre();
        const double zoom = canvasOf(user).camera().zoom();

        reopen(chainText("[1, 3]", "last"));
        QCOMPARE(user.shapeOf("last"), "4×7");
        QCOMPARE(user.cursor().stage(), Stage(layoutPass()));
        QCOMPARE(user.cursor().breakpoints().size(), 2U);
        QCOMPARE(canvasOf(user).camera().zoom(), zoom);
        QVERIFY(QLineF(canvasOf(user).camera().centre(), centre).length() < 30);
        VERIFY_SAYS(user.textOf("Notice"), "as you left them");

        reopen(chainText("[1, 5]", "renamed"));
        QCOMPARE(user.shapeOf("renamed"), "4×5");
        QVERIFY(user.cursor().breakpoints() == (std::set{NodeAddress{{}, user.graph().findNode("sum")}}));

        reopen(chainText("[1, 5]", "last"), {.infer = {.symbols = {{"n", 9}}}, .pass = shapePass()});
        QCOMPARE(user.shapeOf("last"), "9×5");
        QCOMPARE(user.cursor().stage(), Stage(shapePass()));

        reopen(chainText("[1, 5]", "last").replace("\"n\"", "\"m\""));
        QCOMPARE(user.shapeOf("last"), "m×5");
        user.type("Value of m", "2");
        user.press(Qt::CTRL | Qt::Key_W);
        QCOMPARE(recall(pathOf(chain)).symbols.at("m"), 2);

        Driver screenshot;
        screenshot.open(chain);
        QCOMPARE(screenshot.shapeOf("last"), "m×5");
        screenshot.press(Qt::CTRL | Qt::Key_W);
        QCOMPARE(recall(pathOf(chain)).symbols.size(), 1U);
    }

    void layoutsAndGroupsAreRememberedToo() {
        Driver user;
        user.window().keepArrangement();
        const QString network = user.writeNetwork();
        QFile file(network);
        QVERIFY(file.open(QFile::ReadOnly));
        QByteArray text = file.readAll();
        for (const QByteArray name : {"act", "second", "sum"}) text.replace('"' + name + '"', "\"block/" + name + '"');
        const auto reopen = [&](const QByteArray& contents) {
            user.open(user.write("chain.graph.json", chainText("[1, 3]", "last")));
            user.open(user.write("net.graph.json", contents));
            return user.document().analysis().options.layout;
        };
        reopen(text);
        user.pick("Layout", "NHWC");
        user.pick("Layout of image", "NHWC");
        user.clickOnCanvas({.node = user.graph().findNode("first")});
        user.choose("Passes › Pin This Node to a Layout…");
        user.type("Pin", "NCHW");
        user.press(Qt::Key_Escape);
        user.clickOnCanvas({.node = user.graph().findNode("block/act")});
        user.press(Qt::Key_Backspace);
        const QStringList folds = canvasOf(user).foldState();
        QVERIFY(!folds.isEmpty());

        LayoutOptions layout = reopen(text);
        QVERIFY(layout.to == Layout("NHWC") && layout.inputs.at("image") == Layout("NHWC"));
        QCOMPARE(layout.pins.at("first"), Layout("NCHW"));
        QCOMPARE(canvasOf(user).foldState(), folds);
        layout = reopen(QByteArray(text).replace("\"first\"", "\"stem\""));
        QVERIFY(layout.to == Layout("NHWC") && layout.pins.empty());
        user.click("Use the file's");
        QVERIFY(!user.document().analysis().options.layout.to.defined());
    }

    void aRecordWithoutLayoutsStillLoads() {
        Driver user;
        user.window().keepArrangement();
        const QVariantMap record{{"path", user.writeNetwork()},
                                 {"symbols", QVariantMap{{"batch", 3}}},
                                 {"stage", 2},
                                 {"breakpoints", QStringList("node:act")}};
        QSettings().setValue("models/version", 1);
        QSettings().setValue("models/list", QVariantList{record});
        user.open(user.path("net.graph.json"));
        QCOMPARE(user.shapeOf("sum"), "3×4×7×5");
        QCOMPARE(user.cursor().stage(), Stage(layoutPass()));
        QCOMPARE(user.cursor().breakpoints().size(), 1U);
    }

    void theListsAreTallOnlyWhileTheyNeedIt() {
        Driver user;
        user.open(user.writeNetwork());
        user.press(Qt::CTRL | Qt::Key_J);
        const auto listHeight = [&] { return user.find("Lists")->height(); };
        const int usual = listHeight();
        user.choose("Passes › Planner › classic");
        QVERIFY(listHeight() > usual);
        user.choose("Passes › Planner › fewest bytes");
        QCOMPARE(listHeight(), usual);
        user.press(Qt::CTRL | Qt::Key_D);
        user.answerFileDialog(user.path("net.graph.json"));
        QVERIFY(listHeight() > usual);
        user.clickLink("Comparison", "Close");
        QCOMPARE(listHeight(), usual);
    }

    void theKeysReachEveryPanel() {
        Driver user;
        user.open(user.writeNetwork());
        const auto focus = [&] { return user.window().focusWidget()->accessibleName(); };
        user.press(Qt::Key_Tab);
        QCOMPARE(focus(), "Shape of image");
        user.press(Qt::ALT | Qt::Key_1);
        QCOMPARE(focus(), "Steps");
        user.press(Qt::ALT | Qt::Key_7);
        for (int field = 0; field < 2; ++field) user.press(Qt::Key_Tab);
        QCOMPARE(focus(), "Value of batch");
        user.press(Qt::Key_Escape);
        QCOMPARE(user.window().focusWidget(), &canvasOf(user));
        user.press(Qt::ALT | Qt::Key_9);
        user.press(Qt::Key_Return);
        QCOMPARE(user.cursor().selection().value, user.graph().findValue("sum"));
        user.press(Qt::CTRL | Qt::Key_K);
        user.press(Qt::Key_Escape);
        QCOMPARE(user.window().focusWidget(), &canvasOf(user));
    }

    void onlySoManyModelsOfThisVersionAreRemembered() {
        for (int model = 0; model <= 50; ++model) remember(std::to_string(model), {.symbols = {{"n", model}}});
        QVERIFY(recall("0").symbols.empty());
        QCOMPARE(recall("1").symbols.at("n"), 1);
        QSettings().setValue("models/version", 2);
        QVERIFY(recall("1").symbols.empty());
    }

    void backAndForwardRetraceSelections() {
        Driver user;
        user.open(user.writeNetwork());
        QVERIFY(!user.offers("View › Back"));
        const auto node = [&](const char* name) { return Selection{.node = user.graph().findNode(name)}; };
        const auto sideClick = [&](Qt::MouseButton button) { QTest::mouseClick(user.window().windowHandle(), button); };
        for (const char* name : {"first", "act"}) user.clickOnCanvas(node(name));
        const QPointF centre = canvasOf(user).camera().centre();
        user.clickOnCanvas(node("second"));
        user.press(Qt::Key_PageDown);
        user.press(Qt::ALT | Qt::Key_Left);
        QVERIFY(user.cursor().selection() == node("act"));
        QVERIFY(QLineF(canvasOf(user).camera().centre(), centre).length() < 1);
        sideClick(Qt::BackButton);
        QVERIFY(user.cursor().selection() == node("first"));
        sideClick(Qt::ForwardButton);
        user.press(Qt::ALT | Qt::Key_Right);
        QVERIFY(user.cursor().selection() == node("second"));
        QVERIFY(!user.offers("View › Forward"));

        user.choose("View › Back");
        user.clickOnCanvas(node("first"));
        QVERIFY(!user.offers("View › Forward"));
        user.open(user.write("chain.graph.json", chainText("[1, 3]", "last")));
        QVERIFY(!user.offers("View › Back"));
    }

    void nothingIsUnreachedAtTheLastStep() {
        Driver user;
        QByteArray text = chainText("[1, 3]", "last", "Mystery");
        text.replace(R"("inputs": ["sum"]})",
                     R"("inputs": ["sum"]}, {"name": "end", "op": "Relu", "inputs": ["last"]})");
        user.open(user.write("chain.graph.json", text.replace(R"("outputs": ["last"])", R"("outputs": ["end"])")));
        const auto unreached = [&] {
            canvas::Look look;
            look.at = user.document().revisionAt(user.cursor());
            look.fadesUnreached = true;
            const canvas::Scene& scene = *canvasOf(user).scene();
            int count = 0;
            for (int box = 0; box < std::ssize(scene.boxes); ++box) count += look.isReached(scene, box) ? 0 : 1;
            return count;
        };
        QVERIFY(user.document().reached(user.cursor(), user.graph().findNode("end")));
        QCOMPARE(unreached(), 0);
        user.press(Qt::CTRL | Qt::Key_Home);
        QVERIFY(unreached() > 0);
    }

    void aChangeOfTheSystemThemeIsFollowed() {
        Driver user;
        const Theme* system = &Theme::current();
        QEvent change(QEvent::ThemeChange);
        user.choose("View › Appearance › Dark");
        QApplication::sendEvent(user.window().windowHandle(), &change);
        QCOMPARE(&Theme::current(), &Theme::dark());
        // As if the system had been dark until now.
        QSettings().remove("appearance");
        QApplication::sendEvent(user.window().windowHandle(), &change);
        QCOMPARE(&Theme::current(), system);
    }
};

GRAPHSTEP_TEST(EverydayUseTest)
#include "everyday_use_test.moc"
