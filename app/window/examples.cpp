#include "app/window/examples.h"

#include "core/base/files.h"
#include "views/common/format.h"

#include <QDir>
#include <QStandardPaths>

namespace graphstep {
namespace {

QString examplesFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::CacheLocation) + "/examples";
}

QByteArray contentsOfFile(const QString& path) {
    QFile file(path);
    return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
}

}  // namespace

std::vector<Example> bundledExamples() {
    return {
        {"convnet.graph.json",
         QObject::tr("A small convolutional network"),
         QObject::tr("With weights and a symbolic batch. Step through its shapes, ask for NHWC and run it."),
         {},
         "convnet-inputs.npz"},
        {"convnet.graph.json",
         QObject::tr("What CorrectLayout does"),
         QObject::tr("The same network on its way to NHWC. Press F10 and read one sentence a step."),
         {.layout = {.to = Layout("NHWC")}, .step = 0},
         "convnet-inputs.npz"},
        {"exported.graph.json",
         QObject::tr("What Simplify does"),
         QObject::tr("A network as an exporter leaves it. Press F10 to see each redundant node removed, and why."),
         {.pass = Stage(simplifyPass()), .step = 0}},
        {"exported.graph.json",
         QObject::tr("What Convert does"),
         QObject::tr("The same network on its way to TFLite. Press F10 to see each node become a built-in operator."),
         {.convert = {true, "tflite"}, .pass = Stage(convertPass()), .step = 0}},
        {"nan-hunt.graph.json",
         QObject::tr("Hunt a NaN"),
         QObject::tr("Attention with a softmax that overflows. Press F5 to stop where the NaN is made, and see why."),
         {.pass = Stage::run(), .step = 0},
         "nan-hunt-inputs.npz"},
        {"convnet.graph.json",
         QObject::tr("Where two models diverge"),
         QObject::tr("The first example, compared with a faulty port of it. See what changed, and where it matters."),
         {.pass = Stage::run()},
         "convnet-inputs.npz",
         "convnet-port.graph.json"},
        {"convnet.graph.json",
         QObject::tr("Which layer loses the accuracy"),
         QObject::tr("The first example against its int8 form. See the layer at fault and why, and keep it in float."),
         {.pass = Stage::run()},
         "convnet-inputs.npz",
         "convnet-int8.graph.json"},
        {"classic.json",
         QObject::tr("The classic CorrectLayout, line by line"),
         QObject::tr("An NNVM graph that meets every branch of the algorithm. Press F10 to step."),
         {.layout = {.inputs = {{"image", Layout("NCHW4c")}}, .planner = Planner::Classic}, .step = 0}}};
}

std::filesystem::path unpackExamples() {
    const QDir folder(examplesFolder());
    folder.mkpath(".");
    for (const QFileInfo& bundled : QDir(":/examples").entryInfoList(QDir::Files)) {
        const QByteArray contents = contentsOfFile(bundled.filePath());
        const QString path = folder.filePath(bundled.fileName());
        if (contentsOfFile(path) == contents) continue;
        AtomicFile copy(pathOf(path));
        copy.write(std::string_view(contents.constData(), contents.size()));
        copy.commit();
    }
    return pathOf(folder.path());
}

bool isExample(const std::filesystem::path& path) {
    return QFileInfo(pathText(path)).absolutePath() == examplesFolder();
}

}  // namespace graphstep
