#include "app/window/main_window.h"

#include "app/window/appearance.h"
#include "app/window/central_area.h"
#include "app/window/debugging.h"
#include "app/window/notices.h"
#include "app/window/stage_bar.h"
#include "app/window/start_page.h"
#include "app/window/trail.h"
#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/panel.h"
#include "views/compare/compare_view.h"
#include "views/dialogs/selection_commands.h"
#include "views/panels/overlay_source.h"
#include "views/timeline/stepper.h"

#include <QCloseEvent>
#include <QDialog>
#include <QMimeData>
#include <QScreen>
#include <QToolBar>
#include <QWindow>

namespace graphstep {
namespace {

QString droppedFile(const QMimeData& data) {
    return data.hasUrls() ? data.urls().value(0).toLocalFile() : QString();
}

}  // namespace

MainWindow::MainWindow(Session& session, QWidget* parent)
    : QMainWindow(parent), m_session(session), m_workspace(session.workspace()),
      m_stepper(new Stepper(m_workspace, this)), m_debugging(new Debugging(session, *m_stepper, this)),
      m_selectionCommands(new SelectionCommands(m_workspace, this)), m_overlay(new OverlaySource(m_workspace, this)),
      m_stageBar(new StageBar(m_workspace)), m_centre(new CentralArea(m_workspace, *this)),
      m_search(new SearchBox(m_workspace, [this] { return m_menus.commands(); })),
      m_trail(new Trail(m_workspace, m_centre->canvas(), this)), m_comparing(session, m_centre->banner(), *this),
      m_docks(*this, m_workspace, m_centre->canvas(), *m_stepper, *m_overlay, m_debugging->view(), m_comparing.view()),
      m_largeValues(m_workspace, m_docks.watchList(), *this),
      m_persistence(session, m_centre->canvas(), m_centre->banner(), *this),
      m_edits(session, m_centre->banner(), *this),
      m_files(session, m_edits, m_centre->canvas(), m_centre->banner(), *this),
      m_autoReload(session, m_centre->fileBanner(), m_centre->banner(), m_comparing.view(), *this),
      m_windows(*this, m_workspace.document, m_edits),
      m_focusRules(*this, m_workspace.cursor, m_centre->canvas(), *m_search), m_menus(session, *this) {
    setWindowTitle("graphstep");
    setAcceptDrops(true);
    constexpr QSize roomForFrame(8, 40);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() - roomForFrame));
    addBars();
    m_stepper->setGroups([&canvas = m_centre->canvas()](NodeId node) { return canvas.groupsAround(node); });
    connect(&m_centre->canvas(), &Canvas::settled, m_debugging, &Debugging::updateCommands);

    const Banner* banner = &m_centre->banner();
    connect(&session, &Session::opened, this, &MainWindow::showOpened);
    connect(&session, &Session::failed, banner, &Banner::report);
    connect(&session, &Session::movedOn, banner, &Banner::hide);
    connect(&m_workspace.requests, &Requests::reportFailure, banner, &Banner::report);
    const StartPage* start = &m_centre->startPage();
    connect(start, &StartPage::browseChosen, &m_files, &FileCommands::browse);
    connect(start, &StartPage::fileChosen, &m_files, &FileCommands::open);
    connect(start, &StartPage::exampleChosen, &m_files, &FileCommands::openExample);
    connect(&m_files, &FileCommands::newWindowRequested, this, &MainWindow::openNewWindow);
    connect(&m_files, &FileCommands::comparisonRequested, &m_comparing, &Comparing::compareOnceOpen);
    connect(&m_files, &FileCommands::imageChosen, m_debugging, &Debugging::askInputsWithImage);
    connect(&m_comparing, &Comparing::starting, &m_docks, &Docks::showComparison);
    connect(&m_comparing.view(), &CompareView::secondShown, m_centre, &CentralArea::setSecondShown);
}

MainWindow::~MainWindow() {
    // The child widgets outlive the members, and can still make the session emit.
    disconnect(&m_session, nullptr, this, nullptr);
}

