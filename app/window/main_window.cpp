#include "app/window/main_window.h"

#include "app/window/appearance.h"
#include "app/window/before_pane.h"
#include "app/window/debugging.h"
#include "app/window/notices.h"
#include "app/window/session.h"
#include "app/window/stage_bar.h"
#include "app/window/start_page.h"
#include "app/window/trail.h"
#include "views/canvas/canvas.h"
#include "views/common/format.h"
#include "views/compare/compare_view.h"
#include "views/cost/cost_view.h"
#include "views/cost/overlay_source.h"
#include "views/cut/cut_view.h"
#include "views/edit/selection_commands.h"
#include "views/inputs/inputs_view.h"
#include "views/inspector/inspector.h"
#include "views/layouts/layouts_view.h"
#include "views/layouts/transform_table.h"
#include "views/listing/listings.h"
#include "views/outline/outline_view.h"
#include "views/problems/problems_view.h"
#include "views/step/step_view.h"
#include "views/tensor/tensor_view.h"
#include "views/tensor/watch_list.h"
#include "views/timeline/stepper.h"
#include "views/timeline/timeline.h"
#include "views/why/why_view.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QDialog>
#include <QDockWidget>
#include <QMimeData>
#include <QScreen>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>
#include <QToolBar>
#include <QWindow>

namespace graphstep {
namespace {

/// Panels one under another. With `lastFills`, the last takes the height that is left.
QScrollArea* scrollingColumn(std::initializer_list<QWidget*> panels, bool lastFills) {
    auto* contents = new QWidget;
    auto* column = new QVBoxLayout(contents);
    column->setContentsMargins(14, 2, 14, 10);
    column->setSpacing(16);
    for (QWidget* panel : panels) column->addWidget(panel);
    lastFills ? column->setStretch(column->count() - 1, 1) : column->addStretch(1);
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setWidgetResizable(true);
    area->setFocusPolicy(Qt::NoFocus);
    area->setMinimumWidth(200);
    area->setWidget(contents);
    return area;
}

QString droppedFile(const QMimeData& data) {
    return data.hasUrls() ? data.urls().value(0).toLocalFile() : QString();
}

}  // namespace

MainWindow::MainWindow(Session& session, QWidget* parent)
    : QMainWindow(parent), m_session(session), m_workspace(session.workspace()),
      m_stepper(new Stepper(m_workspace, this)), m_debugging(new Debugging(session, *m_stepper, this)),
      m_selectionCommands(new SelectionCommands(m_workspace, this)), m_overlay(new OverlaySource(m_workspace, this)),
      m_stageBar(new StageBar(m_workspace)), m_banner(new Banner),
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
    connect(&session, &Session::arrived, this, &MainWindow::takeUpModel);
    connect(&session, &Session::failed, m_banner, &Banner::report);
    connect(&session, &Session::movedOn, m_banner, &Banner::hide);
    connect(&session.undoStack(), &QUndoStack::cleanChanged, this, [this](bool clean) { setWindowModified(!clean); });
    connect(&m_workspace.requests, &Requests::chooseInputs, this, &MainWindow::chooseInputs);
    connect(&m_workspace.requests, &Requests::exportModel, this, &MainWindow::exportModel);
    connect(&m_workspace.requests, &Requests::reportFailure, m_banner, &Banner::report);
    connect(&m_workspace.requests, &Requests::showCommands, this, [this] { showSelectionMenu(QCursor::pos()); });
    m_canvas->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(m_canvas, &QWidget::customContextMenuRequested, this,
            [this](QPoint position) { showSelectionMenu(m_canvas->mapToGlobal(position)); });
    // Whatever jumps to a node leaves the keys with the canvas, unless a list is being walked through.
    connect(&m_workspace.cursor, &Cursor::revealRequested, this, [this] {
        if (!focusWidget() || !focusWidget()->inherits("QAbstractItemView")) m_canvas->setFocus();
    });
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
    column->addWidget(m_banner);
    column->addWidget(m_pages, 1);
    setCentralWidget(centre);
}

