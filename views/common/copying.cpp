#include "views/common/copying.h"

#include <QAbstractItemView>
#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTextDocumentFragment>
#include <QTextEdit>

namespace graphstep {
namespace {

constexpr qsizetype mostCellsCopied = 200'000;

template <class Editor>
QString selectionOrAll(const Editor& editor) {
    const QTextCursor selection = editor.textCursor();
    return withoutLayoutMarks(selection.hasSelection() ? selection.selection().toPlainText() : editor.toPlainText());
}

}  // namespace

QString tableText(const QAbstractItemView& table, bool onlySelection) {
    const QAbstractItemModel& model = *table.model();
    QStringList lines;
    qsizetype cells = 0;
    const auto addRows = [&](const QModelIndex& parent, int top, int bottom, int left, int right) {
        for (int row = top; row <= bottom && cells < mostCellsCopied; ++row) {
            QStringList texts;
            for (int column = left; column <= right; ++column)
                texts << (row < 0 ? model.headerData(column, Qt::Horizontal) : model.index(row, column, parent).data())
                             .toString()
                             .simplified();
            cells += texts.size();
            lines << texts.join('\t');
        }
    };
    if (!onlySelection) addRows({}, -1, model.rowCount() - 1, 0, model.columnCount() - 1);
    for (const QItemSelectionRange& range : onlySelection ? table.selectionModel()->selection() : QItemSelection())
        addRows(range.parent(), range.top(), range.bottom(), range.left(), range.right());
    if (cells >= mostCellsCopied) lines << QObject::tr("(cut after %1 cells)").arg(cells);
    return lines.join('\n');
}

void offerCopying(QAbstractItemView& table) {
    table.setContextMenuPolicy(Qt::ActionsContextMenu);
    for (const bool onlySelection : {true, false})
        table.addAction(
            onlySelection ? QObject::tr("Copy") : QObject::tr("Copy the Whole Table"), &table,
            [&table, onlySelection] { QGuiApplication::clipboard()->setText(tableText(table, onlySelection)); });
}

QString textToCopyFrom(const QWidget* widget) {
    if (const auto* table = qobject_cast<const QAbstractItemView*>(widget))
        return tableText(*table, table->selectionModel()->hasSelection());
    if (const auto* editor = qobject_cast<const QTextEdit*>(widget)) return selectionOrAll(*editor);
    if (const auto* editor = qobject_cast<const QPlainTextEdit*>(widget)) return selectionOrAll(*editor);
    const auto* label = qobject_cast<const QLabel*>(widget);
    return !label ? QString() : label->hasSelectedText() ? label->selectedText() : label->text();
}

QString withoutLayoutMarks(QString text) {
    return text.remove(QChar(0x2060)).remove(QChar(0x200B)).remove(QChar(0x2009));
}

}  // namespace graphstep
