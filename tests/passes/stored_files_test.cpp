// Models and rules that a release saved must open whole in every later one. tests/stored/make.py saved them.

#include "core/formats/tensors/tensor_files.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>

using namespace graphstep;

class StoredFilesTest : public QObject {
    Q_OBJECT

    static void requireSameOutputs(const Model& model, const std::filesystem::path& saved) {
        std::vector<NamedTensor> inputs;
        for (const ValueId id : model.graph->inputs)
            inputs.push_back({model.graph->value(id).name, readTensor(saved, model.graph->value(id).name)});
        QCOMPARE(inputs.size() + model.graph->outputs.size(), readTensors(saved).size());
        Executor executor(model.graph, inputs);
        for (const ValueId id : model.graph->outputs) {
            const Tensor actual = executor.tensor(id);
            const Tensor expected = readTensor(saved, model.graph->value(id).name);
            QCOMPARE(actual.dtype(), expected.dtype());
            QCOMPARE(actual.extents(), expected.extents());
            QVERIFY(std::ranges::equal(actual.reals(), expected.reals(), [](double first, double second) {
                return std::abs(first - second) <= 1e-5 + 1e-4 * std::abs(second);
            }));
        }
    }

private slots:
    void aModelOpensWhole_data() {
        QTest::addColumn<QString>("path");
        QTest::addColumn<QVariantMap>("layouts");
        for (const QFileInfo& release :
             QDir(GRAPHSTEP_STORED).entryInfoList({"*.*"}, QDir::Dirs | QDir::NoDotAndDotDot)) {
            const QDir folder(release.filePath());
            QFile list(folder.filePath("layouts.json"));
            QVERIFY(list.open(QFile::ReadOnly));
            const QVariantMap models = QJsonDocument::fromJson(list.readAll()).object().toVariantMap();
            for (const auto& [name, layouts] : models.toStdMap())
                QTest::newRow(qPrintable(release.fileName() + '/' + name)) << folder.filePath(name) << layouts.toMap();
        }
    }
    void aModelOpensWhole() {
        QFETCH(QString, path);
        QFETCH(QVariantMap, layouts);
        const Model model = loadModel(path.toStdString());
        QCOMPARE(model.warnings, Strings());
        const Revision inferred(inferShape(model.graph));
        QVERIFY(inferred.history().problems().empty());

        const Revision corrected(correctLayout(inferred, {}));
        const GraphPtr graph = corrected.graph();
        for (const auto& [name, layout] : layouts.toStdMap()) {
            const ValueId id = graph->findValue(name.toStdString());
            QVERIFY2(id, qPrintable(name));
            QCOMPARE(name + ' ' + QString::fromStdString(corrected.layout(id).text()), name + ' ' + layout.toString());
        }

        requireSameOutputs(model, path.toStdString() + ".npz");
        const test::ModelFolder folder;
        requireSameOutputs(folder.reopened(model, model.path.filename()), path.toStdString() + ".npz");
    }

    void rulesApply() {
        const std::filesystem::path folder = GRAPHSTEP_STORED "/0.1.0/window";
        const Model model = loadModel(folder / "net.graph.json", {.rules = folder / "rules.json"});
        QCOMPARE(Revision(inferShape(model.graph)).fact(model.graph->outputs[0]).shapeText(),
                 "batch×3×(height // 2)×4");
    }
};

GRAPHSTEP_TEST(StoredFilesTest)
#include "stored_files_test.moc"
