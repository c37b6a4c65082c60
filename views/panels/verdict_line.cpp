#include "views/panels/verdict_line.h"

#include "views/common/format.h"
#include "views/panels/rewrite_links.h"

namespace graphstep {

void addVerdict(Page& page, const Workspace& workspace) {
    const Verdict& verdict = workspace.document.verdict();
    const QString message = shortened(verdict.message, 600);
    page.paragraph();
    switch (verdict.state) {
    case Verdict::State::NothingChanged: page.text(QObject::tr("The graph is unchanged."), Tone::Muted); break;
    case Verdict::State::Pending: page.text(QObject::tr("Verifying…"), Tone::Muted); break;
    case Verdict::State::Equal: page.text("✓ " + message, Tone::Good); break;
    case Verdict::State::Unverified: page.text(message, Tone::Notice); break;
    case Verdict::State::Mismatch:
        page.text("✕ " + message + ' ', Tone::Bad);
        if (verdict.pass)
            page.action(QObject::tr("Go to step %1").arg(verdict.step.index()), [&cursor = workspace.cursor, verdict] {
                cursor.reveal(verdict.path, {});
                cursor.setStage(verdict.pass);
                cursor.setStep(verdict.step);
            });
        if (!verdict.rewrite.empty())
            addSkipLink(page.text("   "), workspace, QObject::tr("Skip that rewrite"), verdict.rewrite);
    }
}

}  // namespace graphstep
