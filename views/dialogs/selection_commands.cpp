#include "views/dialogs/selection_commands.h"

#include "core/formats/format.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/dialogs/prompts.h"
#include "views/dialogs/rule_dialog.h"

#include "views/dialogs/quantization_prompt.h"
#include <QAction>
#include <QWidget>

namespace graphstep {

SelectionCommands::SelectionCommands(const Workspace& workspace, QWidget* window)
    : QObject(window), m_workspace(workspace), m_window(window) {
    const auto hasNode = [this] { return bool(node()); };
    const auto hasValue = [this] { return bool(value()); };
    const auto isKind = [this](Value::Kind kind) {
        return value() && writtenValue(m_workspace, value())->kind == kind;
    };
    const auto isInternal = [this, isKind] {
        return isKind(Value::Kind::Computed) &&
               std::ranges::count(m_workspace.document.analysis().model->graph->outputs, value()) == 0;
    };
    const auto isQuantized = [this] { return canEditQuantization(m_workspace, value()); };
    m_edits = {
        command(
            tr("Re&name…"), Qt::Key_F2, [this] { return node() || value(); },
            [this] { promptName(m_workspace, m_window, m_workspace.cursor.selection()); }),
        command(tr("B&ypass the Node"), Qt::CTRL | Qt::Key_Delete, hasNode, [this] { remove(Edit::Kind::Bypass); }),
        command(tr("De&lete the Node and What Follows"), Qt::Key_Delete, hasNode,
                [this] { remove(Edit::Kind::Delete); }),
        command(tr("Set an &Attribute…"), {}, hasNode, [this] { promptAnyAttribute(m_workspace, m_window, node()); }),
        command(
            tr("Edit the &Constant…"), {}, [this] { return canEditConstant(m_workspace, value()); },
            [this] { promptConstant(m_workspace, m_window, value(), {}); }),
        command(tr("Edit the Sca&le…"), {}, isQuantized,
                [this] { promptQuantization(m_workspace, m_window, value(), QuantizationField::Scale); }),
        command(tr("Edit the &Zero Point…"), {}, isQuantized,
                [this] { promptQuantization(m_workspace, m_window, value(), QuantizationField::ZeroPoint); }),
        command(tr("Make It an &Output"), {}, isInternal, [this] { makeOutput(); }),
        command(
            tr("&Feed It from Another Model…"), {}, [isKind] { return isKind(Value::Kind::Input); },
            [this] { feedInput(); }),
        command(
            tr("Fix It to a &Value…"), {}, [isKind] { return isKind(Value::Kind::Input); },
            [this] { promptFixedInput(m_workspace, m_window, value()); }),
        command(tr("Add a Control &Dependency…"), {}, hasNode,
                [this] { promptControlDependency(m_workspace, m_window, node()); }),
        command(
            tr("Define Its S&hape…"), {}, [this] { return canDefineShape(m_workspace, node()); },
            [this] { promptShapeRule(m_workspace, m_window, node()); })};
    m_cuts = {
        command(tr("Cut: S&tart Here"), Qt::CTRL | Qt::Key_Comma, hasValue, [this] { toggleCutMark(&CutMarks::from); }),
        command(tr("Cut: &End Here"), Qt::CTRL | Qt::Key_Period, hasValue,
                [this] { toggleCutMark(&CutMarks::until); })};
    m_pins = {command(
                  tr("Pin This &Node to a Layout…"), {},
                  [this] { return node() && !writtenNode(m_workspace, node())->name.empty(); },
                  [this] { pin(writtenNode(m_workspace, node())->name); }),
              command(tr("Pin This &Operator to a Layout…"), {}, hasNode,
                      [this] { pin(writtenNode(m_workspace, node())->source->type); })};
    connect(&workspace.cursor, &Cursor::selectionChanged, this, &SelectionCommands::updateCommands);
    connect(&workspace.document, &Document::analysisChanged, this, [this] {
        m_loading.cancel();
        updateCommands();
    });
    updateCommands();
}

QAction* SelectionCommands::command(const QString& text, const QKeySequence& keys, std::function<bool()> applies,
                                    std::function<void()> perform) {
    QAction* action = makeCommand(this, text, keys, std::move(perform));
    m_conditions.emplace_back(action, std::move(applies));
    return action;
}

void SelectionCommands::updateCommands() {
    for (const auto& [action, applies] : m_conditions) action->setEnabled(applies());
}

NodeId SelectionCommands::node() const {
    const NodeId selected = m_workspace.cursor.selection().node;
    return writtenNode(m_workspace, selected) ? selected : NodeId();
}

ValueId SelectionCommands::value() const {
    const Node* producer = writtenNode(m_workspace, node());
    const ValueId id =
        producer && !producer->outputs.empty() ? producer->outputs.front() : m_workspace.cursor.selection().value;
    return writtenValue(m_workspace, id) ? id : ValueId();
}

void SelectionCommands::makeOutput() {
    const Analysis& analysis = m_workspace.document.analysis();
    const Edit::Subject tensor(*analysis.model->graph, value());
    emit m_workspace.requests.edit({.kind = Edit::Kind::Output,
                                    .title = tr("make %1 an output").arg(shortened(tensor.name.toStdString(), 60)),
                                    .tensor = tensor,
                                    .sizes = analysis.options.infer});
}

void SelectionCommands::remove(Edit::Kind how) {
    const Analysis& analysis = m_workspace.document.analysis();
    const QString name = shortened(analysis.inferred().link(node()).text, 60);
    const Edit edit{.kind = how,
                    .title = (how == Edit::Kind::Bypass ? tr("bypass %1") : tr("delete %1")).arg(name),
                    .node = {*analysis.model->graph, node()},
                    .sizes = analysis.options.infer};
    m_workspace.cursor.select({});
    emit m_workspace.requests.edit(edit);
}

void SelectionCommands::feedInput() {
    askFileToOpen(m_window, tr("The model that is to feed this input"),
                  {tr("Models (%1)").arg(qtText(modelFilePatterns()))}, [this, input = value()](const QString& path) {
                      m_loading.replace(
                          [path](const Progress& progress) { return loadModel(pathOf(path), {}, progress); },
                          [this, input](const Model& feeder) { promptFeed(m_workspace, m_window, input, feeder); },
                          [this](const QString& cause) {
                              emit m_workspace.requests.reportFailure(tr("Could not open the other model"), cause);
                          });
                  });
}

void SelectionCommands::toggleCutMark(std::set<ValueId> CutMarks::* side) {
    CutMarks cut = m_workspace.cursor.cut();
    if ((cut.*side).erase(value()) == 0) (cut.*side).insert(value());
    m_workspace.cursor.setCut(std::move(cut));
}

void SelectionCommands::pin(const std::string& name) {
    const int rank = m_workspace.document.analysis().inferred().fact(value()).rank().value_or(4);
    const QStringList usual = commonLayouts(rank);
    const auto accept = [this, name](const QString& text) {
        const Layout layout(text.trimmed().toStdString());
        emit m_workspace.requests.changeOptions([&](PassOptions& options) { options.layout.pins[name] = layout; });
        m_workspace.cursor.setStage(layoutPass());
    };
    askText(m_window, tr("Pin"), tr("The layout in which %1 must run:").arg(shortened(name, 60)), usual.value(0),
            accept, usual);
}

}  // namespace graphstep
