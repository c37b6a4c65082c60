#include "app/window/central_area.h"

#include "app/window/before_pane.h"
#include "app/window/notices.h"
#include "app/window/second_pane.h"
#include "app/window/start_page.h"
#include "views/canvas/canvas.h"

#include <QBoxLayout>
#include <QMainWindow>
#include <QSplitter>
#include <QStackedWidget>

namespace graphstep {

CentralArea::CentralArea(const Workspace& workspace, QMainWindow& window)
    : m_workspace(workspace), m_canvas(new Canvas(workspace.document, workspace.cursor)),
      m_startPage(new StartPage(workspace.cursor)), m_banner(new Banner), m_fileBanner(new Banner),
      m_pages(new QStackedWidget), m_canvases(new QSplitter) {
    m_pages->addWidget(m_startPage);
    m_canvases->setChildrenCollapsible(false);
    m_canvases->addWidget(m_canvas);
    m_pages->addWidget(m_canvases);
    m_pages->setMinimumSize(300, 200);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    // A banner above the canvas would shift the graph whenever it appeared.
    column->addWidget(m_pages, 1);
    column->addWidget(m_fileBanner);
    column->addWidget(m_banner);
    window.setCentralWidget(this);
}

bool CentralArea::showsStartPage() const {
    return m_pages->currentWidget() == m_startPage;
}

void CentralArea::showCanvas() {
    m_pages->setCurrentWidget(m_canvases);
}

void CentralArea::setBeforeShown(bool shown) {
    delete std::exchange(m_before, shown ? new BeforePane(m_workspace, *m_canvas) : nullptr);
    if (!shown) return;
    m_canvases->insertWidget(0, m_before);
    m_canvases->setSizes(QList<int>(m_canvases->count(), window()->width()));
    if (m_workspace.cursor.stage() <= shapePass()) m_workspace.cursor.setStage(layoutPass());
}

void CentralArea::setSecondShown(const std::shared_ptr<const ShownComparison>& comparison) {
    delete std::exchange(m_second, comparison ? new SecondPane(m_workspace, comparison) : nullptr);
    if (!comparison) return;
    m_canvases->addWidget(m_second);
    m_canvases->setSizes(QList<int>(m_canvases->count(), window()->width()));
}

}  // namespace graphstep
