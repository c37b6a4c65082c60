#include "app/window/shortcuts_dialog.h"

#include "views/common/page.h"
#include "views/common/text_pane.h"

#include <QAction>
#include <QBoxLayout>
#include <QDialog>
#include <QScrollArea>

namespace graphstep {

void showShortcuts(QWidget* parent, Cursor& cursor, const SearchBox::Commands& commands) {
    Page page;
    QString section;
    for (const auto& [name, action] : commands) {
        if (action->shortcut().isEmpty()) continue;
        if (const QString menu = name.section(" › ", 0, 0); std::exchange(section, menu) != menu)
            page.row().row().text(menu, Tone::Strong);
        page.row()
            .text(name.section(" › ", 1))
            .cell()
            .text(action->shortcut().toString(QKeySequence::NativeText), Tone::Muted);
    }
    page.row().row().text(QObject::tr("Canvas"), Tone::Strong);
    page.row().text(QObject::tr("Walk along the edges")).cell().text(QObject::tr("Arrows"), Tone::Muted);
    page.row().text(QObject::tr("Come back to it from a panel")).cell().text(QObject::tr("Esc"), Tone::Muted);
    page.row().text(QObject::tr("Clear the selection")).cell().text(QObject::tr("Esc"), Tone::Muted);

    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Shortcuts"));
    auto* list = new TextPane(cursor, QObject::tr("Shortcuts"));
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setWidget(list);
    list->setPage(page);
    auto* column = new QVBoxLayout(dialog);
    column->setContentsMargins(20, 4, 4, 10);
    column->addWidget(area);
    dialog->resize(440, 600);
    dialog->show();
}

}  // namespace graphstep
