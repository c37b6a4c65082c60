#pragma once

#include <QString>

class QAbstractItemView;
class QWidget;

namespace graphstep {

/// With tabs between the cells, as a spreadsheet takes them. The whole table comes with its header.
QString tableText(const QAbstractItemView& table, bool onlySelection);
/// A context menu that copies the selected rows or the whole table.
void offerCopying(QAbstractItemView& table);
/// What Copy takes from a table, a text or a label: its selection, or else all of it. Null for any other widget.
QString textToCopyFrom(const QWidget* widget);
/// Without the invisible characters that keep a size on one line.
QString withoutLayoutMarks(QString text);

}  // namespace graphstep
