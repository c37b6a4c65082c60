#include "views/search/search_box.h"

#include "views/common/format.h"
#include "views/common/theme.h"

#include <QAction>
#include <QCoreApplication>
#include <QKeyEvent>
#include <QPointer>
#include <QTreeWidget>

namespace graphstep {

SearchBox::SearchBox(const Workspace& workspace, std::function<Commands()> commands, QWidget* parent)
    : QLineEdit(parent), m_workspace(workspace), m_commands(std::move(commands)), m_list(new QTreeWidget(this)) {
    setAccessibleName(tr("Search"));
    setPlaceholderText(tr("Search nodes, tensors, commands  Ctrl+K"));
    setToolTip(tr("A name, operator, attribute or shape, a /regular expression/, or a chain such as Conv > Relu"));
    m_list->setAccessibleName(tr("Search results"));
    m_list->setObjectName("results");
    m_list->setColumnCount(2);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->setFocusProxy(this);
    m_list->setColumnWidth(0, 330);
    m_list->hide();
    connect(this, &QLineEdit::textEdited, this, &SearchBox::search);
    connect(m_list, &QTreeWidget::clicked, this, [this](const QModelIndex& index) { chooseRow(index.row()); });
    connect(&workspace.document, &Document::analysisChanged, this, &SearchBox::dismiss);
    connect(&workspace.cursor, &Cursor::subgraphChanged, this, &SearchBox::dismiss);
}

void SearchBox::search() {
    const QString query = text().trimmed();
    if (query.isEmpty()) return dismiss();
    if (!m_workspace.document.isOpen()) return list({}, {});
    const Cursor& cursor = m_workspace.cursor;
    const Revision main = cursor.subgraph().empty() ? m_workspace.revision()
                                                    : m_workspace.document.analysis().after(cursor.stage().shownPass());
    m_job.replace([main, shown = cursor.subgraph(),
                   query](const Progress& progress) { return findMatches(main, shown, query, progress); },
                  [this](const Matches& matches) { list(matches, {}); },
                  [this](const QString& failure) { list({}, failure); });
}

void SearchBox::addRow(const QString& title, const QString& detail, std::function<void()> choose) {
    auto* row = new QTreeWidgetItem(m_list, {title.simplified(), detail.simplified()});
    row->setForeground(1, Theme::current().mutedText);
    row->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    row->setDisabled(!choose);
    m_choices.push_back(std::move(choose));
}

void SearchBox::list(const Matches& matches, const QString& note) {
    constexpr std::size_t aheadOfCommands = 6;
    m_list->clear();
    m_choices.clear();
    const auto addMatches = [this](std::span<const Match> some) {
        for (const Match& match : some)
            addRow(match.title, match.detail,
                   [this, match] { m_workspace.cursor.reveal(match.graph, match.selection); });
    };
    const QStringList words = text().split(' ', Qt::SkipEmptyParts);
    const std::span best(matches.best);
    const std::size_t leading = std::min(best.size(), aheadOfCommands);
    addMatches(best.first(leading));
    for (const auto& [name, command] : m_commands())
        if (command->isEnabled() && std::ranges::all_of(words, [&title = name](const QString& word) {
                return title.contains(word, Qt::CaseInsensitive);
            }))
            addRow(name, command->shortcut().toString(QKeySequence::NativeText), [this, action = QPointer(command)] {
                clear();
                if (action) action->trigger();
            });
    addMatches(best.subspan(leading));
    const std::size_t unlisted = matches.count - best.size();
    if (unlisted > 0) addRow(tr("and %1 more").arg(unlisted), {}, {});
    if (m_choices.empty()) addRow(note.isEmpty() ? tr("Nothing matches") : note, {}, {});
    m_workspace.cursor.setHighlight(matches.all);

    // A child of the window and not a popup, so that the keyboard stays with the field.
    if (m_list->parentWidget() != window()) m_list->setParent(window());
    const QSize size(520, std::min(m_list->topLevelItemCount(), 12) * m_list->sizeHintForRow(0) + 12);
    m_list->setGeometry({mapTo(window(), QPoint(width() - size.width(), height() + 4)), size});
    m_list->setCurrentItem(m_list->topLevelItem(0));
    m_list->show();
    m_list->raise();
    if (m_chooseWhenListed) chooseRow(0);
}

void SearchBox::chooseRow(int row) {
    m_chooseWhenListed = false;
    if (row < 0 || !m_choices[row]) return;
    const std::function<void()> choose = m_choices[row];
    dismiss();
    clearFocus();
    choose();
}

void SearchBox::dismiss() {
    m_job.cancel();
    m_chooseWhenListed = false;
    if (m_list->isVisible()) m_workspace.cursor.setHighlight({});
    m_list->hide();
}

void SearchBox::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Escape:
        clear();
        dismiss();
        return clearFocus();
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (!m_list->isVisible() && !m_job.isRunning()) return search();
        m_chooseWhenListed = m_job.isRunning();
        if (!m_chooseWhenListed) chooseRow(m_list->currentIndex().row());
        return;
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
        if (!m_list->isVisible()) return search();
        QCoreApplication::sendEvent(m_list, event);
        return event->accept();
    default: QLineEdit::keyPressEvent(event);
    }
}

void SearchBox::focusOutEvent(QFocusEvent* event) {
    dismiss();
    QLineEdit::focusOutEvent(event);
}

}  // namespace graphstep
