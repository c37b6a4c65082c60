#include "views/panels/step_view.h"

#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/state/steps.h"

#include "views/panels/rewrite_links.h"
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
    for (const StepTable& table : text.tables) page.table(table);
}

/// The one that did the most to a node, or none.
StepId weightiestStep(const Steps& steps, NodeId node) {
    StepId found;
    for (std::size_t index = 1; node && index <= steps.count(); ++index)
        if (const StepId step(index); steps.node(step) == node && (!found || steps.kind(step) > steps.kind(found)))
            found = step;
    return found;
}

}  // namespace

StepView::StepView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("This step"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.cursor, &Cursor::selectionChanged);
    refreshOn(workspace.document, &Document::shownRunChanged);
}

void StepView::refresh() {
    const Stage stage = m_workspace.cursor.stage();
    setCollapsed(stage == Stage::model());
    if (stage == Stage::model()) return;
    const Steps steps(m_workspace.document, m_workspace.cursor);
    Page page = newPage();
    if (stage == Stage::run() || m_workspace.cursor.step() ||
        (steps.count() == 0 && stage != simplifyPass() && !m_workspace.revision().isEdited()))
        describeCurrent(page, steps);
    else
        describeResult(page, steps);
    m_text->setPage(page);
}

void StepView::describeCurrent(Page& page, const Steps& steps) {
    const StepId step = m_workspace.document.stepAt(m_workspace.cursor);
    const bool isRun = m_workspace.cursor.stage() == Stage::run();
    if (const StepId first = m_workspace.cursor.steppedFrom()) {
        page.heading(tr("This step"))
            .paragraph()
            .text(tr("Stepped over %1").arg(m_workspace.cursor.group()->title), Tone::Strong);
        page.paragraph().text(first == step
                                  ? tr("It took step %1: ").arg(step.index())
                                  : tr("It took steps %1 to %2. The last: ").arg(first.index()).arg(step.index()));
        page.sentence(steps.text(step).title).text(".").paragraph().text(tr("Press F11 to step into it."), Tone::Muted);
        return;
    }
    addStep(page.heading(tr("This step")), steps, step);
    if (step != StepId(0)) offerSubgraphs(page, steps.node(step));
    addSkipLinks(page, m_workspace, step);
    const auto& run = m_workspace.run();
    if (const QString why = m_workspace.document.whyNotRunAt(m_workspace.cursor); isRun && !why.isEmpty())
        page.paragraph().text(tr("There are no values here: %1.").arg(why), Tone::Notice);
    else if (isRun && run && run->record.firstNan && (step == StepId(0) || !m_workspace.cursor.step()))
        page.paragraph().text(tr("Press F5 to stop where a NaN is made."), Tone::Notice);
    else if (isRun && !run)
        page.paragraph().text(tr("Press Ctrl+R to run the model."), Tone::Muted);
    else if (step == StepId(0) && steps.count() > 0)
        page.paragraph().text(tr("Press F10 to step."), Tone::Muted);
    // Someone who steps through a run may be watching the values further down.
    if (std::exchange(m_described, step) != step && step != StepId(0) &&
        (!isRun || steps.kind(step) == Step::Kind::Problem))
        scrollIntoView();
}

void StepView::offerSubgraphs(Page& page, NodeId node) {
    const PassId pass = m_workspace.cursor.stage().pass();
    if (!pass || !node) return;
    const Revision end = m_workspace.analysis().after(pass);
    for (SubgraphSite site{node}; const Revision inner = end.subgraph(site); ++site.index) {
        page.paragraph().action(tr("Step into %1").arg(shortened(subgraphName(end.node(node), site.index), 40)),
                                [&cursor = m_workspace.cursor, site] {
                                    cursor.enter(site);
                                    cursor.setStep(StepId(0));
                                });
        page.text("  " + quantity(static_cast<std::int64_t>(inner.step().index()), "step"), Tone::Muted);
    }
}

void StepView::describeResult(Page& page, const Steps& steps) {
    m_described = {};
    const Revision end = m_workspace.revision();
    const Selection& selection = m_workspace.cursor.selection();
    const NodeId node = end.has(selection.value) ? end.value(selection.value).producer : selection.node;
    if (const StepId step = weightiestStep(steps, node)) {
        page.heading(tr("Step %1").arg(step.index())).text("   ");
        page.action(tr("Go there"), [this, step] { m_workspace.cursor.setStep(step); });
        addStep(page, steps, step);
        addSkipLinks(page, m_workspace, step);
        return offerSubgraphs(page, node);
    }
    page.heading(tr("Result")).paragraph();
    const PassId pass = m_workspace.cursor.stage().pass();
    const PassSummary summary = summaryOf(pass, end, m_workspace.analysis().options);
    page.text(qtText(summary.headline), Tone::Strong);
    for (const std::string& note : summary.notes) page.paragraph().text(qtText(note));
    page.paragraph().text(tr("Select a node to read what happened to it, or press F10 to step from the start."),
                          Tone::Muted);
}

}  // namespace graphstep
