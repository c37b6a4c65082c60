#include "app/window/export_dialog.h"
#include "app/window/main_window.h"
#include "app/window/notices.h"
#include "app/window/session.h"
#include "core/ir/error.h"
#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/format.h"

#include "core/formats/format_names.h"
#include <QFileInfo>
#include <QMessageBox>
#include <QPushButton>

namespace graphstep {
namespace {

void askModelToOpen(QWidget* parent, const std::function<void(const QString&)>& accepted) {
    askFileToOpen(parent, MainWindow::tr("Open a model"), {MainWindow::tr("Models (%1)").arg(modelFilePatterns)},
                  accepted);
}

}  // namespace

void MainWindow::browse() {
    askModelToOpen(this, [this](const QString& path) { openFile(path); });
}

void MainWindow::browseInNewWindow() {
    askModelToOpen(this, [this](const QString& path) { newWindow()->openFile(path); });
}

void MainWindow::openFile(const QString& path) {
    unlessEditsMatter([this, path] { m_session.open({.model = pathOf(path)}); });
}

void MainWindow::openExample(const Example& example) {
    unlessEditsMatter([this, example] {
        try {
            const std::filesystem::path folder = unpackExamples();
            WindowOptions options = example.options;
            options.model = folder / pathOf(example.file);
            if (!example.compareWith.isEmpty()) compareOnceOpen(options.model, folder / pathOf(example.compareWith));
            m_session.open(options, example.sampleInputs.isEmpty() ? "" : folder / pathOf(example.sampleInputs));
        } catch (const Error& error) {
            m_banner->report(tr("Could not unpack the example"), qtText(error.what()));
        }
    });
}

void MainWindow::chooseInputs() {
    askFileToOpen(this, tr("Load inputs"),
                  {tr("Tensors and images (*.npz *.npy *.safetensors *.pb *.png *.jpg *.jpeg)")},
                  [this](const QString& path) { loadInputs(path); });
}

void MainWindow::loadInputs(const QString& path) {
    if (path.endsWith(".npz") || path.endsWith(".safetensors")) return m_session.runOn({.archive = pathOf(path)});
    const auto feed = [this, path](const QString& input) {
        InputFiles files = m_session.inputs();
        std::erase_if(files.named, [&](const auto& named) { return named.first == input.toStdString(); });
        files.named.emplace_back(input.toStdString(), pathOf(path));
        m_session.runOn(files);
    };
    const Graph& graph = *m_workspace.document.analysis().model->graph;
    QStringList names;
    for (const ValueId id : graph.inputs) names << qtText(graph.value(id).name);
    if (names.isEmpty()) return m_banner->report(tr("Could not load that"), tr("The model takes no inputs."));
    askChoice(this, tr("Load inputs"), tr("Which input is %1?").arg(QFileInfo(path).fileName()), names,
              [feed, names](int chosen) { feed(names[chosen]); });
}

void MainWindow::exportModel() {
    auto* dialog = new ExportDialog(m_workspace, m_session.origin().load, m_session.undoStack().index() > 0, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &ExportDialog::exported, this, [this](const QString& path, bool isWhole) {
        if (isWhole) m_session.undoStack().setClean();
        m_banner->announce(tr("Exported %1").arg(path), tr("Open it"), [this, path] { openFile(path); });
    });
    dialog->open();
}

void MainWindow::exportPicture(bool wholeGraph) {
    const auto write = [this, wholeGraph](const QString& path) {
        auto* job = new LatestJob(this);
        job->replace(
            [writer = m_canvas->pictureWriter(wholeGraph), path](const Progress& progress) {
                writer(pathOf(path), progress);
                return path;
            },
            [this](const QString& written) { m_banner->announce(tr("Exported %1").arg(written), {}, {}); },
            [this](const QString& cause) { m_banner->report(tr("Could not export the picture"), cause); });
        connect(job, &LatestJob::runningChanged, job, &QObject::deleteLater);
    };
    const QString name = pathText(m_session.origin().model.filename());
    askFileToSave(this, tr("Export a picture"), {tr("Pictures (*.svg *.png *.pdf *.dot)")},
                  name.chopped(formatSuffix(name).size()) + ".svg", write);
}

void MainWindow::reloadWith(std::filesystem::path LoadOptions::* file, const QString& title, const QString& filter) {
    unlessEditsMatter([this, file, title, filter] {
        askFileToOpen(this, title, {filter}, [this, file](const QString& path) {
            LoadOptions load = m_session.origin().load;
            load.*file = pathOf(path);
            m_session.reload(load);
        });
    });
}

void MainWindow::watchFile() {
    delete std::exchange(m_watcher, new QFileSystemWatcher({pathText(m_session.origin().model)}, this));
    connect(m_watcher, &QFileSystemWatcher::fileChanged, this, [this] {
        m_banner->announce(tr("The file has changed since it was opened."), tr("Reload"),
                           [this] { unlessEditsMatter([this] { m_session.reload(m_session.origin().load); }); });
    });
}

void MainWindow::unlessEditsMatter(const std::function<void()>& proceed) {
    if (m_session.undoStack().isClean()) return proceed();
    auto* question = new QMessageBox(QMessageBox::Question, tr("Edits not exported"),
                                     tr("The model has edits that are in no file yet."), QMessageBox::Cancel, this);
    question->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* keep = question->addButton(tr("Export…"), QMessageBox::AcceptRole);
    QPushButton* discard = question->addButton(tr("Discard them"), QMessageBox::DestructiveRole);
    question->setDefaultButton(keep);
    connect(keep, &QPushButton::clicked, this, &MainWindow::exportModel, Qt::QueuedConnection);
    connect(discard, &QPushButton::clicked, this, proceed, Qt::QueuedConnection);
    question->open();
}

}  // namespace graphstep
