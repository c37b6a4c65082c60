#include "core/ir/quantization.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/common/format.h"

#include <QCryptographicHash>
#include <QDir>
#include <QStandardPaths>

using namespace graphstep;
using test::Driver;

class ScaleEditingTest : public QObject {
    Q_OBJECT

    static QString copyOfModel(const Driver& user) {
        QFile::copy(GRAPHSTEP_STORED "/0.1.0/tflite-int8.tflite", user.path("net.tflite"));
        return user.path("net.tflite");
    }
    static QDir recoveryFolder() {
        return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/graphstep/recovery"};
    }
    /// Leaves a recovery file as a window that was killed would.
    static void abandon(const QString& model, const QByteArray& record) {
        const QString name = QCryptographicHash::hash(model.toUtf8(), QCryptographicHash::Sha256).toHex().left(24);
        QFile file(recoveryFolder().filePath(name + "-0.json"));
        QVERIFY(recoveryFolder().mkpath(".") && file.open(QFile::WriteOnly) && file.write(record) == record.size());
    }
    static std::string quantizationOfSum(const Graph& graph) {
        const Quantization& quantization = *graph.value(graph.findValue("add")).quantization;
        return scaleText(quantization) + " " + zeroPointText(quantization);
    }

private slots:
    void init() { test::forgetSettings(); }

    void aScaleIsEditedOnItsTensor() {
        Driver user;
        user.open(copyOfModel(user));
        const ValueId sum = user.graph().findValue("add");
        user.clickOnCanvas({.node = user.graph().value(sum).producer});
        VERIFY_SAYS(user.textOf("Inspector"), "fused_activation_function");
        QVERIFY(!user.textOf("Inspector").contains("zero_point"));

        user.clickOnCanvas({.value = sum});
        VERIFY_SAYS(user.textOf("Inspector"), "scale 0.027441284 zero point -128");
        user.clickLink("Inspector", "0.027441284");
        user.type("Scale", "0.05");
        user.choose("Edit › Edit the Zero Point…");
        user.type("Zero point", "-100");
        VERIFY_SAYS(user.textOf("Inspector"), "scale 0.05 zero point -100");
        user.clickLink("Inspector", "-100");
        user.type("Zero point", "300");
        VERIFY_SAYS(user.textOf("Notice"), "Could not set the zero point of add");

        user.press(Qt::CTRL | Qt::Key_Z);
        QCOMPARE(quantizationOfSum(user.graph()), "0.05 -128");
        user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
        user.press(Qt::CTRL | Qt::Key_E);
        user.type("File", user.path("edited.tflite"));
        QCOMPARE(quantizationOfSum(*loadModel(pathOf(user.path("edited.tflite"))).graph), "0.05 -100");
    }

    void anEditedScaleIsRecovered() {
        QByteArray record;
        {
            Driver user;
            user.window().keepArrangement();
            user.open(copyOfModel(user));
            user.clickOnCanvas({.value = user.graph().findValue("add")});
            user.choose("Edit › Edit the Scale…");
            user.type("Scale", "0.05");
            QFile file(
                recoveryFolder().filePath(recoveryFolder().entryList({"*.json"}, QDir::Files, QDir::Time).value(0)));
            QVERIFY(file.open(QFile::ReadOnly));
            record = file.readAll();
        }
        Driver user;
        abandon(copyOfModel(user), record);
        user.window().keepArrangement();
        user.open(user.path("net.tflite"));
        user.click("Restore them");
        QCOMPARE(quantizationOfSum(user.graph()), "0.05 -128");
    }

    /// There a scale was an attribute, to be edited at the producer and at each reader.
    void editsOfTheFirstReleaseAreRecovered() {
        Driver user;
        abandon(copyOfModel(user), R"({"version": 1, "weights": "", "rules": "", "edits": [
            {"kind": 0, "title": "set output0.scale of add", "words": ["output0.scale", "0.05"],
             "node": {"index": 2, "name": "output:add", "type": "ADD"}},
            {"kind": 0, "title": "set input0.scale of MaxPool2d", "words": ["input0.scale", "0.05"],
             "node": {"index": 3, "name": "output:MaxPool2d", "type": "MAX_POOL_2D"}},
            {"kind": 0, "title": "set input0.zero_point of MaxPool2d", "words": ["input0.zero_point", "-100"],
             "node": {"index": 3, "name": "output:MaxPool2d", "type": "MAX_POOL_2D"}}]})");
        user.window().keepArrangement();
        user.open(user.path("net.tflite"));
        user.click("Restore them");
        QCOMPARE(quantizationOfSum(user.graph()), "0.05 -100");
        for (int edit = 0; edit < 3; ++edit) user.press(Qt::CTRL | Qt::Key_Z);
        QCOMPARE(quantizationOfSum(user.graph()), "0.027441284 -128");
    }
};

GRAPHSTEP_TEST(ScaleEditingTest)
#include "scale_editing_test.moc"
