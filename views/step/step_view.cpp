#include "views/step/step_view.h"

#include "views/common/format.h"
#include "views/common/text_pane.h"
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

}  // namespace

StepView::StepView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("This step"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.document, &Document::runChanged);
}

void StepView::refresh() {
    const Stage stage = m_workspace.cursor.stage();
    setCollapsed(stage == Stage::Model);
    if (stage == Stage::Model) return;
    const Steps steps(m_workspace.document, stage);
    const StepId step = m_workspace.document.stepAt(m_workspace.cursor);
    const StepText text = steps.text(step);
    const bool isProblem = step != StepId(0) && steps.kind(step) == Step::Kind::Problem;
    Page page;
    page.heading(tr("This step")).paragraph();
    if (isProblem) page.text("✕ ", Tone::Bad);
    page.sentence(text.title, Tone::Strong);
    if (!text.detail.parts().empty()) page.paragraph().sentence(text.detail);
    addPortTable(page, text.ports);
    if (step == StepId(0) && steps.count() > 0) page.paragraph().text(tr("Press F10 to step."), Tone::Muted);
    m_text->setPage(page);
}

}  // namespace graphstep
