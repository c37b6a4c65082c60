#include "views/panels/rewrite_links.h"

#include "passes/simplify/rewrite.h"
#include "views/common/format.h"

namespace graphstep {
namespace {

constexpr std::size_t maxReplacedNodesListed = 12;

void addLinkToRewrite(Page& page, Cursor& cursor, StepId step) {
    page.action(QObject::tr("step %1").arg(step.index()), [&cursor, step] {
        cursor.setStage(simplifyPass());
        cursor.setStep(step);
    });
    page.text(QObject::tr(" of Simplify"), Tone::Muted);
}

}  // namespace

void addSkipLink(Page& page, const Workspace& workspace, const QString& text, const std::string& skipped) {
    page.action(text, [&requests = workspace.requests, skipped] {
        emit requests.changeOptions([&](PassOptions& options) { options.simplify.skipped.insert(skipped); });
    });
}

void addSkipLinks(Page& page, const Workspace& workspace, StepId step) {
    if (workspace.cursor.stage() != simplifyPass() || step == StepId(0)) return;
    const Rewrite* rewrite = rewriteOf(workspace.revision().history().step(step));
    if (!rewrite) return;
    const std::string rule(rewrite->rule);
    addSkipLink(page.paragraph(), workspace, QObject::tr("Skip this rewrite"), rewrite->key());
    addSkipLink(page.text("   "), workspace, QObject::tr("Skip the rule %1").arg(qtText(rule)), rule);
}

void addRewriteHistory(Page& page, const Workspace& workspace, NodeId node) {
    const Stage stage = workspace.cursor.stage();
    if (stage < simplifyPass()) return;
    const Revision end = workspace.analysis().after(simplifyPass());
    const StepId reached = stage == simplifyPass() ? workspace.revision().step() : end.step();
    if (const StepId removal = stepThatRemoved(end.history(), node); removal && removal <= reached) {
        addLinkToRewrite(page.paragraph().text(QObject::tr("Removed by "), Tone::Notice), workspace.cursor, removal);
        page.text(".", Tone::Muted);
    }
    for (const StepId step : stepsThatMade(end.history(), node)) {
        if (step > reached) break;
        const std::vector<NodeId> replaced = nodesRemovedBy(end.history(), step);
        addLinkToRewrite(page.paragraph().text(QObject::tr("Since "), Tone::Muted), workspace.cursor, step);
        page.text(replaced.empty() ? QObject::tr(" it has its present form") : QObject::tr(" it stands for "),
                  Tone::Muted);
        for (const NodeId old : std::span(replaced).first(std::min(replaced.size(), maxReplacedNodesListed)))
            page.text(old == replaced.front() ? "" : ", ").link(end.link(old));
        if (replaced.size() > maxReplacedNodesListed)
            page.text(QObject::tr(" and %1 more").arg(replaced.size() - maxReplacedNodesListed), Tone::Muted);
        page.text(".", Tone::Muted);
    }
}

}  // namespace graphstep
