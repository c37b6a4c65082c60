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
    refreshOn(workspace.document, &Document::verdictChanged);
}

void LayoutsView::refresh() {
    const bool wanted = m_workspace.cursor.stage() == Stage::CorrectLayout;
    setCollapsed(!wanted);
    if (!wanted) return;
    if (m_compared.lock() != m_workspace.document.analysis().layouts) compare();
    Page page;
    page.heading(tr("Transposes"));
    addTotals(page);
    addVerdict(page);
    addOutputs(page);
    addPins(page);
    m_text->setPage(page);
}

void LayoutsView::compare() {
    const Analysis& analysis = m_workspace.document.analysis();
    m_compared = analysis.layouts;
    m_totals.reset();
    m_job.replace(
        [analysis](const Progress& progress) {
            Totals totals{transposeTotals(Revision(analysis.layouts, StepId(0)))};
            for (const Planner planner : allPlanners) {
                LayoutOptions options = analysis.options.layout;
                const bool isShown = std::exchange(options.planner, planner) == planner;
                try {
                    const Revision end(isShown ? analysis.layouts
                                               : correctLayout(Revision(analysis.shapes), options, progress));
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
    if (!sizesText(sizes).isEmpty()) page.line().text(sizesText(sizes), Tone::Muted);
}

void LayoutsView::addVerdict(Page& page) {
    const Verdict& verdict = m_workspace.document.verdict();
    const QString message = shortened(verdict.message, 400);
    page.paragraph();
    switch (verdict.state) {
    case Verdict::State::NothingChanged: page.text(tr("The graph is unchanged."), Tone::Muted); break;
    case Verdict::State::Pending: page.text(tr("Verifying…"), Tone::Muted); break;
    case Verdict::State::Equal: page.text("✓ " + message, Tone::Good); break;
    case Verdict::State::Unverified: page.text(message, Tone::Notice); break;
    case Verdict::State::Mismatch:
        page.text("✕ " + message + ' ', Tone::Bad);
        if (verdict.step)
            page.action(tr("Go to step %1").arg(verdict.step.index()),
                        [this, step = verdict.step] { m_workspace.cursor.setStep(step); });
    }
}

void LayoutsView::addOutputs(Page& page) {
    const Analysis& analysis = m_workspace.document.analysis();
    const Revision inferred(analysis.shapes);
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
