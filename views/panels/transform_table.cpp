#include "views/panels/transform_table.h"

#include "core/ir/dim/quantity_text.h"
#include "passes/layout/transforms.h"
#include "views/common/brief_names.h"
#include "views/common/format.h"
#include "views/common/sheet.h"
#include "views/common/text_pane.h"

#include <QBoxLayout>

#include <cmath>

namespace graphstep {
namespace {

/// Those that move the most come first. A removed transpose has no change.
std::vector<TransformInfo> insertedAndRemoved(const Revision& end, const ExampleSizes& sizes) {
    std::vector<TransformInfo> rows = listTransforms(end);
    for (TransformInfo& row : rows) row.bytes = sizes(row.bytes);
    std::ranges::stable_sort(rows, std::greater(),
                             [](const TransformInfo& row) { return std::fmin(sizeForRanking(row.bytes), HUGE_VAL); });
    for (std::size_t index = 1; index <= end.step().index(); ++index)
        if (const Step& step = end.history().step(StepId(index)); step.kind == Step::Kind::Removed && step.node)
            rows.push_back({.node = step.node, .step = StepId(index), .bytes = 0});
    return rows;
}

}  // namespace

TransformTable::TransformTable(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_table(new SheetView(tr("Transforms"))),
      m_none(new TextPane(workspace.cursor, tr("No transforms"))) {
    column().addWidget(m_none);
    column().addWidget(m_table, 1);
}

void TransformTable::refresh() {
    const Revision end = m_workspace.analysis().after(layoutPass());
    const auto rows =
        std::make_shared<const std::vector<TransformInfo>>(insertedAndRemoved(end, m_workspace.analysis().sizes));
    const auto change = [rows](std::size_t row) {
        return (*rows)[row].change.changes() ? qtText((*rows)[row].change.text()) : tr("removed");
    };
    const auto moved = [rows](std::size_t row) {
        if ((*rows)[row].convertsWeight) return tr("weight, once");
        return (*rows)[row].bytes == Dim(0) ? tr("nothing") : shortened(bytesText((*rows)[row].bytes));
    };
    const QString note = sizesText(m_workspace.analysis());
    m_table->setSheet(
        {rows->size(),
         {{tr("node"),
           190,
           [end, rows](std::size_t row) { return shortened(end.link((*rows)[row].node).text); },
           {},
           true},
          {tr("change"), 130, change},
          {tr("moves"), 90, moved, [rows](std::size_t row) { return sizeForRanking((*rows)[row].bytes); }},
          {note.isEmpty() ? tr("why") : tr("why (bytes are %1)").arg(note), 200,
           [end, rows, notation = m_workspace.notation()](std::size_t row) {
               return briefText(notation.applied(end.at((*rows)[row].step).describe().detail));
           }}},
         [this, rows](std::size_t row) {
             m_workspace.cursor.setStage(layoutPass());
             m_workspace.cursor.setStep((*rows)[row].step);
             m_workspace.cursor.reveal({.node = (*rows)[row].node});
         }});
    Page page = newPage();
    std::size_t nested = 0;
    forEachGraph(end, [&](const Revision& graph, const SubgraphPath& path, const std::string& prefix) {
        constexpr std::size_t mostListed = 4;
        const std::size_t count = path.empty() ? 0 : listTransforms(graph).size();
        if (count == 0 || ++nested > mostListed) return;
        SubgraphPath whole = m_workspace.cursor.subgraph();
        whole.insert(whole.end(), path.begin(), path.end());
        page.text(nested == 1 ? tr("In subgraphs: ") : QString(", "), Tone::Muted);
        page.action(tr("%1 in %2").arg(count).arg(shortened(prefix, 80).chopped(1)),
                    [this, whole] { m_workspace.cursor.reveal(whole, {}); });
    });
    if (rows->empty() && nested == 0)
        page.paragraph().text(tr("No transpose is needed. Choose another layout in the tool bar to see some."),
                              Tone::Muted);
    m_none->setPage(page);
}

}  // namespace graphstep
