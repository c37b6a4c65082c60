#include "core/formats/tensors/tensor_files.h"
#include "core/ops/layers.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/common/format.h"

#include <QTableView>

using namespace graphstep;
using test::Driver;

class ComparingTest : public QObject {
    Q_OBJECT

    static void compareWith(Driver& user, const QString& path) {
        user.press(Qt::CTRL | Qt::Key_D);
        user.answerFileDialog(path);
    }

private slots:
    void theExampleStopsWhereTheModelsPartAndGivesAReproducer() {
        Driver user;
        user.clickLink("Examples and recent files", "Where two models diverge");
        VERIFY_SAYS(user.textOf("Comparison"), "2 changed, 1 added, 1 removed");
        VERIFY_SAYS(user.textOf("Comparison"),
                    "Compared 8 tensors, of which 6 differ. The first divergence is block/conv");
        QCOMPARE(user.column("Changes", 1), QStringList({"block/conv", "block/relu", "head/pool", "block/leaky"}));
        const NodeId culprit = user.graph().findNode("block/conv");
        QCOMPARE(user.cursor().selection().node, culprit);
        QCOMPARE(user.document().currentNode(user.cursor()), culprit);
        QCOMPARE(user.cursor().highlight().nodes.size(), 3);
        QVERIFY(user.cursor().overlay().byNode.at(culprit.index()) > 0);

        user.clickRow("Changes", 3);
        QCOMPARE(user.cursor().selection().value, user.graph().findValue("block/add"));
        QWidget* plot = user.find("Error along the graph");
        QVERIFY(plot);
        QTest::mouseClick(plot, Qt::LeftButton, {}, {plot->width() - 10, 20});
        QCOMPARE(user.cursor().selection().value, user.graph().findValue("scores"));
        QTest::keyClick(plot, Qt::Key_Left);
        QCOMPARE(user.cursor().selection().value, user.graph().findValue("head/dense"));

        user.clickLink("Comparison", "Export a reproducer");
        user.answerFileDialog(user.path("part.onnx"));
        VERIFY_SAYS(user.textOf("Comparison"), "Wrote part.onnx, part.inputs.npz");
        const Model part = loadModel(pathOf(user.path("part.onnx")));
        QCOMPARE(part.graph->nodes().size(), 1);
        Executor alone(part.graph, readTensors(pathOf(user.path("part.inputs.npz"))));
        const Tensor inWhole = user.document().run()->executor->tensor(user.graph().findValue("block/conv"));
        QCOMPARE(alone.tensor(part.graph->outputs.front()).reals(), inWhole.reals());

        user.clickLink("Comparison", "Close");
        QVERIFY(user.cursor().highlight().empty() && user.cursor().overlay().byNode.empty());
        QVERIFY(!user.find("Changes"));
    }

    void aLongAccountOfWhereModelsDivergeWaitsForAClick() {
        const auto chain = [](const char* scope, const char* last) {
            return QString(
                       R"({"graphstep": 1, "inputs": {"x": {"dtype": "float32", "shape": [1, 64]}}, "outputs": ["%1/last"],
                "nodes": [{"name": "%1/first", "op": "Tanh", "inputs": ["x"]},
                          {"name": "%1/last", "op": "%2", "inputs": ["%1/first"]}]})")
                .arg(QString(scope).repeated(12), last)
                .toUtf8();
        };
        Driver user;
        user.open(user.write("ours.graph.json", chain("/encoder", "Sin")));
        compareWith(user, user.write("theirs.graph.json", chain("/decoder", "Atan")));
        VERIFY_SAYS(user.textOf("Comparison"), "of which 1 differs");
        QVERIFY(!user.textOf("Comparison").contains("(Atan)"));
        user.clickLink("Comparison", "Show where they diverge");
        VERIFY_SAYS(user.textOf("Comparison"), "(Atan)");
    }

    void theTableShowsTheFirstTensorThatDiffers() {
        const auto chain = [](const char* fortieth) {
            QStringList nodes;
            for (int index = 1; index <= 60; ++index)
                nodes << QString(R"({"name": "n%1", "op": "%2", "inputs": ["n%3"]})")
                             .arg(index)
                             .arg(index == 40 ? fortieth : "Neg")
                             .arg(index - 1);
            return QString(R"({"graphstep": 1, "inputs": {"n0": {"dtype": "float32", "shape": [64]}},
                               "outputs": ["n60"], "nodes": [%1]})")
                .arg(nodes.join(','))
                .toUtf8();
        };
        Driver user;
        user.open(user.write("ours.graph.json", chain("Neg")));
        const QString theirs = user.write("theirs.graph.json", chain("Abs"));
        compareWith(user, theirs);
        auto* table = qobject_cast<QTableView*>(user.find("Differences"));
        QVERIFY(table);
        const auto showsIt = [&] {
            const auto row = static_cast<int>(user.column("Differences", 0).indexOf("n40"));
            return table->viewport()->rect().contains(table->visualRect(table->model()->index(row, 0)));
        };
        QVERIFY(showsIt());
        table->setFixedHeight(60);
        user.settle();
        QVERIFY(showsIt());

        table->sortByColumn(0, Qt::DescendingOrder);
        compareWith(user, theirs);
        QVERIFY(showsIt());
    }

    void aModelAgreesWithItselfInAnyLayout() {
        Driver user;
        const QString network = user.writeNetwork();
        user.open(network);
        compareWith(user, network);
        VERIFY_SAYS(user.textOf("Comparison"), "are the same");
        VERIFY_SAYS(user.textOf("Comparison"), "Compared 4 tensors: they agree");

        emit user.session().workspace().requests.changeOptions(
            [](PassOptions& options) { options.layout.inputs = {{"image", Layout("NHWC")}}; });
        user.settle();
        QCOMPARE(user.shapeOf("image"), "batch×14×10×3");
        VERIFY_SAYS(user.textOf("Comparison"), "Compared 4 tensors: they agree");
    }

    void savedTensorsMayBeChannelsLastAndNeedTheirInputs() {
        Driver user;
        user.open(user.writeNetwork());
        user.click("Run");
        const auto computed = [&](const char* name) {
            return user.document().run()->executor->tensor(user.graph().findValue(name));
        };
        std::vector<NamedTensor> saved{{"act", relaid(computed("act"), {Layout("NCHW"), Layout("NHWC")})},
                                       {"sum", computed("second")}};
        writeTensors(pathOf(user.path("bare.npz")), saved);
        compareWith(user, user.path("bare.npz"));
        VERIFY_SAYS(user.textOf("Comparison"), "does not hold the input 'image'");

        saved.push_back({"image", computed("image")});
        writeTensors(pathOf(user.path("saved.npz")), saved);
        compareWith(user, user.path("saved.npz"));
        QCOMPARE(user.column("Differences", 3), QStringList({"agrees in NHWC", "differs"}));
        QCOMPARE(user.cursor().selection().node, user.graph().findNode("sum"));
    }

    void aFileThatCannotBeReadIsReported() {
        Driver user;
        user.open(user.writeNetwork());
        QString reported;
        connect(&user.session().workspace().requests, &Requests::reportFailure, &user.window(),
                [&](const QString&, const QString& cause) { reported = cause; });
        compareWith(user, user.write("broken.json", "{"));
        VERIFY_SAYS(reported, "broken.json");
        user.press(Qt::ALT | Qt::Key_6);
        VERIFY_SAYS(user.textOf("Comparison"), "Compare with…");
    }
};

GRAPHSTEP_TEST(ComparingTest)
#include "comparing_test.moc"
