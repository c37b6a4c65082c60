#include "app/session/model_watcher.h"
#include "app/session/session.h"
#include "app/window/debugging.h"
#include "app/window/export_dialog.h"
#include "app/window/main_window.h"
#include "app/window/notices.h"
#include "core/formats/format_names.h"
#include "core/ir/error.h"
#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/compare/compare_view.h"

#include <QDialog>
#include <QFileInfo>
#include <QImageReader>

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
        if (QImageReader::supportedImageFormats().contains(QFileInfo(path).suffix().toLower().toUtf8()))
            return m_debugging->askInputsWithImage(input.toStdString(), path);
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

void MainWindow::exportModel(const std::function<void()>& then) {
    auto* dialog = new ExportDialog(m_workspace, m_session.draft(), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &ExportDialog::exported, this, [this, then](const QString& path, bool isWhole) {
        if (isWhole) m_session.markSaved();
        if (isWhole && then) return then();
        if (!isSameFile(pathOf(path), m_session.origin().model))
            return m_banner->announce(tr("Exported %1").arg(path), tr("Open it"), [this, path] { openFile(path); });
        // The file now has the edits, sizes and layouts, so none is applied a second time.
        m_session.reload({.load = {.rules = m_session.origin().load.rules}},
                         [this, path] { m_banner->announce(tr("Exported %1, and read it again.").arg(path)); });
    });
    dialog->open();
}

void MainWindow::exportPicture(bool wholeGraph) {
    const auto write = [this, wholeGraph](const QString& path) {
        m_session.write(
            tr("Could not export the picture"),
            [writer = m_canvas->pictureWriter(wholeGraph), path](const Progress& progress) {
                return writer(pathOf(path), progress);
            },
            [this, path](const std::string& remark) {
                m_banner->announce(tr("Exported %1").arg(path) + (remark.empty() ? "" : '\n' + qtText(remark)));
            });
    };
    const QString name = pathText(m_session.origin().model.filename());
    askFileToSave(this, tr("Export a picture"), {tr("Pictures (*.svg *.png *.pdf *.dot)")},
                  name.chopped(formatSuffix(name).size()) + ".svg", write);
}

void MainWindow::reloadWith(std::filesystem::path LoadOptions::* file, const QString& title, const QString& filter) {
    askFileToOpen(this, title, {filter}, [this, file](const QString& path) {
        Draft draft = m_session.draft();
        draft.load.*file = pathOf(path);
        m_session.reload(draft);
    });
}

void MainWindow::watchFile() {
    m_watcher = std::make_unique<ModelWatcher>(m_workspace.document.analysis().model, [this] { followChangedFile(); });
}

void MainWindow::followChangedFile() {
    const auto reload = [this] {
        m_session.reload(m_session.draft(),
                         [this] { m_banner->announce(tr("The file changed on disk, and was read again.")); });
    };
    const bool isEdited = !m_session.draft().edits.empty();
    m_fileBanner->announce(tr("The file has changed on disk. This is the model from before."),
                           isEdited ? tr("Reload with my edits") : tr("Reload"), reload);
    // Unasked, a reload must cost the user nothing: no place in a pass, no marks, no question half answered.
    const Cursor& place = m_workspace.cursor;
    const bool isInUse = isEdited || place.step() || !place.cut().empty() || !m_session.setup().overrides.empty() ||
                         m_compare->isVisible() || m_session.isOpeningOrWriting() ||
                         std::ranges::any_of(findChildren<QDialog*>(), &QDialog::isVisible);
    if (!isInUse) reload();
}

}  // namespace graphstep
