#include "app/window/debugging.h"
#include "app/window/main_window.h"
#include "views/common/controls.h"
#include "views/compare/compare_view.h"
#include "views/panels/cost_view.h"
#include "views/panels/cut_view.h"
#include "views/panels/graph_text.h"
#include "views/panels/inputs_view.h"
#include "views/panels/inspector.h"
#include "views/panels/layouts_view.h"
#include "views/panels/outline_view.h"
#include "views/panels/problems_view.h"
#include "views/panels/step_view.h"
#include "views/panels/transform_table.h"
#include "views/panels/variable_lists.h"
#include "views/panels/why_view.h"
#include "views/tensor/tensor_view.h"
#include "views/tensor/watch_list.h"
#include "views/timeline/timeline.h"
#include "views/timeline/transport.h"

#include <QBoxLayout>
#include <QDockWidget>
#include <QScrollArea>
#include <QTabWidget>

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

}  // namespace

void MainWindow::buildDocks() {
    auto* watchList = new WatchList(m_workspace);
    auto* outline = new OutlineView(m_workspace);
    auto* inputs = new InputsView(m_workspace);
    auto* problems = new ProblemsView(m_workspace);
    auto* inspector = new Inspector(m_workspace);
    auto* cost = new CostView(m_workspace, *m_overlay);
    connect(m_canvas, &Canvas::structureChanged, outline, [this, outline, cost] {
        outline->setStructure(m_canvas->structure());
        cost->setStructure(m_canvas->structure());
    });
    addDock("model", tr("Inputs and Outline"), Qt::LeftDockWidgetArea,
            scrollingColumn(
                {inputs, new CutView(m_workspace), problems, watchList, new LayoutsView(m_workspace), outline}, true));
    addDock("details", tr("Step and Inspector"), Qt::RightDockWidgetArea,
            scrollingColumn({new StepView(m_workspace), m_debugging->view(), inspector, new WhyView(m_workspace),
                             new TensorView(m_workspace, *watchList)},
                            false));

    for (const auto& [view, title] : std::initializer_list<std::pair<QWidget*, QString>>{{inputs, tr("Inputs")},
                                                                                         {problems, tr("Problems")},
                                                                                         {inspector, tr("Inspector")},
                                                                                         {outline, tr("Outline")}}) {
        view->setWindowTitle(title);
        m_destinations << view;
    }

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

    // Queued, so that it follows the arranging of the docks.
    connect(&m_workspace.document, &Document::analysisChanged, this, &MainWindow::fitLists, Qt::QueuedConnection);
    connect(&m_workspace.cursor, &Cursor::moved, this, &MainWindow::fitLists, Qt::QueuedConnection);
    connect(m_lists, &QTabWidget::currentChanged, this, &MainWindow::fitLists, Qt::QueuedConnection);
    connect(m_compare, &CompareView::finished, this, [this] {
        if (m_lists->currentWidget() == m_compare) m_lists->setCurrentIndex(0);
    });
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
    m_listsAreTall = false;
    m_listHeights.reset();
}

void MainWindow::fitLists() {
    if (!m_workspace.document.isOpen()) return;
    const bool showsAlgorithm = m_lists->currentIndex() == 0 && m_workspace.cursor.stage() == Stage::CorrectLayout &&
                                !m_workspace.document.analysis().layouts->algorithm.empty();
    setListsTall(showsAlgorithm || m_lists->currentWidget() == m_compare);
}

void MainWindow::setListsTall(bool tall) {
    if (std::exchange(m_listsAreTall, tall) == tall) return;
    QDockWidget* dock = m_docks.back();
    const auto resizeTo = [&](int wanted) {
        resizeDocks({dock}, {wanted}, Qt::Vertical);
        layout()->activate();
    };
    layout()->activate();  // A dock that has only just been shown has no height of its own yet.
    const int usual = dock->height();
    const auto heights = std::exchange(m_listHeights, std::nullopt);
    if (const int wanted = std::min(340, height() * 2 / 5); tall && usual < wanted) {
        resizeTo(wanted);
        m_listHeights = {usual, dock->height()};
    } else if (!tall && heights && heights->second == usual) {  // Otherwise the user has chosen a height since.
        resizeTo(heights->first);
    }
}

void MainWindow::goTo(QWidget* view) {
    for (QDockWidget* dock : m_docks)
        if (dock->isAncestorOf(view)) dock->show();
    for (QWidget* control = view->nextInFocusChain(); control != view; control = control->nextInFocusChain()) {
        const bool takesKeys = control->isVisible() && control->isEnabled() && (control->focusPolicy() & Qt::TabFocus);
        if (!takesKeys || !view->isAncestorOf(control)) continue;
        scrollToShow(*control, control->rect());
        control->activateWindow();
        return control->setFocus(Qt::TabFocusReason);
    }
}

}  // namespace graphstep
