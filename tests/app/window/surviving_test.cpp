
#include "app/session/recovery.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/common/format.h"

#include "core/base/mapping.h"
#include <QApplication>
#include <QMessageBox>

using namespace graphstep;
using test::Driver;

namespace {

QString questionText() {
    const auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    return question ? question->text() : QString();
}

QByteArray bytesOfFile(const QString& path) {
    QFile file(path);
    return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
}

/// Destroying one without closing it leaves behind just what a crash would.
std::unique_ptr<Driver> userWhoOpens(const QString& model) {
    auto user = std::make_unique<Driver>();
    user->window().keepArrangement();
    user->open(model.isEmpty() ? user->writeNetwork() : model);
    return user;
}

void renameNode(Driver& user, const char* node, const QString& name) {
    user.clickOnCanvas({.node = user.graph().findNode(node)});
    user.press(Qt::Key_F2);
    user.type("Rename", name);
}

void setFirstStrides(Driver& user) {
    user.clickOnCanvas({.node = user.graph().findNode("first")});
    user.choose("Edit › Set an Attribute…");
    user.type("Attribute", "strides = 1, 2");
}

/// Leaves that job under way.
void startJob(Driver& user, const QString& job) {
    if (job == "Opening") user.press(Qt::CTRL | Qt::Key_O);
    if (job == "Verifying") user.pick("Layout of image", "NHWC");
    if (job == "Exporting") user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_E);
    if (job == "comparing") user.press(Qt::CTRL | Qt::Key_D);
    user.hurry([&] {
        if (job == "Opening" || job == "comparing") user.answerFileDialog(user.path("net.graph.json"));
        if (job == "Analyzing") user.type("Value of batch", "5");
        if (job == "Running") user.press(Qt::CTRL | Qt::Key_R);
        if (job == "Verifying") user.press(Qt::CTRL | Qt::Key_4);
        if (job == "Exporting") user.answerFileDialog(user.path("net.svg"));
        if (job == "placing") user.press(Qt::CTRL | Qt::Key_B);
    });
}

}  // namespace

class SurvivingTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { surviveTruncatedFiles(); }

    void init() { test::forgetSettings(); }

    void editsSurviveACrash() {
        Driver files;
        const QString model = files.writeNetwork();
        const QString front = files.write("front.graph.json", R"({"graphstep": 1, "outputs": ["negated"],
            "inputs": {"raw": {"dtype": "float32", "shape": ["n", 3, 14, 10]}},
            "nodes": [{"name": "negated", "op": "Neg", "inputs": ["raw"]}]})");
        auto user = userWhoOpens(model);
        setFirstStrides(*user);
        renameNode(*user, "act", "rectified");
        user->choose("Edit › Make It an Output");
        user->clickOnCanvas({.value = user->graph().findValue("image")});
        user->choose("Edit › Feed It from Another Model…");
        user->answerFileDialog(front);
        user->type("Value of n", "2");
        renameNode(*user, "first", "undone");
        user->press(Qt::CTRL | Qt::Key_Z);
        userWhoOpens(model);
        QVERIFY2(!RecoveryFile::findAbandoned(pathOf(model)), "a live window's edits are on offer");

        user = nullptr;
        user = userWhoOpens(model);
        VERIFY_SAYS(questionText(), "rename act");
        user->click("Later");
        user->press(Qt::CTRL | Qt::Key_W);

        user = userWhoOpens(model);
        user->click("Restore them");
        QCOMPARE(user->shapeOf("sum"), "2×4×14×5");
        QVERIFY(user->graph().findNode("rectified") && user->graph().findNode("first"));
        QCOMPARE(user->graph().outputs.size(), 2U);
        QVERIFY(user->window().isWindowModified());
        for (int edit = 0; edit < 3; ++edit) user->press(Qt::CTRL | Qt::Key_Z);
        QCOMPARE(user->shapeOf("act"), "batch×4×14×5");

        user = nullptr;
        user = userWhoOpens(model);
        QVERIFY2(questionText().endsWith("set strides of first"), qPrintable(questionText()));
        user->click("Discard them");
        user = nullptr;
        QVERIFY(!RecoveryFile::findAbandoned(pathOf(model)));
    }

    void nothingIsKeptOnceTheEditsAreDealtWith_data() {
        QTest::addColumn<QString>("how");
        for (const char* how : {"export", "undo", "close", "open another"}) QTest::newRow(how) << how;
    }
    void nothingIsKeptOnceTheEditsAreDealtWith() {
        QFETCH(QString, how);
        auto user = userWhoOpens({});
        const std::filesystem::path model = user->session().origin().model;
        setFirstStrides(*user);
        if (how == "export") {
            user->press(Qt::CTRL | Qt::Key_E);
            user->click("Export");
        } else if (how == "undo") {
            user->press(Qt::CTRL | Qt::Key_Z);
        } else {
            how == "close" ? user->press(Qt::CTRL | Qt::Key_W)
                           : user->choose("File › Open Example › " + bundledExamples().front().title);
            VERIFY_SAYS(questionText(), "set strides of first");
            user->click("Discard them");
            QCOMPARE(user->window().isVisible(), how != "close");
        }
        user = nullptr;
        QVERIFY(!RecoveryFile::findAbandoned(model));
    }

    void aJobCanBeCancelled_data() {
        QTest::addColumn<QString>("job");
        for (const char* job : {"Opening", "Analyzing", "Running", "Verifying", "Exporting"}) QTest::newRow(job) << job;
    }
    void aJobCanBeCancelled() {
        QFETCH(QString, job);
        Driver user;
        user.open(user.writeNetwork());
        startJob(user, job);
        const Analysis before = user.document().analysis();
        QCOMPARE(user.session().activity().text, job);
        user.choose("Run › Cancel the Job");
        QVERIFY(user.document().analysis().histories.front() == before.histories.front() && !user.document().run());
        QCOMPARE(user.textOf("Value of batch"), "");
        QCOMPARE(user.textOf("Notice"), "");
        QCOMPARE(user.textOf("Verdicts").contains("cancelled"), job == "Verifying");
        user.press(Qt::CTRL | Qt::Key_R);
        QVERIFY(user.document().run());
    }

    void theWindowClosesDuringAJob_data() {
        aJobCanBeCancelled_data();
        for (const char* job : {"placing", "comparing"}) QTest::newRow(job) << job;
    }
    void theWindowClosesDuringAJob() {
        QFETCH(QString, job);
        auto user = userWhoOpens({});
        const std::weak_ptr<const Model> model = user->document().analysis().model;
        startJob(*user, job);
        user->hurry([&] { user->choose("File › Close Window"); });
        QVERIFY(!user->window().isVisible());
        user = nullptr;
        QTRY_VERIFY2(model.expired(), "a job still holds the model");
    }

    void aCancelledExportLeavesTheEditsUnsaved() {
        auto user = userWhoOpens({});
        setFirstStrides(*user);
        user->press(Qt::CTRL | Qt::Key_E);
        const QString path = user->write("out.onnx", "what was there");
        user->hurry([&] {
            user->type("File", path);
            user->click("Cancel");
        });
        user->settle();
        QVERIFY(user->window().isWindowModified());
        // The job may have ended just before it was told to stop, but the file is never half written.
        QVERIFY(bytesOfFile(path) == "what was there" || loadModel(pathOf(path)).graph->nodes().size() == 4);
        user->press(Qt::CTRL | Qt::Key_Z);
    }

    void anExportMayReplaceTheOpenFile() {
        auto user = userWhoOpens({});
        renameNode(*user, "act", "rectified");
        user->pick("Layout of image", "NHWC");
        user->press(Qt::CTRL | Qt::Key_4);
        user->press(Qt::CTRL | Qt::Key_E);
        user->type("File", user->path("net.graph.json"), false);
        VERIFY_SAYS(user->textOf("Export notes"), "replaces the open file");
        user->click("Replace");
        VERIFY_SAYS(user->textOf("Notice"), "read it again");
        QVERIFY(!user->window().isWindowModified() && user->session().draft().edits.empty());
        QVERIFY(user->graph().findNode("rectified"));
        QCOMPARE(user->textOf("Shape of image"), "batch × 14 × 10 × 3");
        user->press(Qt::CTRL | Qt::Key_R);
        QVERIFY(user->document().run()->record.values[user->graph().findValue("sum").index()]);
    }

    void aChangedFileIsReadAgain() {
        auto user = userWhoOpens({});
        const QByteArray text = bytesOfFile(user->path("net.graph.json"));
        user->type("Value of batch", "2");
        user->write("net.graph.json", text.left(40));
        QTRY_VERIFY(user->textOf("Error").contains("net.graph.json"));
        QCOMPARE(user->shapeOf("sum"), "2×4×7×5");

        QVERIFY(QFile::remove(user->path("net.graph.json")));
        user->write("net.graph.json", QByteArray(text).replace("14, 10", "28, 10"));
        QTRY_COMPARE(user->shapeOf("sum"), "2×4×14×5");
        VERIFY_SAYS(user->textOf("Notice"), "was read again");

        user->press(Qt::Key_F10);
        user->write("net.safetensors", {});
        QTRY_VERIFY(user->find("Reload"));
        QCOMPARE(user->cursor().step(), StepId(1));
    }

    void aReloadKeepsTheEdits() {
        auto user = userWhoOpens({});
        QByteArray text = bytesOfFile(user->path("net.graph.json"));
        const auto rewriteAndReload = [&](const char* from, const char* to) {
            user->write("net.graph.json", text.replace(from, to));
            QTRY_VERIFY(user->find("Reload with my edits"));
            user->click("Reload with my edits");
        };
        setFirstStrides(*user);
        renameNode(*user, "act", "rectified");
        rewriteAndReload(R"("nodes": [)", R"("nodes": [{"name": "extra", "op": "Neg", "inputs": ["image"]},)");
        QVERIFY(user->graph().findNode("extra") && user->graph().findNode("rectified"));
        QCOMPARE(user->shapeOf("sum"), "batch×4×14×5");

        rewriteAndReload("Relu", "Tanh");
        VERIFY_SAYS(questionText(), "rename act: the model has no Relu called 'act'");
        user->click("Cancel");
        QVERIFY(user->graph().findNode("rectified"));
        user->press(Qt::CTRL | Qt::SHIFT | Qt::Key_R);
        user->click("Go on without them");
        QCOMPARE(user->shapeOf("act"), "batch×4×14×5");
        user->press(Qt::CTRL | Qt::Key_Z);
        QCOMPARE(user->shapeOf("act"), "batch×4×7×5");
    }
};

GRAPHSTEP_TEST(SurvivingTest)
#include "surviving_test.moc"
