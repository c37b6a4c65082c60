#include "views/common/text_pane.h"

#include "views/common/controls.h"
#include "views/common/copying.h"

#include <QAbstractTextDocumentLayout>
#include <QWheelEvent>

#include <QClipboard>
#include <QContextMenuEvent>
#include <QGuiApplication>
#include <QMenu>
#include <QMimeData>
#include <QTextBlock>
#include <cmath>

namespace graphstep {

TextPane::TextPane(Cursor& cursor, const QString& accessibleName, QWidget* parent) : QTextBrowser(parent) {
    setObjectName("pane");
    setAccessibleName(accessibleName);
    setFrameShape(NoFrame);
    setOpenLinks(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    document()->setDocumentMargin(0);
    hide();
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            [this](const QSizeF& size) { setFixedHeight(static_cast<int>(std::ceil(size.height()))); });
    connect(this, &QTextBrowser::anchorClicked, this, [this, &cursor](const QUrl& address) {
        const std::size_t index = address.fragment().toUInt();
        if (index >= m_targets.size()) return;
        const Page::Target target = m_targets[index];  // Following it may replace the page.
        if (target.action)
            target.action();
        else
            cursor.reveal(target.graph.value_or(cursor.subgraph()), target.selection);
    });
}

void TextPane::setPage(const Page& page) {
    m_targets = page.targets();
    const QString markup = page.markup();
    if (std::exchange(m_markup, markup) != markup) setHtml(markup);
    setFocusPolicy(m_targets.empty() ? Qt::ClickFocus : Qt::StrongFocus);
    setVisible(!page.empty());
}

QMimeData* TextPane::createMimeDataFromSelection() const {
    auto* data = new QMimeData;
    data->setText(textToCopyFrom(this));
    return data;
}

void TextPane::contextMenuEvent(QContextMenuEvent* event) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const auto offer = [&](const QString& title, const QString& text) {
        menu->addAction(title, [text] { QGuiApplication::clipboard()->setText(withoutLayoutMarks(text)); });
    };
    if (textCursor().hasSelection()) offer(tr("Copy"), textToCopyFrom(this));
    offer(tr("Copy This Paragraph"),
          cursorForPosition(event->pos()).block().text().replace(QChar::LineSeparator, '\n'));
    offer(tr("Copy All"), toPlainText());
    menu->popup(event->globalPos());
}

/// Tab goes straight to a link, since the pane itself has no way to show that it has the keys.
void TextPane::focusInEvent(QFocusEvent* event) {
    QTextBrowser::focusInEvent(event);
    const bool forward = event->reason() == Qt::TabFocusReason;
    if (m_targets.empty() || (!forward && event->reason() != Qt::BacktabFocusReason)) return;
    moveCursor(forward ? QTextCursor::Start : QTextCursor::End);
    focusNextPrevChild(forward);
}

bool TextPane::focusNextPrevChild(bool next) {
    const bool moved = QTextBrowser::focusNextPrevChild(next);
    if (hasFocus()) scrollToShow(*this, cursorRect());
    return moved;
}

void TextPane::wheelEvent(QWheelEvent* event) {
    event->ignore();  // The column around it scrolls.
}

}  // namespace graphstep
