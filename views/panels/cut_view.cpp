#include "views/panels/cut_view.h"

#include "core/ir/dim/quantity_text.h"
#include "passes/export/extract.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"

#include <QBoxLayout>

namespace graphstep {

CutView::CutView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Cut"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::cutChanged);
    connect(&workspace.document, &Document::analysisChanged, this, [this] { m_job.cancel(); });
}

void CutView::refresh() {
    const CutMarks& cut = m_workspace.cursor.cut();
    setCollapsed(cut.empty());
    if (cut.empty()) {
        m_job.cancel();
        return present(nullptr, {});
    }
    m_job.replace(
        [analysis = m_workspace.document.analysis(), cut](const Progress& progress) {
            const Revision inferred = analysis.inferred();
            const Model part = extractPart(*analysis.model, inferred, {cut.from.begin(), cut.from.end()},
                                           {cut.until.begin(), cut.until.end()});
            return Part{{part.graph->nodes(), part.graph->values(), Highlight::Kind::Cut},
                        costOf(Revision(inferShape(part.graph, {}, progress))),
                        costOf(inferred)};
        },
        [this](const Part& part) { present(&part, {}); },
        [this](const QString& failure) { present(nullptr, failure); });
}

void CutView::present(const Part* part, const QString& failure) {
    const Highlight lit = part && m_workspace.cursor.subgraph().empty() ? part->members : Highlight();
    if (std::exchange(m_lit, lit) == m_workspace.cursor.highlight() || !lit.empty())
        m_workspace.cursor.setHighlight(lit);

    const Revision inferred = m_workspace.document.analysis().inferred();
    Page page = newPage();
    page.within({}).heading(tr("Cut")).text("   ").action(tr("Clear"), [this] { m_workspace.cursor.setCut({}); });
    for (const auto& [word, side] : {std::pair{tr("from"), &CutMarks::from}, {tr("until"), &CutMarks::until}})
        for (const ValueId id : m_workspace.cursor.cut().*side)
            page.row()
                .text(word, Tone::Muted)
                .cell()
                .link(inferred.link(id))
                .cell()
                .action(
                    "✕",
                    [this, id, marks = side] {
                        CutMarks cut = m_workspace.cursor.cut();
                        (cut.*marks).erase(id);
                        m_workspace.cursor.setCut(std::move(cut));
                    },
                    tr("Remove this mark"));
    if (part) {
        const ExampleSizes& sizes = m_workspace.document.analysis().sizes;
        const auto compare = [&](const QString& what, std::string (*inWords)(const Dim&), const Dim& kept,
                                 const Dim& all) {
            page.line()
                .text(what.arg(shortened(inWords(sizes(kept)), 60)))
                .text(tr(" of %1").arg(shortened(inWords(sizes(all)), 60)), Tone::Muted);
        };
        page.paragraph().text(tr("The part has %1:").arg(quantity(std::ssize(part->members.nodes), "node")),
                              Tone::Strong);
        compare(tr("%1 operations"), countText, part->cost.total.operations, part->whole.total.operations);
        compare(tr("%1 parameters"), countText, part->cost.total.parameters, part->whole.total.parameters);
        compare(tr("%1 peak memory"), bytesText, part->cost.peakBytes, part->whole.peakBytes);
        if (!sizesText(m_workspace.document.analysis()).isEmpty())
            page.line().text(sizesText(m_workspace.document.analysis()), Tone::Muted);
        page.paragraph().action(tr("Export this part…"), [this] { emit m_workspace.requests.exportModel(); });
    }
    if (!failure.isEmpty()) page.paragraph().text(failure, Tone::Bad);
    m_text->setPage(page);
    scrollIntoView();
}

}  // namespace graphstep
