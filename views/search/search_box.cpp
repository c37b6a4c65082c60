#include "views/search/search_box.h"

#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/theme.h"

#include <QAction>
#include <QBoxLayout>
#include <QCoreApplication>
#include <QKeyEvent>
#include <QLabel>
#include <QPointer>
#include <QTreeWidget>

namespace graphstep {

SearchBox::SearchBox(const Workspace& workspace, std::function<Commands()> commands, QWidget* parent)
    : QLineEdit(parent), m_workspace(workspace), m_commands(std::move(commands)), m_list(new QTreeWidget(this)),
      m_count(plainLabel({}, "muted")) {
    m_count->setAccessibleName(tr("Match count"));
    auto* inside = new QHBoxLayout(this);
    inside->setContentsMargins(0, 0, 8, 0);
    inside->addWidget(m_count, 0, Qt::AlignRight);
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
    const auto forget = [this] {
        dismiss();
        m_matches.reset();
        m_current.reset();
        showCount();
    };
    connect(this, &QLineEdit::textChanged, this, [this, forget] {
        if (text().isEmpty()) forget();
        if (text().isEmpty() && m_workspace.cursor.highlight().kind == Highlight::Kind::Match)
            m_workspace.cursor.setHighlight({});
    });
    connect(&workspace.document, &Document::analysisChanged, this,
            [this, forget](bool another) { another ? clear() : forget(); });
    // The ids of a match are those of one stage's graph.
    connect(&workspace.cursor, &Cursor::moved, this, [this, forget, stage = workspace.cursor.stage()]() mutable {
        if (std::exchange(stage, m_workspace.cursor.stage()) != m_workspace.cursor.stage()) forget();
    });
    connect(&workspace.cursor, &Cursor::subgraphChanged, this, &SearchBox::dismiss);
}

void SearchBox::search() {
    m_matches.reset();
    m_current.reset();
    if (text().trimmed().isEmpty()) return dismiss();
    if (!m_workspace.document.isOpen()) return list({});
    find([this] { list({}); });
}

void SearchBox::find(std::function<void()> found) {
    const Cursor& cursor = m_workspace.cursor;
    const Revision main = cursor.subgraph().empty() ? m_workspace.revision()
                                                    : m_workspace.document.analysis().after(cursor.stage().shownPass());
    m_job.replace([main, shown = cursor.subgraph(), query = text().trimmed(), notation = m_workspace.notation()](
                      const Progress& progress) { return findMatches(main, shown, query, notation, progress); },
                  [this, found = std::move(found)](Matches matches) {
                      m_matches = std::move(matches);
                      m_workspace.cursor.setHighlight(m_matches->all);
                      showCount();
                      found();
                  },
                  [this](const QString& failure) { list(failure); });
}

void SearchBox::findNext(int direction) {
    if (text().trimmed().isEmpty() || !m_workspace.document.isOpen()) return setFocus();
    if (!m_matches) return find([this, direction] { findNext(direction); });
    const std::size_t count = m_matches->best.size();
    if (count > 0) goToMatch(m_current ? (*m_current + count + direction) % count : direction > 0 ? 0 : count - 1);
}

void SearchBox::goToMatch(std::size_t index) {
    m_current = index;
    showCount();
    const Match match = m_matches->best[index];
    m_workspace.cursor.reveal(match.graph, match.selection);
}

void SearchBox::showCount() {
    m_count->setText(!m_matches  ? QString()
                     : m_current ? tr("%1 of %2").arg(*m_current + 1).arg(m_matches->count)
                                 : tr("%1 found").arg(m_matches->count));
    setTextMargins(0, 0, m_count->text().isEmpty() ? 0 : m_count->sizeHint().width() + 4, 0);
}

void SearchBox::addRow(const QString& title, const QString& detail, std::function<void()> choose) {
    auto* row = new QTreeWidgetItem(m_list, {title.simplified(), detail.simplified()});
    row->setForeground(1, Theme::current().mutedText);
    row->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    row->setDisabled(!choose);
    m_choices.push_back(std::move(choose));
}

void SearchBox::list(const QString& note) {
    constexpr std::size_t aheadOfCommands = 6;
    constexpr std::size_t mostListed = 300;
    m_list->clear();
    m_choices.clear();
    const std::size_t listed = m_matches ? std::min(m_matches->best.size(), mostListed) : 0;
    const auto addMatches = [this](std::size_t first, std::size_t end) {
        for (std::size_t index = first; index < end; ++index)
            addRow(m_matches->best[index].title, m_matches->best[index].detail, [this, index] { goToMatch(index); });
    };
    const QStringList words = text().split(' ', Qt::SkipEmptyParts);
    const Commands commands = m_commands();
    const auto addCommands = [&](bool opensModel) {
        for (const auto& [name, command] : commands) {
            const auto isInName = [&title = name](const QString& word) {
                return title.contains(word, Qt::CaseInsensitive);
            };
            if (!command->isEnabled() || command->property("opensModel").toBool() != opensModel ||
                !std::ranges::all_of(words, isInName))
                continue;
            addRow(name, command->shortcut().toString(QKeySequence::NativeText), [this, action = QPointer(command)] {
                clear();
                if (action) action->trigger();
            });
        }
    };
    addMatches(0, std::min(listed, aheadOfCommands));
    addCommands(false);
    addMatches(aheadOfCommands, listed);
    if (m_matches && m_matches->count > listed) addRow(tr("and %1 more").arg(m_matches->count - listed), {}, {});
    addCommands(true);
    if (m_choices.empty()) addRow(note.isEmpty() ? tr("Nothing matches") : note, {}, {});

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