void MainWindow::buildDocks() {
    auto* watchList = new WatchList(m_workspace);
    auto* outline = new OutlineView(m_workspace);
    auto* cost = new CostView(m_workspace, *m_overlay);
    connect(m_canvas, &Canvas::structureChanged, outline, [this, outline, cost] {
        outline->setStructure(m_canvas->structure());
        cost->setStructure(m_canvas->structure());
    });
    addDock("model", tr("Inputs and Outline"), Qt::LeftDockWidgetArea,
            scrollingColumn({new InputsView(m_workspace), new CutView(m_workspace), new ProblemsView(m_workspace),
                             watchList, new LayoutsView(m_workspace), outline},
                            true));
    addDock("details", tr("Step and Inspector"), Qt::RightDockWidgetArea,
            scrollingColumn({new StepView(m_workspace), m_debugging->view(), new Inspector(m_workspace),
                             new WhyView(m_workspace), new TensorView(m_workspace, *watchList)},
                            false));

    m_lists = new QTabWidget;
    m_lists->setAccessibleName(tr("Lists"));
    m_lists->addTab(new Timeline(m_workspace), tr("Steps"));
    m_lists->addTab(new TransformTable(m_workspace), tr("Transforms"));
    m_lists->addTab(cost, tr("Cost"));
    m_lists->addTab(new VariableLists(m_workspace), tr("Arguments"));
    m_lists->addTab(new GraphText(m_workspace), tr("Text"));
    m_compare = new CompareView(m_workspace, [this] { chooseComparison(); });
    m_lists->addTab(m_compare, tr("Compare"));
    auto* bottom = new QWidget;
    auto* column = new QVBoxLayout(bottom);
    column->setContentsMargins(14, 0, 14, 2);
    column->setSpacing(4);
    column->addWidget(new Transport(m_workspace, *m_stepper));
    column->addWidget(m_lists, 1);
    addDock("timeline", tr("Timeline"), Qt::BottomDockWidgetArea, bottom);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);

    // An algorithm's dozen lines need more room than a list of steps. Queued, so that it follows resetDocks().
    const auto makeRoom = [this, hadAlgorithm = false]() mutable {
        const bool hasAlgorithm = !m_workspace.document.analysis().layouts->algorithm.empty();
        const int wanted = std::min(340, height() * 2 / 5);
        layout()->activate();  // A dock that has only just been shown has no height of its own yet.
        if (!std::exchange(hadAlgorithm, hasAlgorithm) && hasAlgorithm && m_docks.back()->height() < wanted)
            resizeDocks({m_docks.back()}, {wanted}, Qt::Vertical);
    };
    connect(&m_workspace.document, &Document::analysisChanged, this, makeRoom, Qt::QueuedConnection);
}

QDockWidget* MainWindow::addDock(const QString& name, const QString& title, Qt::DockWidgetArea area,
                                 QWidget* contents) {
    auto* dock = new QDockWidget(title);
    dock->setObjectName(name);
    dock->setWidget(contents);
    dock->setProperty("home", area);
    // The sections have headings of their own, so the title bar is only a strip to drag the dock by.
    auto* grip = new QWidget;
    (new QVBoxLayout(grip))->setContentsMargins(0, 10, 0, 0);
    grip->setCursor(Qt::OpenHandCursor);
    grip->setToolTip(tr("Drag to move this panel"));
    dock->setTitleBarWidget(grip);
    addDockWidget(area, dock);
    dock->hide();
    m_docks << dock;
    return dock;
}

void MainWindow::resetDocks() {
    for (QDockWidget* dock : m_docks) {
        dock->setFloating(false);
        addDockWidget(dock->property("home").value<Qt::DockWidgetArea>(), dock);
        dock->show();
    }
    resizeDocks(m_docks.first(2), {width() < 1400 ? 240 : 264, width() < 1400 ? 350 : 376}, Qt::Horizontal);
    resizeDocks({m_docks[2]}, {height() < 800 ? 184 : 220}, Qt::Vertical);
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
    if (m_lists->currentWidget() == m_compare) m_lists->setCurrentIndex(0);
    if (!m_keepsArrangement) return;
    rememberFile(path);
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
    m_session.recallSizes();
    restoreGeometry(settings.value("window/geometry").toByteArray());
    m_arrangement = settings.value("window/docks").toByteArray();
}

bool MainWindow::event(QEvent* event) {
    if (event->type() == QEvent::ThemeChange) followSystemAppearance();
    if (event->type() == QEvent::Show && windowHandle()) windowHandle()->installEventFilter(m_trail);
    return QMainWindow::event(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFile(*event->mimeData()).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    const QString path = droppedFile(*event->mimeData());
    const bool holdsTensors = path.endsWith(".npy") || path.endsWith(".npz");
    holdsTensors&& m_workspace.document.isOpen() ? loadInputs(path) : openFile(path);
    event->acceptProposedAction();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (!m_session.undoStack().isClean()) {
        event->ignore();
        return unlessEditsMatter([this] {
            m_session.undoStack().setClean();
            close();
        });
    }
    // The windows of this model's bodies go with it.
    for (MainWindow* inner : openWindows())
        if (inner->parentWidget() == this && !inner->close()) return event->ignore();
    if (!m_keepsArrangement) return;
    rememberModel();
    QSettings settings;
    settings.setValue("window/geometry", saveGeometry());
    if (m_workspace.document.isOpen()) settings.setValue("window/docks", saveState());
}

}  // namespace graphstep
