#include "views/debug/debug_view.h"

#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/tensor/planes.h"
#include "views/tensor/summary.h"

#include "passes/jobs/nan_origin.h"
#include <QAction>
#include <QBoxLayout>

namespace graphstep {
namespace {

constexpr std::size_t shownFaultyElements = 4;

}  // namespace

DebugView::DebugView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Debugger"))), m_job(addJob()) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.cursor, &Cursor::breakpointsChanged);
    connect(&workspace.document, &Document::shownRunChanged, this, [this] {
        m_job.cancel();
        m_sampled = {};
        m_diagnosis.reset();
        m_run = m_workspace.run();
        if (m_run) m_diagnosis.emplace(*m_run->executor->graph(), m_run->record);
        invalidate();
    });
}

void DebugView::setConditions(BreakConditions conditions) {
    m_conditions = std::move(conditions);
    invalidate();
}

void DebugView::setOverridden(std::vector<ValueId> values) {
    m_overridden = std::move(values);
    invalidate();
}

void DebugView::offer(const QList<QAction*>& commands) {
    m_commands = commands;
    for (const QAction* command : commands) refreshOn(*command, &QAction::changed);
}

bool DebugView::isOverridden(ValueId value) const {
    return std::ranges::find(m_overridden, value) != m_overridden.end();
}

bool DebugView::stopsAt(const Steps& steps, StepId step) const {
    const NodeId node = steps.node(step);
    const bool fails = m_workspace.cursor.stage() == Stage::run()
                           ? m_run && m_run->record.nodes[node.index()].state == NodeRun::State::Failed
                           : steps.kind(step) == Step::Kind::Problem;
    return fails || !reasonToStop(node).isEmpty();
}

QString DebugView::reasonToStop(NodeId node) const {
    if (!node) return {};
    const bool isRun = m_workspace.cursor.stage() == Stage::run() && m_diagnosis;
    if (isRun)
        if (const std::string met = m_diagnosis->conditionMet(node, m_conditions); !met.empty())
            return tr("it %1").arg(qtText(met));
    const Revision revision = m_workspace.revision();
    const std::string& type = (isRun ? m_run->executor->graph()->node(node) : revision.node(node)).source->type;
    if (m_conditions.operators.contains(type)) return tr("there is a breakpoint on every %1").arg(shortened(type, 60));
    if (m_workspace.cursor.hasBreakpoint(node)) return tr("it has a breakpoint");
    return m_workspace.cursor.hasBreakpointInside(node) ? tr("there is a breakpoint inside it, and F11 steps in")
                                                        : QString();
}

void DebugView::refresh() {
    const NodeId node = m_workspace.document.currentNode(m_workspace.cursor);
    const QString reason = reasonToStop(node);
    const bool isRun = m_workspace.cursor.stage() == Stage::run() && m_run;
    setCollapsed(!isRun && reason.isEmpty());
    Page page = newPage();
    page.heading(tr("Debugger"));
    if (!reason.isEmpty()) page.paragraph().text(tr("Stops here: %1.").arg(reason), Tone::Notice);
    if (!isRun) return m_text->setPage(page);

    if (node) addOrigins(page, node);
    const Revision end = m_workspace.analysis().end();
    for (const ValueId value : m_overridden)
        page.paragraph()
            .link(linkInRun(end, *m_run->executor->graph(), value))
            .text(tr(" is overridden."), Tone::Notice);
    page.paragraph();
    QString separator;
    for (QAction* command : m_commands)
        if (command->isEnabled())
            page.text(std::exchange(separator, " · "), Tone::Muted)
                .action(
                    QString(command->iconText()).replace(' ', QChar::Nbsp), [command] { command->trigger(); },
                    command->shortcut().toString(QKeySequence::NativeText));
    m_text->setPage(page);
}

void DebugView::addOrigins(Page& page, NodeId node) {
    if (!m_diagnosis) return;
    const Graph& graph = *m_run->executor->graph();
    for (const ValueId output : graph.node(node).outputs) {
        if (!output || isOverridden(output)) continue;
        const NanOrigin origin = nanOriginOf(graph, m_run->record, *m_diagnosis, output);
        if (origin.sentences.empty()) continue;
        for (const Sentence& sentence : origin.sentences) page.paragraph().sentence(sentence);
        if (origin.isMadeHere) addFaultyElements(page, node);
        return;
    }
}

DebugView::Faults DebugView::findFaults(const RunResult& run, NodeId node, const Progress& progress) {
    Faults faults{faultyElements(*run.executor, node, shownFaultyElements, progress)};
    if (!faults.elements.empty()) return faults;
    const Node& maker = run.executor->graph()->node(node);
    for (const std::vector<ValueId>* ports : {&maker.inputs, &maker.outputs})
        for (const ValueId id : *ports) {
            if (!id) continue;
            const std::optional<Observation>& seen = run.record.values[id.index()];
            if (!seen || seen->statistics.nans + seen->statistics.infinities() == 0) continue;
            const TensorSummary summary(run.executor->tensor(id, progress), progress);
            if (const auto first = summary.firstNan ? summary.firstNan : summary.firstInfinity) {
                const Planes planes(summary.tensor, {});
                faults.landmarks.push_back({id, planes.indexText(*first), planes.text(*first)});
            }
        }
    return faults;
}

void DebugView::addFaultyElements(Page& page, NodeId node) {
    if (std::exchange(m_sampled, node) != node) {
        m_faults = {};
        m_job.replace([run = m_run, node](const Progress& progress) { return findFaults(*run, node, progress); },
                      [this](Faults faults) {
                          m_faults = std::move(faults);
                          invalidate();
                      },
                      [this](const QString& cause) {
                          emit m_workspace.requests.reportFailure(tr("Could not read the operands"), cause);
                      });
    }
    const Graph& graph = *m_run->executor->graph();
    const Revision end = m_workspace.analysis().end();
    if (!m_faults.landmarks.empty()) page.headerRow({tr("tensor"), tr("first at"), tr("holds")});
    for (const auto& [tensor, index, number] : m_faults.landmarks)
        page.row().link(linkInRun(end, graph, tensor)).cell().text(index, Tone::Muted).cell().text(number, Tone::Bad);
    if (m_faults.elements.empty()) return;
    QStringList titles{tr("element")};
    for (const int position : graph.node(node).meaning.dataInputs)
        titles << shortened(graph.value(graph.node(node).inputs[position]).name, 18);
    page.headerRow(titles << tr("result"));
    for (const FaultyElement& element : m_faults.elements) {
        QStringList index;
        for (const std::int64_t place : element.index) index << QString::number(place);
        page.row().text("[" + index.join(", ") + "]", Tone::Muted);
        for (const double operand : element.operands) page.cell().text(realText(operand));
        page.cell().text(realText(element.result), Tone::Bad);
    }
}

}  // namespace graphstep
