#include "views/compare/float16_check.h"

#include "views/common/format.h"
#include "views/common/text_pane.h"

#include <QBoxLayout>

namespace graphstep {

Float16Check::Float16Check(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_summary(new TextPane(workspace.cursor, tr("Float16 check"))),
      m_list(new SheetView(tr("Tensors at risk in float16"))) {
    column().addWidget(m_summary);
    column().addWidget(m_list, 1);
    column().addStretch();
    m_list->hide();
    connect(&workspace.document, &Document::analysisChanged, this,
            [this](bool another) { m_isAsked = m_isAsked && !another; });
    connect(&workspace.document, &Document::runChanged, this, &Float16Check::start);
}

void Float16Check::start() {
    m_job.cancel();
    m_risks = nullptr;
    m_list->hide();
    invalidate();
    const auto run = m_workspace.document.run();
    if (!m_isAsked || !run) return;
    m_job.replace(
        [run](const Progress& progress) {
            return std::make_shared<const std::vector<Float16Risk>>(
                float16Risks(*run->executor, run->record, progress));
        },
        [this, graph = run->executor->graph()](const std::shared_ptr<const std::vector<Float16Risk>>& risks) {
            m_risks = risks;
            Sheet sheet = float16Sheet(graph, risks);
            sheet.choose = [this, risks](std::size_t row) {
                m_workspace.cursor.reveal({}, {.value = (*risks)[row].value});
            };
            m_list->setSheet(std::move(sheet));
            m_list->setVisible(!risks->empty());
            invalidate();
        },
        [this](const QString& cause) {
            emit m_workspace.requests.reportFailure(tr("Could not check for float16"), cause);
        });
}

void Float16Check::refresh() {
    Page page;
    if (m_risks) {
        page.paragraph().text(
            m_risks->empty()
                ? tr("On these inputs, no tensor of the main graph would overflow or vanish in float16.")
                : tr("On these inputs, float16 could not hold %1.").arg(quantity(std::ssize(*m_risks), "tensor")),
            m_risks->empty() ? Tone::Good : Tone::Notice);
    } else {
        page.paragraph().action(tr("Check for float16"), [this] {
            m_isAsked = true;
            m_workspace.document.run() ? start() : emit m_workspace.requests.run();
        });
        page.text(tr(" to list the tensors that would overflow or vanish in a cast."), Tone::Muted);
    }
    m_summary->setPage(page);
}

}  // namespace graphstep
