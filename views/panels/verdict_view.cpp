#include "views/panels/verdict_view.h"

#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/panels/rewrite_links.h"

#include <QBoxLayout>

namespace graphstep {
namespace {

/// Of the nodes' outputs.
std::pair<std::int64_t, std::int64_t> knownAndAllShapes(const Revision& end) {
    std::pair<std::int64_t, std::int64_t> counts;
    forEachGraph(end, [&](const Revision& graph, const SubgraphPath&, const std::string&) {
        for (std::size_t index = 0; index < graph.history().valueCount(); ++index) {
            const ValueId id(index);
            if (!graph.has(id) || !graph.value(id).producer) continue;
            counts.first += graph.fact(id).shapeKnown() || graph.fact(id).sequence ? 1 : 0;
            ++counts.second;
        }
    });
    return counts;
}

}  // namespace

VerdictView::VerdictView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Verdicts"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.document, &Document::verdictChanged);
    refreshOn(workspace.document, &Document::runChanged);
}

void VerdictView::refresh() {
    Page page = newPage();
    page.within({});
    addShapes(page);
    if (m_workspace.cursor.stage() > shapePass()) addVerification(page);
    addRun(page);
    m_text->setPage(page);
}

void VerdictView::addShapes(Page& page) {
    const Revision end = m_workspace.document.analysis().inferred();
    if (m_counted.lock() != end.sharedHistory()) m_knownAndAll = knownAndAllShapes(end);
    m_counted = end.sharedHistory();
    const auto [known, all] = m_knownAndAll;
    page.paragraph();
    for (const HistoryPtr& history : m_workspace.document.analysis().histories) {
        const auto& problems = history->problems();
        const auto first = std::ranges::find(problems, Problem::Kind::Conflict, &Problem::kind);
        if (first == problems.end()) continue;
        const auto count = std::ranges::count(problems, Problem::Kind::Conflict, &Problem::kind);
        page.text("✕ " + quantity(count, history == end.sharedHistory() ? "conflict" : "problem") + ". ", Tone::Bad);
        if (first->node || first->value) page.link({"Show the first", first->node, first->value});
        return;
    }
    if (known < all)
        page.text(tr("%1 of %2 shapes are known.").arg(known).arg(all), Tone::Notice);
    else
        page.text(all == 1 ? tr("✓ The one shape is known.") : tr("✓ All %1 are known.").arg(quantity(all, "shape")),
                  Tone::Good);
}

void VerdictView::addVerification(Page& page) {
    constexpr qsizetype longestAtFirst = 130;
    const Verdict& verdict = m_workspace.document.verdict();
    const QString message = shortened(verdict.message, m_isWhole ? 1000 : longestAtFirst);
    const auto say = [&](const QString& sign, Tone tone) {
        page.paragraph().text(sign + message + ' ', tone);
        if (shortened(verdict.message, longestAtFirst + 1).size() <= longestAtFirst) return;
        page.action(m_isWhole ? tr("less") : tr("more"), [this] {
            m_isWhole = !m_isWhole;
            invalidate();
        });
    };
    switch (verdict.state) {
    case Verdict::State::NothingChanged:
        if (m_workspace.cursor.stage().pass()) page.paragraph().text(tr("The graph is unchanged."), Tone::Muted);
        break;
    case Verdict::State::Pending: page.paragraph().text(tr("Verifying…"), Tone::Muted); break;
    case Verdict::State::Equal: say("✓ ", Tone::Good); break;
    case Verdict::State::Unverified: say({}, Tone::Notice); break;
    case Verdict::State::Mismatch:
        say("✕ ", Tone::Bad);
        if (verdict.pass)
            page.line().action(tr("Go to step %1").arg(verdict.step.index()), [&cursor = m_workspace.cursor, verdict] {
                cursor.reveal(verdict.path, {});
                cursor.setStage(verdict.pass);
                cursor.setStep(verdict.step);
            });
        if (!verdict.rewrite.empty())
            addSkipLink(page.text("   "), m_workspace, tr("Skip that rewrite"), verdict.rewrite);
    }
}

void VerdictView::addRun(Page& page) {
    const auto& run = m_workspace.document.run();
    if (!run) return;
    const RunRecord& record = run->record;
    const Revision end = m_workspace.document.analysis().end();
    const auto failures = std::ranges::count(record.nodes, NodeRun::State::Failed, &NodeRun::state);
    if (failures > 0) page.paragraph().text(tr("✕ %1 failed to run.").arg(quantity(failures, "node")), Tone::Bad);
    if (end.has(record.firstNan))
        page.paragraph().text(tr("✕ The first NaN is in "), Tone::Bad).link(end.link(record.firstNan));
    else if (failures == 0 && !record.firstNan)
        page.paragraph().text(tr("✓ It ran with no NaN."), Tone::Good);
}

}  // namespace graphstep
