#include "app/session/session.h"
#include "app/window/main_window.h"

#include <QActionGroup>
#include <QApplication>
#include <QMenu>
#include <QScreen>

namespace graphstep {
namespace {

void bringForward(QWidget& window) {
    window.setWindowState(window.windowState() & ~Qt::WindowMinimized);
    window.raise();
    window.activateWindow();
}

}  // namespace

MainWindow* MainWindow::owning(std::unique_ptr<Session> session, QWidget* outer) {
    auto* window = new MainWindow(*session, outer);
    window->setAttribute(Qt::WA_DeleteOnClose);
    // Children go in the order they came, so the session outlives its window.
    session->setParent(outer);
    connect(window, &QObject::destroyed, session.release(), &QObject::deleteLater);
    return window;
}

QList<MainWindow*> MainWindow::openWindows() {
    QList<MainWindow*> windows;
    for (QWidget* widget : QApplication::topLevelWidgets())
        if (auto* window = dynamic_cast<MainWindow*>(widget); window && window->isVisible()) windows << window;
    std::ranges::sort(windows, {}, &MainWindow::m_serial);
    return windows;
}

void MainWindow::showOver(const QWidget& other) {
    constexpr QPoint cascade(28, 28);
    const bool hasRoom = other.screen()->availableGeometry().contains(other.frameGeometry().translated(cascade));
    resize(hasRoom ? other.size() : other.size() - QSize(cascade.x(), cascade.y()));
    move(other.pos() + cascade);
    show();
}

MainWindow* MainWindow::newWindow() {
    MainWindow* window = owning(std::make_unique<Session>());
    if (std::ranges::any_of(openWindows(), &MainWindow::m_keepsArrangement)) window->keepArrangement();
    window->showOver(*this);
    return window;
}

void MainWindow::quit(const QList<MainWindow*>& settled) {
    const QList<MainWindow*> windows = openWindows();
    for (MainWindow* window : windows) {
        if (!window->m_session.hasUnsavedEdits() || settled.contains(window)) continue;
        bringForward(*window);
        return window->unlessEditsMatter([asked = settled + QList{window}] { quit(asked); });
    }
    for (MainWindow* window : windows) window->m_givesUpEdits = true;
    for (MainWindow* window : windows) window->close();
}

void MainWindow::buildWindowMenu(QMenu* menu) {
    const auto turn = [this](int by) {
        const QList<MainWindow*> windows = openWindows();
        if (!windows.isEmpty()) bringForward(*windows[(windows.indexOf(this) + windows.size() + by) % windows.size()]);
    };
    menu->addAction(tr("&Next Window"), Qt::CTRL | Qt::Key_Tab, this, [turn] { turn(1); });
    menu->addAction(tr("&Previous Window"), Qt::CTRL | Qt::SHIFT | Qt::Key_Tab, this, [turn] { turn(-1); });
    menu->addSeparator();
    auto* listed = new QActionGroup(this);
    connect(menu, &QMenu::aboutToShow, this, [this, menu, listed] {
        qDeleteAll(listed->actions());
        for (MainWindow* window : openWindows()) {
            QString name = window->windowTitle().section("[*]", 0, 0).simplified().replace('&', "&&");
            if (!window->m_workspace.document.isOpen()) name = tr("Start Page");
            QAction* choice = listed->addAction(menu->addAction(name, window, [window] { bringForward(*window); }));
            choice->setCheckable(true);
            choice->setChecked(window == this);
        }
    });
}

}  // namespace graphstep
