#include "views/panels/step_view.h"

#include "passes/layout/transforms.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/state/options.h"
#include "views/state/steps.h"

#include <QBoxLayout>

namespace graphstep {
namespace {

constexpr std::size_t mostPortRows = 24;

void addPortTable(Page& page, const std::vector<PortDecision>& ports) {
    if (ports.empty()) return;
    page.headerRow({"input", "arrives", "previous", "requested", "action"});
    for (const PortDecision& port : std::span(ports).first(std::min(ports.size(), mostPortRows))) {
        page.row().text(shortened(port.port, 40));
        page.cell().layout(port.arrives).cell().layout(port.previous).cell().layout(port.requested);
        page.cell().text(qtText(port.action));
    }
    if (ports.size() > mostPortRows)
        page.line().text("and " + quantity(ports.size() - mostPortRows, "more input"), Tone::Muted);
}

void addStep(Page& page, const Steps& steps, StepId step) {
    const StepText text = steps.text(step);
    page.paragraph();
    if (step != StepId(0) && steps.kind(step) == Step::Kind::Problem) page.text("✕ ", Tone::Bad);
    page.sentence(text.title, Tone::Strong);
    if (!text.detail.parts().empty()) page.paragraph().sentence(text.detail);
    addPortTable(page, text.ports);
}

/// The one that did the most to a node, or none.
StepId weightiestStep(const Steps& steps, NodeId node) {
    StepId found;
    for (std::size_t index = 1; node && index <= steps.count(); ++index)
        if (const StepId step(index); steps.node(step) == node && (!found || steps.kind(step) > steps.kind(found)))
            found = step;
    return found;
}

QString layoutOutcome(const Steps& steps, std::int64_t inserted) {
    std::int64_t removed = 0;
    for (std::size_t step = 1; step <= steps.count(); ++step)
        removed += steps.kind(StepId(step)) == Step::Kind::Removed ? 1 : 0;
    if (inserted + removed == 0) return QObject::tr("CorrectLayout needed no transform");
    QStringList deeds;
    if (inserted > 0) deeds << QObject::tr("inserted %1").arg(quantity(inserted, "transform"));
    if (removed > 0) deeds << QObject::tr("removed %1").arg(quantity(removed, "transpose"));
    return "CorrectLayout " + deeds.join(QObject::tr(" and "));
}

}  // namespace

StepView::StepView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("This step"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.cursor, &Cursor::selectionChanged);
    refreshOn(workspace.document, &Document::runChanged);
}

void StepView::refresh() {
    const Stage stage = m_workspace.cursor.stage();
    setCollapsed(stage == Stage::Model);
    if (stage == Stage::Model) return;
    const Steps steps(m_workspace.document, stage);
    Page page;
    if (stage == Stage::Run || m_workspace.cursor.step() || steps.count() == 0)
        describeCurrent(page, steps);
    else
        describeResult(page, steps);
    m_text->setPage(page);
}

void StepView::describeCurrent(Page& page, const Steps& steps) {
    const StepId step = m_workspace.document.stepAt(m_workspace.cursor);
    const bool isRun = m_workspace.cursor.stage() == Stage::Run;
    addStep(page.heading(tr("This step")), steps, step);
    const auto& run = m_workspace.document.run();
    if (isRun && run && run->record.firstNan && (step == StepId(0) || !m_workspace.cursor.step()))
        page.paragraph().text(tr("Press F5 to stop where a NaN is made."), Tone::Notice);
    else if (isRun && !run)
        page.paragraph().text(tr("If no run is under way, Ctrl+R starts one."), Tone::Muted);
    else if (step == StepId(0) && steps.count() > 0)
        page.paragraph().text(tr("Press F10 to step."), Tone::Muted);
    // Someone who steps through a run may be watching the values further down.
    if (std::exchange(m_described, step) != step && step != StepId(0) &&
        (!isRun || steps.kind(step) == Step::Kind::Problem))
        scrollIntoView();
}

void StepView::describeResult(Page& page, const Steps& steps) {
    m_described = {};
    const Revision end = m_workspace.revision();
    const Selection& selection = m_workspace.cursor.selection();
    const NodeId node = end.has(selection.value) ? end.value(selection.value).producer : selection.node;
    if (const StepId step = weightiestStep(steps, node)) {
        page.heading(tr("Step %1").arg(step.index())).text("   ");
        page.action(tr("Go there"), [this, step] { m_workspace.cursor.setStep(step); });
        return addStep(page, steps, step);
    }
    page.heading(tr("Result")).paragraph();
    if (m_workspace.cursor.stage() == Stage::InferShape) {
        page.text(tr("InferShape took %1").arg(quantity(std::int64_t(steps.count()), "step")), Tone::Strong);
    } else {
        const std::vector<TransformInfo> transforms = listTransforms(end);
        page.text(layoutOutcome(steps, std::ssize(transforms)), Tone::Strong);
        if (const auto costless = std::ranges::count(transforms, Dim(0), &TransformInfo::bytes); costless > 0)
            page.paragraph().text(
                tr("A run moves no bytes for %1, as for any on a constant.").arg(quantity(costless, "transform")));
        if (!choosesLayouts(m_workspace.document.analysis().options.layout))
            page.paragraph().text(tr("No layout is asked for. Choose one after “to” in the tool bar."));
    }
    page.paragraph().text(tr("Select a node to read what happened to it, or press F10 to step from the start."),
                          Tone::Muted);
}

}  // namespace graphstep
