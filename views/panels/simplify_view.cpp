#include "views/panels/simplify_view.h"

#include "passes/simplify/rules.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/panels/rewrite_links.h"

#include <QBoxLayout>

namespace graphstep {

SimplifyView::SimplifyView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Simplify results"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
}

void SimplifyView::refresh() {
    const bool wanted = m_workspace.cursor.stage() == simplifyPass();
    setCollapsed(!wanted);
    if (!wanted) return;
    const Analysis& analysis = m_workspace.document.analysis();
    const bool isOn = analysis.options.simplify.enabled;
    Page page = newPage();
    page.heading(tr("Simplify")).text("   ").action(isOn ? tr("Turn off") : tr("Turn on"), [this, isOn] {
        setEnabledTo(!isOn);
    });
    if (isOn) {
        const Revision end = analysis.after(simplifyPass());
        if (m_counted.lock() != end.sharedHistory()) m_counts.emplace(end);
        m_counted = end.sharedHistory();
        page.paragraph().text(tr("%1 → %2")
                                  .arg(m_counts->nodes.before)
                                  .arg(quantity(static_cast<std::int64_t>(m_counts->nodes.after), "node")),
                              Tone::Strong);
        addRules(page);
        addSkipped(page);
        addOperators(page);
    }
    m_text->setPage(page);
}

void SimplifyView::setEnabledTo(bool enabled) {
    if (!enabled) m_workspace.cursor.setStage(shapePass());
    emit m_workspace.requests.changeOptions([enabled](PassOptions& options) {
        options.simplify.enabled = enabled;
        if (!enabled) options.convert = {};
    });
}

void SimplifyView::addRules(Page& page) {
    if (!m_counts->rewrites.empty()) page.heading(tr("Rewrites"));
    const Revision end = m_workspace.document.analysis().after(simplifyPass());
    for (const simplifying::Rule& rule : simplifying::allRules()) {
        if (!m_counts->rewrites.contains(rule.id)) continue;
        const auto showFirst = [&cursor = m_workspace.cursor, end, id = rule.id] {
            const std::vector<LocatedRewrite> all = rewritesOf(end);
            const auto first =
                std::ranges::find(all, id, [](const LocatedRewrite& each) { return each.rewrite->rule; });
            cursor.reveal(first->path, {});
            cursor.setStep(first->step);
        };
        page.row().action(qtText(rule.id), showFirst, qtText(rule.summary));
        page.cell().text(QString::number(m_counts->rewrites.at(rule.id)));
        addSkipLink(page.cell(), m_workspace, tr("skip"), std::string(rule.id));
    }
}

void SimplifyView::addSkipped(Page& page) {
    const std::set<std::string>& skipped = m_workspace.document.analysis().options.simplify.skipped;
    if (!skipped.empty()) page.heading(tr("Skipped"));
    for (const std::string& entry : skipped)
        page.line().text(shortened(entry, 80) + "  ").action(tr("restore"), [this, entry] {
            emit m_workspace.requests.changeOptions(
                [&](PassOptions& options) { options.simplify.skipped.erase(entry); });
        });
}

void SimplifyView::addOperators(Page& page) {
    bool hasHeading = false;
    for (const auto& [type, change] : m_counts->operators) {
        if (change.before == change.after) continue;
        if (!std::exchange(hasHeading, true)) page.heading(tr("Operators")).headerRow({"", tr("before"), tr("after")});
        page.row().text(shortened(type, 20)).cell().text(QString::number(change.before), Tone::Muted);
        page.cell().text(QString::number(change.after));
    }
}

}  // namespace graphstep
