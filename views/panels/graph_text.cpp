#include "views/panels/graph_text.h"

#include "core/ir/symbol.h"
#include "views/common/format.h"

#include <QBoxLayout>
#include <QFontDatabase>
#include <QPlainTextEdit>

namespace graphstep {

GraphText::GraphText(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new QPlainTextEdit) {
    m_text->setAccessibleName(tr("Graph as text"));
    m_text->setReadOnly(true);
    m_text->setUndoRedoEnabled(false);
    m_text->setFrameShape(QFrame::NoFrame);
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_text->setMinimumHeight(44);
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setPixelSize(12);
    m_text->setFont(font);
    column().addWidget(m_text);
    connect(&m_appending, &QTimer::timeout, this, &GraphText::appendSome);
    refreshOn(workspace.cursor, &Cursor::moved);
    onGraphChanged([this](bool another) {
        if (!another) return;
        m_job.cancel();
        m_all.clear();
        m_text->clear();
    });
}

void GraphText::refresh() {
    // InferShape edits no node, so all its steps have one text.
    const Revision revision =
        m_workspace.cursor.stage() <= shapePass() ? m_workspace.analysis().inferred() : m_workspace.revision();
    if (std::exchange(m_shown, revision) == revision) return;
    const auto present = [this](const QString& text) {
        if (std::exchange(m_all, text) == text) return;
        m_text->clear();
        m_appended = 0;
        m_appending.start();
        appendSome();
    };
    m_job.replace([revision, rules = m_workspace.analysis().model->rules](
                      const Progress&) { return qtText(Symbol::fromGraph(*revision.graph(), rules).text()); },
                  present, present);
}

void GraphText::appendSome() {
    constexpr qsizetype atATime = 1 << 15;
    QTextCursor end(m_text->document());
    end.movePosition(QTextCursor::End);
    const bool isFirst = m_appended == 0;
    end.insertText(m_all.mid(std::exchange(m_appended, m_appended + atATime), atATime));
    if (isFirst) m_text->moveCursor(QTextCursor::Start);
    if (m_appended >= m_all.size()) m_appending.stop();
}

}  // namespace graphstep
