#include "app/window/file_commands.h"

#include "app/session/session.h"
#include "app/window/export_dialog.h"
#include "app/window/notices.h"
#include "app/window/unsaved_edits.h"
#include "core/formats/format.h"
#include "core/ir/error.h"
#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/format.h"

#include <QFileInfo>

namespace graphstep {
namespace {

void askModelToOpen(QWidget* parent, const std::function<void(const QString&)>& accepted) {
    askFileToOpen(parent, QObject::tr("Open a model"), {QObject::tr("Models (%1)").arg(qtText(modelFilePatterns()))},
                  accepted);
}

}  // namespace

FileCommands::FileCommands(Session& session, UnsavedEdits& edits, const Canvas& canvas, Banner& banner, QWidget& window)
    : m_session(session), m_edits(edits), m_canvas(canvas), m_banner(banner), m_window(window) {
    const Requests* requests = &session.workspace().requests;
    connect(requests, &Requests::chooseInputs, this, &FileCommands::chooseInputs);
    connect(requests, &Requests::openPart, this, &FileCommands::openPart);
    connect(requests, &Requests::exportModel, this, [this] { exportModel(); });
    connect(&edits, &UnsavedEdits::exportRequested, this, &FileCommands::exportModel);
}

void FileCommands::browse() {
    askModelToOpen(&m_window, [this](const QString& path) { open(path); });
}

void FileCommands::browseInNewWindow() {
    askModelToOpen(&m_window, [this](const QString& path) { emit newWindowRequested(path); });
}

void FileCommands::open(const QString& path) {
    m_edits.confirmDiscard([this, path] { m_session.open({.model = pathOf(path)}); });
}

void FileCommands::openPart(const std::string& name) {
    m_edits.confirmDiscard([this, name] {
        m_session.open(
            {.model = m_session.origin().model, .load = {.rules = m_session.origin().load.rules, .part = name}});
    });
}

void FileCommands::openExample(const Example& example) {
    m_edits.confirmDiscard([this, example] {
        try {
            const std::filesystem::path folder = unpackExamples();
            WindowOptions options = example.options;
            options.model = folder / pathOf(example.file);
            if (!example.compareWith.isEmpty())
                emit comparisonRequested(options.model, folder / pathOf(example.compareWith));
            m_session.open(options, example.sampleInputs.isEmpty() ? "" : folder / pathOf(example.sampleInputs));
        } catch (const Error& error) {
            m_banner.report(tr("Could not unpack the example"), qtText(error.what()));
        }
    });
}

void FileCommands::openDropped(const QString& path) {
    const bool isTensor = QStringList{"npy", "npz"}.contains(QFileInfo(path).suffix(), Qt::CaseInsensitive);
    if (m_session.document().isOpen() && (isTensor || isImageFile(pathOf(path))))
        loadInputs(path);
    else
        open(path);
}

void FileCommands::reloadWith(std::filesystem::path LoadOptions::* file, const QString& title, const QString& filter) {
    askFileToOpen(&m_window, title, {filter}, [this, file](const QString& path) {
        Draft draft = m_session.draft();
        draft.load.*file = pathOf(path);
        m_session.reload(draft);
    });
}

void FileCommands::chooseInputs() {
    askFileToOpen(&m_window, tr("Load inputs"),
                  {tr("Tensors and images (*.npz *.npy *.safetensors *.pb *.png *.jpg *.jpeg)")},
                  [this](const QString& path) { loadInputs(path); });
}

void FileCommands::chooseLabels() {
    askFileToOpen(&m_window, tr("Load class labels"), {tr("Labels (*.txt *.json *.names)")},
                  [this](const QString& path) { m_session.loadLabels(pathOf(path)); });
}

void FileCommands::loadInputs(const QString& path) {
    if (path.endsWith(".npz") || path.endsWith(".safetensors")) return m_session.runOn({.archive = pathOf(path)});
    const auto feed = [this, path](const QString& input) {
        if (isImageFile(pathOf(path))) {
            emit imageChosen(input.toStdString(), path);
            return;
        }
        InputFiles files = m_session.inputs();
        std::erase_if(files.named, [&](const auto& named) { return named.first == input.toStdString(); });
        files.typed.erase(input.toStdString());
        files.named.emplace_back(input.toStdString(), pathOf(path));
        m_session.runOn(files);
    };
    const Graph& graph = *m_session.document().analysis().model->graph;
    QStringList names;
    for (const ValueId id : graph.inputs) names << qtText(graph.value(id).name);
    if (names.isEmpty()) return m_banner.report(tr("Could not load that"), tr("The model takes no inputs."));
    askChoice(&m_window, tr("Load inputs"), tr("Which input is %1?").arg(QFileInfo(path).fileName()), names,
              [feed, names](int chosen) { feed(names[chosen]); });
}

void FileCommands::exportModel(const std::function<void()>& then) {
    auto* dialog = new ExportDialog(m_session.workspace(), m_session.draft(), &m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &ExportDialog::exported, this, [this, then](const QString& path, bool isWhole) {
        if (isWhole) m_session.markSaved();
        if (isWhole && then) return then();
        if (!isSameFile(pathOf(path), m_session.origin().model))
            return m_banner.announce(tr("Exported %1").arg(path), tr("Open it"), [this, path] { open(path); });
        // The file now has the edits, sizes and layouts, so none is applied a second time.
        m_session.reload({.load = {.rules = m_session.origin().load.rules}},
                         [this, path] { m_banner.announce(tr("Exported %1, and read it again.").arg(path)); });
    });
    dialog->open();
}

void FileCommands::exportPicture(bool wholeGraph) {
    const auto write = [this, wholeGraph](const QString& path) {
        m_session.write(
            tr("Could not export the picture"),
            [writer = m_canvas.pictureWriter(wholeGraph), path](const Progress& progress) {
                return writer(pathOf(path), progress);
            },
            [this, path](const std::string& remark) {
                m_banner.announce(tr("Exported %1").arg(path) + (remark.empty() ? "" : '\n' + qtText(remark)));
            });
    };
    const QString name = pathText(m_session.origin().model.filename());
    askFileToSave(&m_window, tr("Export a picture"), {tr("Pictures (*.svg *.png *.pdf *.dot)")},
                  name.chopped(formatSuffix(name).size()) + ".svg", write);
}

}  // namespace graphstep
