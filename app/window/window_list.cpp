#include "app/window/window_list.h"

#include "app/window/unsaved_edits.h"
#include "views/state/document.h"

#include <QActionGroup>
#include <QMenu>

namespace graphstep {
namespace {

void bringForward(QWidget& window) {
    window.setWindowState(window.windowState() & ~Qt::WindowMinimized);
    window.raise();
    window.activateWindow();
}

}  // namespace

WindowList::WindowList(QWidget& window, const Document& document, UnsavedEdits& edits)
    : m_window(window), m_document(document), m_edits(edits) {
    entries << this;
}

WindowList::~WindowList() {
    entries.removeOne(this);
}

QList<WindowList*> WindowList::visibleEntries() {
    QList<WindowList*> visible = entries;
    visible.removeIf([](const WindowList* entry) { return !entry->m_window.isVisible(); });
    return visible;
}

QList<QWidget*> WindowList::visibleWindows() {
    QList<QWidget*> windows;
    for (const WindowList* entry : visibleEntries()) windows << &entry->m_window;
    return windows;
}

void WindowList::confirmAndQuit(const QList<WindowList*>& confirmed) {
    const QList<WindowList*> visible = visibleEntries();
    for (WindowList* entry : visible) {
        if (!entry->m_edits.exist() || confirmed.contains(entry)) continue;
        bringForward(entry->m_window);
        return entry->m_edits.confirmDiscard([asked = confirmed + QList{entry}] { confirmAndQuit(asked); });
    }
    for (WindowList* entry : visible) entry->m_edits.allowClose();
    for (WindowList* entry : visible) entry->m_window.close();
}

void WindowList::activateNeighbour(int offset) {
    const QList<QWidget*> windows = visibleWindows();
    if (windows.isEmpty()) return;
    bringForward(*windows[(windows.indexOf(&m_window) + windows.size() + offset) % windows.size()]);
}

void WindowList::fillMenu(QMenu* menu) {
    menu->addAction(tr("&Next Window"), Qt::CTRL | Qt::Key_Tab, this, [this] { activateNeighbour(1); });
    menu->addAction(tr("&Previous Window"), Qt::CTRL | Qt::SHIFT | Qt::Key_Tab, this,
                    [this] { activateNeighbour(-1); });
    menu->addSeparator();
    auto* listed = new QActionGroup(menu);
    // Search lists the menus' commands too, so the windows must not outlast the open menu.
    connect(menu, &QMenu::aboutToHide, this, [listed] {
        for (QAction* action : listed->actions()) action->deleteLater();
    });
    connect(menu, &QMenu::aboutToShow, this, [this, menu, listed] {
        qDeleteAll(listed->actions());
        for (const WindowList* entry : visibleEntries()) {
            QWidget* window = &entry->m_window;
            QString name = window->windowTitle().section("[*]", 0, 0).simplified().replace('&', "&&");
            if (!entry->m_document.isOpen()) name = tr("Start Page");
            QAction* choice = listed->addAction(menu->addAction(name, window, [window] { bringForward(*window); }));
            choice->setCheckable(true);
            choice->setChecked(entry == this);
        }
    });
}

}  // namespace graphstep
