#include "app/window/main_window.h"

#include "app/session/model_watcher.h"
#include "app/session/recovery.h"
#include "app/session/remembered_state.h"
#include "app/session/session.h"
#include "app/window/appearance.h"
#include "app/window/before_pane.h"
#include "app/window/debugging.h"
#include "app/window/notices.h"
#include "app/window/stage_bar.h"
#include "app/window/start_page.h"
#include "app/window/trail.h"
#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/panel.h"
#include "views/dialogs/selection_commands.h"
#include "views/panels/overlay_source.h"
#include "views/timeline/stepper.h"

#include <QApplication>
#include <QBoxLayout>
#include <QCloseEvent>
#include <QDialog>
#include <QFileInfo>
#include <QLineEdit>
#include <QMimeData>
#include <QScopedValueRollback>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QTimer>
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
      m_stageBar(new StageBar(m_workspace)), m_banner(new Banner), m_fileBanner(new Banner),
      m_canvas(new Canvas(m_workspace.document, m_workspace.cursor)),
      m_search(new SearchBox(m_workspace, [this] { return commands(); })) {
    setWindowTitle("graphstep");
    setAcceptDrops(true);
    constexpr QSize roomForFrame(8, 40);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() - roomForFrame));
    m_trail = new Trail(m_workspace, *m_canvas, this);
    buildCentre();
    buildDocks();
    buildMenus();
    buildToolBar();
    connect(&session, &Session::opened, this, &MainWindow::showOpened);
    connect(&session, &Session::leaving, this, &MainWindow::rememberModel);
    connect(&session, &Session::arrived, this, &MainWindow::showOpenedModel);
    connect(&session, &Session::failed, m_banner, &Banner::report);
    connect(&session, &Session::movedOn, m_banner, &Banner::hide);
    connect(&session, &Session::draftChanged, this, &MainWindow::keepEdits);
    connect(&session, &Session::editsDoNotFit, this, &MainWindow::askAboutMisfits);
    connect(qApp, &QApplication::focusChanged, this, &MainWindow::followFocus);
    connect(&m_workspace.requests, &Requests::chooseInputs, this, &MainWindow::chooseInputs);
    connect(&m_workspace.requests, &Requests::exportModel, this, [this] { exportModel(); });
    connect(&m_workspace.requests, &Requests::reportFailure, m_banner, &Banner::report);
    connect(&m_workspace.requests, &Requests::showCommands, this, [this] { showSelectionMenu(QCursor::pos()); });
    m_canvas->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(m_canvas, &QWidget::customContextMenuRequested, this,
            [this](QPoint position) { showSelectionMenu(m_canvas->mapToGlobal(position)); });
    // Whatever jumps to a node leaves the keys with the canvas, unless a list is being walked through or a size typed.
    connect(&m_workspace.cursor, &Cursor::revealRequested, this, [this] {
        const QWidget* focus = focusWidget();
        if (!focus || !(focus->inherits("QAbstractItemView") || focus->inherits("QLineEdit"))) m_canvas->setFocus();
    });
}

MainWindow::~MainWindow() {
    // Its widgets still lose the focus and end their jobs, once the members here are gone.
    disconnect(qApp, nullptr, this, nullptr);
    disconnect(&m_session, nullptr, this, nullptr);
}

void MainWindow::buildCentre() {
    auto* start = new StartPage(m_workspace.cursor);
    connect(start, &StartPage::browseChosen, this, &MainWindow::browse);
    connect(start, &StartPage::fileChosen, this, &MainWindow::openFile);
    connect(start, &StartPage::exampleChosen, this, &MainWindow::openExample);
    m_pages = new QStackedWidget;
    m_pages->addWidget(start);
    m_canvases = new QSplitter;
    m_canvases->setChildrenCollapsible(false);
    m_canvases->addWidget(m_canvas);
    m_pages->addWidget(m_canvases);
    m_pages->setMinimumSize(300, 200);
    auto* centre = new QWidget;
    auto* column = new QVBoxLayout(centre);
    column->setContentsMargins({});
    column->setSpacing(0);
    // Below the picture, which would jump if they came in above it.
    column->addWidget(m_pages, 1);
    column->addWidget(m_fileBanner);
    column->addWidget(m_banner);
    setCentralWidget(centre);
}