MainWindow* MainWindow::owning(std::unique_ptr<Session> session) {
    auto* window = new MainWindow(*session);
    window->setAttribute(Qt::WA_DeleteOnClose);
    connect(window, &QObject::destroyed, session.release(), &QObject::deleteLater);
    return window;
}

QList<MainWindow*> MainWindow::openWindows() {
    QList<MainWindow*> windows;
    for (QWidget* widget : WindowList::visibleWindows())
        if (auto* window = dynamic_cast<MainWindow*>(widget)) windows << window;
    return windows;
}

void MainWindow::addBars() {
    m_menus.addFileMenu(m_files, m_comparing);
    m_menus.addEditMenu(*m_selectionCommands, *m_search);
    m_menus.addViewMenu(*m_trail, *m_centre, *m_overlay, m_docks, m_largeValues.toggle);
    m_menus.addPassesMenu(*m_stageBar, *m_selectionCommands, *m_stepper, *m_debugging);
    m_menus.addRunMenu(m_files, *m_debugging, *m_stepper);
    m_menus.addWindowMenu(m_windows);
    m_menus.addHelpMenu();
    m_menus.addContextMenu(m_centre->canvas(), *m_selectionCommands, *m_debugging, *m_stepper);

    QToolBar* bar = addToolBar(tr("Stages"));
    bar->setObjectName("stages");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    m_search->setMinimumWidth(130);
    m_search->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{actionButton(m_menus.openAction()), m_stageBar, new ActivityMeter(m_session),
                                         m_search, actionButton(m_menus.exportAction())})
        bar->addWidget(widget);
}

void MainWindow::showOpened() {
    // A dialog that opened while this model loaded is about the previous one.
    for (QDialog* dialog : findChildren<QDialog*>())
        if (dialog->isVisible() && dialog->isModal()) dialog->reject();
    if (m_centre->showsStartPage()) {
        m_centre->showCanvas();
        m_docks.restore(m_persistence.dockState());
        m_menus.enableModelCommands();
    }
    setWindowTitle(pathText(m_session.origin().model.filename()) + "[*] – graphstep");
    m_centre->canvas().setFocus();
}

void MainWindow::openNewWindow(const QString& path) {
    MainWindow* window = owning(std::make_unique<Session>());
    const auto persists = [](const MainWindow* other) { return other->m_persistence.isEnabled(); };
    if (std::ranges::any_of(openWindows(), persists)) window->keepArrangement();
    window->showOver(*this);
    if (!path.isEmpty()) window->m_files.open(path);
}

void MainWindow::showOver(const QWidget& other) {
    constexpr QPoint cascade(28, 28);
    const bool hasRoom = other.screen()->availableGeometry().contains(other.frameGeometry().translated(cascade));
    resize(hasRoom ? other.size() : other.size() - QSize(cascade.x(), cascade.y()));
    move(other.pos() + cascade);
    show();
}

bool MainWindow::isSettled() const {
    return m_session.activity().text.isEmpty() && m_centre->canvas().isSettled() &&
           std::ranges::all_of(findChildren<QWidget*>(), [](const QWidget* widget) {
               const auto* panel = dynamic_cast<const Panel*>(widget);
               return !panel || panel->isSettled();
           });
}

void MainWindow::keepArrangement() {
    m_persistence.enable();
    m_autoReload.enable();
    m_edits.enableRecovery();
}

bool MainWindow::event(QEvent* event) {
    if (event->type() == QEvent::ThemeChange) followSystemAppearance();
    if (event->type() == QEvent::Show && windowHandle()) windowHandle()->installEventFilter(m_trail);
    return QMainWindow::event(event);
}

void MainWindow::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Escape || !m_centre->canvas().isVisible()) return QMainWindow::keyPressEvent(event);
    m_centre->canvas().setFocus();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFile(*event->mimeData()).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    m_files.openDropped(droppedFile(*event->mimeData()));
    event->acceptProposedAction();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (!m_edits.confirmClose()) return event->ignore();
    m_edits.removeRecoveryFile();
    m_docks.setListsTall(false);  // The extra height is not the user's choice, so it is not saved.
    m_persistence.save();
}

}  // namespace graphstep
