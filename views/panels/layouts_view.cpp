#include "views/panels/layouts_view.h"

#include "core/ir/dim/quantity_text.h"
#include "core/ir/error.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"

#include <QBoxLayout>
#include <QMenu>

namespace graphstep {
namespace {

constexpr std::array allPlanners{Planner::FewestBytes, Planner::Classic};
constexpr std::size_t mostOutputsListed = 12;

}  // namespace

LayoutsView::LayoutsView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Layouts"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
}

void LayoutsView::refresh() {
    const bool wanted = m_workspace.cursor.stage() == layoutPass();
    setCollapsed(!wanted);
    if (!wanted) return;
    if (m_compared.lock() != m_workspace.document.analysis().joined) compare();
    Page page = newPage();
    page.heading(tr("Transposes"));
    addTotals(page);
    addOutputs(page);
    addPins(page);
    m_text->setPage(page);
}

void LayoutsView::compare() {
    const Analysis& analysis = m_workspace.document.analysis();
    m_compared = analysis.joined;
    m_totals.reset();
    m_job.replace(
        [analysis](const Progress& progress) {
            const Revision start = analysis.after(PassId(layoutPass().index() - 1));
            Totals totals{transposeTotals(start)};
            forEachGraph(
                analysis.after(layoutPass()), [&](const Revision& graph, const SubgraphPath&, const std::string&) {
                    totals.weights += std::ranges::count_if(listTransforms(graph), &TransformInfo::convertsWeight);
                });
            for (const Planner planner : allPlanners) {
                LayoutOptions options = analysis.options.layout;
                const bool isShown = std::exchange(options.planner, planner) == planner;
                try {
                    const Revision end =
                        isShown ? analysis.after(layoutPass()) : Revision(correctLayout(start, options, progress));
                    totals.byPlanner[int(planner)] = transposeTotals(end);
                } catch (const Error&) {
                    totals.byPlanner[int(planner)].reset();
                }
            }
            return totals;
        },
        [this](const Totals& totals) {
            m_totals = totals;
            invalidate();
        },
        [this](const QString& cause) {
            emit m_workspace.requests.reportFailure(tr("Could not compare the planners"), cause);
        });
}

void LayoutsView::addTotals(Page& page) {
    const ExampleSizes& sizes = m_workspace.document.analysis().sizes;
    const auto addCells = [&](const TransposeTotals* totals) {
        if (!totals) {
            page.cell().text(m_totals ? "–" : "…", Tone::Muted).cell();
            return;
        }
        page.cell().text(QString::number(totals->count));
        page.cell().text(shortened(bytesText(sizes(totals->bytes)), 60), Tone::Muted);
    };
    page.row().text(tr("as written"));
    addCells(m_totals ? &m_totals->written : nullptr);
    for (const Planner planner : allPlanners) {
        const QString name = planner == Planner::Classic ? tr("classic") : tr("fewest bytes");
        const auto choose = [this, planner] {
            emit m_workspace.requests.changeOptions(
                [planner](PassOptions& options) { options.layout.planner = planner; });
        };
        if (planner == m_workspace.document.analysis().options.layout.planner)
            page.row().text(name, Tone::Strong);
        else
            page.row().action(name, choose, tr("Use this planner"));
        addCells(m_totals && m_totals->byPlanner[int(planner)] ? &*m_totals->byPlanner[int(planner)] : nullptr);
    }
    if (m_totals && m_totals->weights > 0)
        page.line().text(tr("%1 converted once, at no cost to a run.").arg(quantity(m_totals->weights, "weight")),
                         Tone::Muted);
    if (!sizesText(m_workspace.document.analysis()).isEmpty())
        page.line().text(sizesText(m_workspace.document.analysis()), Tone::Muted);
}

void LayoutsView::addOutputs(Page& page) {
    const Analysis& analysis = m_workspace.document.analysis();
    const Revision inferred = analysis.inferred();
    const auto& wanted = analysis.options.layout.outputs;
    std::size_t listed = 0;
    for (const ValueId id : inferred.outputs()) {
        const std::string& name = inferred.value(id).name;
        const int rank = inferred.fact(id).rank().value_or(0);
        if (rank < 3 || ++listed > mostOutputsListed) continue;
        if (listed == 1) page.heading(tr("Output layouts"));
        page.row().text(shortened(name, 60)).cell();
        page.action((wanted.contains(name) ? qtText(wanted.at(name).text()) : tr("as written")) + " ▾",
                    [this, name, rank] { chooseOutputLayout(name, rank); });
    }
}

void LayoutsView::chooseOutputLayout(const std::string& name, int rank) {
    const auto choose = [this, name](const Layout& layout) {
        emit m_workspace.requests.changeOptions([&](PassOptions& options) {
            options.layout.outputs.erase(name);
            if (layout.defined()) options.layout.outputs[name] = layout;
        });
    };
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(tr("as written"), this, [choose] { choose({}); });
    for (const QString& layout : commonLayouts(rank))
        menu->addAction(layout, this, [choose, layout] { choose(Layout(layout.toStdString())); });
    menu->addAction(tr("Other…"), this, [this, choose] { askLayout(this, choose); });
    menu->popup(QCursor::pos());
}

void LayoutsView::addPins(Page& page) {
    const auto& pins = m_workspace.document.analysis().options.layout.pins;
    if (!pins.empty()) page.heading(tr("Pins"));
    for (const auto& pin : pins) {
        page.row().text(shortened(pin.first, 60)).cell().layout(pin.second).cell();
        page.action(tr("unpin"), [this, name = pin.first] {
            emit m_workspace.requests.changeOptions([&](PassOptions& options) { options.layout.pins.erase(name); });
        });
    }
}

}  // namespace graphstep