void MainWindow::buildToolBar() {
    QToolBar* bar = addToolBar(tr("Stages"));
    bar->setObjectName("stages");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    m_search->setMinimumWidth(130);
    m_search->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    for (QWidget* widget : std::initializer_list<QWidget*>{
             actionButton(m_open), m_stageBar, new ActivityMeter(m_session), m_search, actionButton(m_export)})
        bar->addWidget(widget);
}

void MainWindow::showOpened() {
    // A question that was put while this model loaded is about the one before.
    for (QDialog* dialog : findChildren<QDialog*>())
        if (dialog->isVisible() && dialog->isModal()) dialog->reject();
    if (m_pages->currentIndex() == 0) {
        m_pages->setCurrentIndex(1);
        if (m_arrangement.isEmpty() || !restoreState(m_arrangement)) resetDocks();
        for (QAction* command : m_modelCommands) command->setEnabled(true);
    }
    const std::filesystem::path& path = m_session.origin().model;
    setWindowTitle(pathText(path.filename()) + "[*] – graphstep");
    m_canvas->setFocus();
    m_fileBanner->hide();
    forgetKeptEdits();
    if (!m_keepsArrangement) return;
    rememberFile(path);
    if (!isExample(path)) startFileDialogsIn(QFileInfo(pathText(path)).absolutePath());
    watchFile();
}

void MainWindow::showBefore(bool shown) {
    if (m_canvases->count() > 1) delete m_canvases->widget(0);
    if (!shown) return;
    m_canvases->insertWidget(0, new BeforePane(m_workspace, *m_canvas));
    m_canvases->setSizes({width(), width()});
    m_workspace.cursor.setStage(Stage::CorrectLayout);
}

bool MainWindow::isSettled() const {
    return m_session.activity().text.isEmpty() && m_canvas->isSettled() &&
           std::ranges::all_of(findChildren<QWidget*>(), [](const QWidget* widget) {
               const auto* panel = dynamic_cast<const Panel*>(widget);
               return !panel || panel->isSettled();
           });
}

void MainWindow::keepArrangement() {
    const QSettings settings;
    m_keepsArrangement = true;
    m_session.recallOptions();
    restoreGeometry(settings.value("window/geometry").toByteArray());
    m_arrangement = settings.value("window/docks").toByteArray();
}

bool MainWindow::event(QEvent* event) {
    if (event->type() == QEvent::ThemeChange) followSystemAppearance();
    if (event->type() == QEvent::Show && windowHandle()) windowHandle()->installEventFilter(m_trail);
    return QMainWindow::event(event);
}

void MainWindow::followFocus(QWidget* before, QWidget* now) {
    if (qobject_cast<QLineEdit*>(now) && now->window() == this) now->installEventFilter(this);
    if (before != m_search || now) return;
    QTimer::singleShot(0, this, [this] {
        if (!focusWidget()) m_canvas->setFocus();
    });
}

/// On X11 a text field would take these keys for Emacs's editing commands.
bool MainWindow::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride) return QMainWindow::eventFilter(watched, event);
    const auto* key = static_cast<QKeyEvent*>(event);
    return key->modifiers() == Qt::ControlModifier &&
           (key->key() == Qt::Key_D || key->key() == Qt::Key_E || key->key() == Qt::Key_K);
}

void MainWindow::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Escape || !m_canvas->isVisible()) return QMainWindow::keyPressEvent(event);
    m_canvas->setFocus();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFile(*event->mimeData()).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    const QString path = droppedFile(*event->mimeData());
    const QStringList inputSuffixes{"npy", "npz", "png", "jpg", "jpeg"};
    if (m_workspace.document.isOpen() && inputSuffixes.contains(QFileInfo(path).suffix(), Qt::CaseInsensitive))
        loadInputs(path);
    else
        openFile(path);
    event->acceptProposedAction();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_session.hasUnsavedEdits() && !m_givesUpEdits) {
        event->ignore();
        return unlessEditsMatter([this] {
            const QScopedValueRollback closing(m_givesUpEdits, true);
            close();
        });
    }
    // The windows of this model's bodies go with it.
    for (MainWindow* inner : openWindows())
        if (inner->parentWidget() == this && !inner->close()) return event->ignore();
    forgetKeptEdits();
    setListsTall(false);
    if (!m_keepsArrangement) return;
    rememberModel();
    QSettings settings;
    settings.setValue("window/geometry", saveGeometry());
    if (m_workspace.document.isOpen()) settings.setValue("window/docks", saveState());
}

}  // namespace graphstep
