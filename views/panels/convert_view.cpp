#include "views/panels/convert_view.h"

#include "core/formats/format.h"
#include "passes/simplify/rewrite.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"

#include <QBoxLayout>

namespace graphstep {

ConvertView::ConvertView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Convert results"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
}

void ConvertView::refresh() {
    const bool wanted = m_workspace.cursor.stage() == convertPass();
    setCollapsed(!wanted);
    if (!wanted) return;
    const Analysis& analysis = m_workspace.document.analysis();
    const ConvertOptions& options = analysis.options.convert;
    Page page = newPage();
    page.heading(tr("Convert")).text("   ").action(options.enabled ? tr("Turn off") : tr("Turn on"), [this, options] {
        if (options.enabled) m_workspace.cursor.setStage(layoutPass());
        request({.enabled = !options.enabled});
    });
    if (options.enabled) {
        addTargets(page, options);
        addResult(page, analysis.after(convertPass()));
    }
    m_text->setPage(page);
}

void ConvertView::request(const ConvertOptions& options) {
    emit m_workspace.requests.changeOptions([&](PassOptions& all) { all.convert = options; });
}

void ConvertView::addTargets(Page& page, const ConvertOptions& chosen) {
    page.paragraph().text(tr("To"), Tone::Muted);
    for (const Format& format : formats()) {
        if (!format.convertsAt) continue;
        page.text("   ");
        if (format.name == chosen.format)
            page.text(chosen.opset == 0 ? format.title : tr("%1, opset %2").arg(format.title).arg(chosen.opset),
                      Tone::Strong);
        else
            page.action(format.title, [this, &format] { request({true, std::string(format.name)}); });
    }
    if (chosen.opset != 0) return;
    page.line().action(chosen.halfWeights ? tr("Store weights as float32") : tr("Store weights as float16"),
                       [this, chosen] { request({true, chosen.format, 0, !chosen.halfWeights}); });
}

void ConvertView::addResult(Page& page, const Revision& end) {
    if (const auto& refusals = end.history().problems(); !refusals.empty()) {
        page.paragraph().text(tr("%1 cannot be converted. Problems lists each with its reason.")
                                  .arg(quantity(std::ssize(refusals), "node")),
                              Tone::Bad);
        return;
    }
    page.paragraph().action(tr("Export…"), [this] { emit m_workspace.requests.exportModel(); });
    if (m_counted.lock() != end.sharedHistory()) {
        m_operators.clear();
        for (const auto& [type, change] : SimplifyCounts(end).operators)
            if (change.after > 0) m_operators[type] = change.after;
    }
    m_counted = end.sharedHistory();
    page.heading(tr("Operators"));
    for (const auto& [type, count] : m_operators)
        page.row().text(shortened(type, 28)).cell().text(QString::number(count));
}

}  // namespace graphstep
