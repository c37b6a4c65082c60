#include "app/window/docks.h"

#include "views/canvas/canvas.h"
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

#include "views/panels/convert_view.h"
#include "views/panels/simplify_view.h"
#include "views/panels/verdict_view.h"
#include "views/state/steps.h"
#include <QAction>
#include <QBoxLayout>
#include <QDockWidget>
#include <QMainWindow>
#include <QScrollArea>
#include <QTabWidget>
#include <QTimer>

namespace graphstep {
namespace {

/// Panels one under another. With `lastFills`, the last takes the height that is left.
QScrollArea* scrollingColumn(std::initializer_list<QWidget*> panels, bool lastFills) {
    auto* contents = new QWidget;
    auto* column = new QVBoxLayout(contents);
    column->setContentsMargins(12, 2, 12, 10);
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

Docks::Docks(QMainWindow& window, const Workspace& workspace, const Canvas& canvas, Stepper& stepper,
             OverlaySource& overlay, QWidget* debugView, CompareView& compareView)
    : m_window(window), m_workspace(workspace), m_compare(&compareView), m_lists(new QTabWidget),
      m_watchList(new WatchList(workspace)),
      m_showLists(makeCommand(this, tr("Show &Lists"), Qt::CTRL | Qt::Key_J, [] {})) {
    auto* outline = new OutlineView(m_workspace);
    auto* inputs = new InputsView(m_workspace);
    auto* problems = new ProblemsView(m_workspace);
    auto* inspector = new Inspector(m_workspace);
    auto* cost = new CostView(m_workspace, overlay);
    connect(&canvas, &Canvas::structureChanged, outline, [&canvas, outline, cost] {
        outline->setStructure(canvas.structure());
        cost->setStructure(canvas.structure());
    });
    // The verdicts do not scroll, so that no panel can push them out of sight.
    auto* left = new QWidget;
    auto* leftColumn = new QVBoxLayout(left);
    leftColumn->setContentsMargins({});
    auto* verdicts = new VerdictView(m_workspace);
    verdicts->setContentsMargins(12, 0, 12, 6);
    leftColumn->addWidget(verdicts);
    leftColumn->addWidget(
        scrollingColumn({inputs, new CutView(m_workspace), problems, m_watchList, new SimplifyView(m_workspace),
                         new LayoutsView(m_workspace), new ConvertView(m_workspace), outline},
                        true),
        1);
    m_left = addDock("model", tr("Inputs and Outline"), Qt::LeftDockWidgetArea, left);
    auto* values = new TensorView(m_workspace, *m_watchList);
    m_right = addDock(
        "details", tr("Step and Inspector"), Qt::RightDockWidgetArea,
        scrollingColumn({new StepView(m_workspace), debugView, inspector, new WhyView(m_workspace), values}, false));
    // In a run the values are what each step is about, so they come before the inspector.
    connect(&m_workspace.cursor, &Cursor::moved, values, [this, values] {
        auto* column = static_cast<QVBoxLayout*>(values->parentWidget()->layout());
        const int place = m_workspace.cursor.stage() == Stage::run() ? 2 : 4;
        if (column->indexOf(values) == place) return;
        column->removeWidget(values);
        column->insertWidget(place, values);
    });

    for (const auto& [view, title] : std::initializer_list<std::pair<QWidget*, QString>>{{inputs, tr("Inputs")},
                                                                                         {problems, tr("Problems")},
                                                                                         {inspector, tr("Inspector")},
                                                                                         {outline, tr("Outline")}}) {
        view->setWindowTitle(title);
        m_destinations << view;
    }

    m_lists->setAccessibleName(tr("Lists"));
    m_lists->addTab(new Timeline(m_workspace), tr("Steps"));
    m_lists->addTab(new TransformTable(m_workspace), tr("Transforms"));
    m_lists->addTab(cost, tr("Cost"));
    m_lists->addTab(new VariableLists(m_workspace), tr("Arguments"));
    m_lists->addTab(new GraphText(m_workspace), tr("Text"));
    m_lists->addTab(m_compare, tr("Compare"));
    auto* bottom = new QWidget;
    auto* column = new QVBoxLayout(bottom);
    column->setContentsMargins(14, 0, 14, 2);
    column->setSpacing(4);
    auto* controls = new QHBoxLayout;
    controls->addWidget(new Transport(m_workspace, stepper), 1);
    controls->addWidget(actionButton(m_showLists));
    m_showLists->setCheckable(true);
    m_showLists->setChecked(true);
    connect(m_showLists, &QAction::toggled, this, &Docks::setListsShown);
    column->addLayout(controls);
    column->addWidget(m_lists, 1);
    m_bottom = addDock("timeline", tr("Timeline"), Qt::BottomDockWidgetArea, bottom);
    window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);

    // Queued, so that the docks are arranged first.
    connect(&m_workspace.document, &Document::analysisChanged, this, &Docks::fitLists, Qt::QueuedConnection);
    connect(&m_workspace.cursor, &Cursor::moved, this, &Docks::fitLists, Qt::QueuedConnection);
    connect(m_lists, &QTabWidget::currentChanged, this, &Docks::fitLists, Qt::QueuedConnection);
    connect(m_compare, &CompareView::finished, this, [this] {
        if (m_lists->currentWidget() == m_compare) m_lists->setCurrentIndex(0);
    });
}

QDockWidget* Docks::addDock(const QString& name, const QString& title, Qt::DockWidgetArea area, QWidget* contents) {
    auto* dock = new QDockWidget(title);
    dock->setObjectName(name);
    dock->setWidget(contents);
    dock->setProperty("home", area);
    // The sections have headings of their own, so the title bar is only a strip to drag the dock by.
    auto* grip = new QWidget;
    (new QVBoxLayout(grip))->setContentsMargins(0, area == Qt::BottomDockWidgetArea ? 5 : 10, 0, 0);
    grip->setCursor(Qt::OpenHandCursor);
    grip->setToolTip(tr("Drag to move this panel"));
    dock->setTitleBarWidget(grip);
    m_window.addDockWidget(area, dock);
    dock->hide();
    return dock;
}

QStringList Docks::listTitles() const {
    QStringList titles;
    for (int tab = 0; tab < m_lists->count(); ++tab) titles << m_lists->tabText(tab);
    return titles;
}

void Docks::restore(const QByteArray& state) {
    if (state.isEmpty() || !m_window.restoreState(state)) return reset();
    if (isShort()) m_showLists->setChecked(false);
}

void Docks::reset() {
    for (QDockWidget* dock : all()) {
        dock->setFloating(false);
        m_window.addDockWidget(dock->property("home").value<Qt::DockWidgetArea>(), dock);
        dock->show();
    }
    const bool isNarrow = m_window.width() < 1400;
    m_window.resizeDocks({m_left, m_right}, {isNarrow ? 208 : 264, isNarrow ? 292 : 376}, Qt::Horizontal);
    m_showLists->setChecked(!isShort());
    setListsShown(!isShort());
    m_listsAreTall = false;
    m_listHeights.reset();
}

/// In a short window the lists start hidden, which leaves the canvas half of it.
bool Docks::isShort() const {
    return m_window.height() < 800;
}

void Docks::setListsShown(bool shown) {
    m_lists->setVisible(shown);
    m_bottom->widget()->layout()->activate();
    m_bottom->setMaximumHeight(shown ? QWIDGETSIZE_MAX : m_bottom->minimumSizeHint().height());
    if (shown) m_window.resizeDocks({m_bottom}, {isShort() ? 184 : 220}, Qt::Vertical);
    m_listsAreTall = m_listsAreTall && !shown;
    QTimer::singleShot(0, this, &Docks::fitLists);
}

void Docks::fitLists() {
    if (!m_workspace.document.isOpen()) return;
    const bool showsAlgorithm =
        m_lists->currentIndex() == 0 && !Steps(m_workspace.document, m_workspace.cursor).algorithm().empty();
    setListsTall(showsAlgorithm || m_lists->currentWidget() == m_compare);
}

void Docks::setListsTall(bool tall) {
    if (m_listsAreTall == tall) return;
    if (tall) m_showLists->setChecked(true);
    m_listsAreTall = tall;
    const auto resizeTo = [&](int wanted) {
        m_window.resizeDocks({m_bottom}, {wanted}, Qt::Vertical);
        m_window.layout()->activate();
    };
    m_window.layout()->activate();  // A dock that has only just been shown has no height of its own yet.
    const int usual = m_bottom->height();
    const auto heights = std::exchange(m_listHeights, std::nullopt);
    if (const int wanted = std::min(340, m_window.height() * 2 / 5); tall && usual < wanted) {
        resizeTo(wanted);
        m_listHeights = {usual, m_bottom->height()};
    } else if (!tall && heights && heights->second == usual) {  // Otherwise the user has chosen a height since.
        resizeTo(heights->first);
    }
}

void Docks::showComparison() {
    m_bottom->show();
    m_showLists->setChecked(true);
    m_lists->setCurrentWidget(m_compare);
}

void Docks::goTo(QWidget* panel) {
    for (QDockWidget* dock : all())
        if (dock->isAncestorOf(panel)) dock->show();
    for (QWidget* control = panel->nextInFocusChain(); control != panel; control = control->nextInFocusChain()) {
        const bool takesKeys = control->isVisible() && control->isEnabled() && (control->focusPolicy() & Qt::TabFocus);
        if (!takesKeys || !panel->isAncestorOf(control)) continue;
        scrollToShow(*control, control->rect());
        control->activateWindow();
        return control->setFocus(Qt::TabFocusReason);
    }
}

void Docks::goToList(int tab) {
    m_showLists->setChecked(true);
    m_lists->setCurrentIndex(tab);
    goTo(m_lists->currentWidget());
}

}  // namespace graphstep
