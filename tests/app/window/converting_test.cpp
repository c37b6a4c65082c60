#include "tests/app/window/driver.h"
#include "tests/support/suite.h"

#include <QFile>

using namespace graphstep;
using test::Driver;

class ConvertingTest : public QObject {
    Q_OBJECT
    QString m_example = GRAPHSTEP_EXAMPLES "/exported.graph.json";

private slots:
    void init() { test::forgetSettings(); }

    void itIsChosenSteppedAndExported() {
        Driver user;
        user.open(m_example);
        user.click("Convert");
        VERIFY_SAYS(user.textOf("Convert results"), "CONV_2D");
        VERIFY_SAYS(user.textOf("Verdicts"), "✓");
        user.clickOnCanvas({.node = user.graph().findNode("conv")});
        VERIFY_SAYS(user.textOf("This step"), "conv: Conv becomes CONV_2D");

        user.clickLink("Convert results", "Export…");
        user.type("File", user.path("out.tflite"), false);
        VERIFY_SAYS(user.textOf("Command line"), "graphstep convert");
        user.click("Export");
        user.click("Open it");
        QCOMPARE(user.graph().dialect, "tflite");

        user.click("Convert");
        VERIFY_SAYS(user.textOf("Convert results"), "ONNX, opset 18");
        VERIFY_SAYS(user.textOf("Verdicts"), "✓");
    }

    void aSuffixInTheExportDialogConverts() {
        Driver user;
        user.open(m_example);
        user.click("Export…");
        user.type("File", user.path("typed.tflite"), false);
        VERIFY_SAYS(user.textOf("Export notes"), "It will be converted to TFLite");
        user.click("Export");
        user.click("Open it");
        QCOMPARE(user.graph().dialect, "tflite");
    }

    void whatCannotBeConvertedIsListedAndNotWritten() {
        Driver user;
        QFile file(user.path("det.graph.json"));
        QVERIFY(file.open(QFile::WriteOnly));
        file.write(R"({"graphstep": 1, "inputs": {"x": {"dtype": "float32", "shape": [2, 2]}}, "outputs": ["det"],
            "nodes": [{"name": "relu", "op": "Relu", "inputs": ["x"]}, {"name": "det", "op": "Det", "inputs": ["relu"]}]})");
        file.close();
        user.open(file.fileName());
        user.click("Convert");
        VERIFY_SAYS(user.textOf("Convert results"), "1 node cannot be converted");
        user.clickOnCanvas({.node = user.graph().findNode("det")});
        VERIFY_SAYS(user.textOf("This step"), "TFLite has no operator for this Determinant");
        user.click("Export…");
        VERIFY_SAYS(user.textOf("Export error"), "nothing is written");
    }
};

GRAPHSTEP_TEST(ConvertingTest)
#include "converting_test.moc"
