// Dependencies point one way. docs/architecture.md gives the order.

#include "tests/support/suite.h"

#include <QDirIterator>
#include <QRegularExpression>

class IncludeDirectionTest : public QObject {
    Q_OBJECT

    /// The includes that lead from one of the folders to a later one, as "FILE includes HEADER".
    static QStringList upwardIncludes(const QStringList& folders) {
        const auto layerOf = [&](const QString& path) {
            return std::ranges::find_if(folders, [&](const QString& folder) { return path.startsWith(folder + '/'); });
        };
        const QDir root(GRAPHSTEP_SOURCES);
        const QRegularExpression include("^#include \"(.*)\"", QRegularExpression::MultilineOption);
        QStringList found;
        for (const QString& folder : folders) {
            QDirIterator files(root.filePath(folder), {"*.h", "*.cpp"}, QDir::Files, QDirIterator::Subdirectories);
            if (!files.hasNext()) found << folder + " has no sources";
            while (files.hasNext()) {
                QFile file(files.next());
                const QString name = root.relativeFilePath(file.fileName());
                if (!file.open(QFile::ReadOnly)) found << name + " cannot be read";
                for (const QRegularExpressionMatch& match : include.globalMatch(QString::fromUtf8(file.readAll()))) {
                    const QString header = match.captured(1);
                    // It includes nothing of ours, and the library's users know it by this path.
                    if (header == "core/ir/error.h") continue;
                    if (layerOf(header) != folders.end() && layerOf(header) > layerOf(name))
                        found << name + " includes " + header;
                }
            }
        }
        return found;
    }

private slots:
    void layersIncludeOnlyThoseBelow() {
        const QStringList layers{"core/base",    "core/kernels", "core/ir", "core/ops", "core/runtime",
                                 "core/formats", "core/edit",    "passes",  "views",    "app"};
        QCOMPARE(upwardIncludes(layers), QStringList());
        for (const QString& folder : QDir(GRAPHSTEP_SOURCES "/core").entryList(QDir::Dirs | QDir::NoDotAndDotDot))
            QVERIFY2(layers.contains("core/" + folder), qPrintable(folder));
    }

    void formatsIncludeOnlyEarlierOnes() {
        QStringList folders{"io",     "binding", "onnx",       "tensors", "tensorflow",
                            "tflite", "nnvm",    "graph_json", "pytorch"};
        for (const QString& folder :
             QDir(GRAPHSTEP_SOURCES "/core/formats").entryList(QDir::Dirs | QDir::NoDotAndDotDot))
            QVERIFY2(folders.contains(folder), qPrintable(folder));
        for (QString& folder : folders) folder.prepend("core/formats/");
        QCOMPARE(upwardIncludes(folders), QStringList());
    }

    void findsAnIncludeThatPointsTheWrongWay() {
        QVERIFY(upwardIncludes({"core/ir", "core/base"}).contains("core/ir/tensor.h includes core/base/dtype.h"));
    }
};

GRAPHSTEP_TEST(IncludeDirectionTest)
#include "include_direction_test.moc"
