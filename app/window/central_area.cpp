#include "app/window/central_area.h"

#include "app/window/before_pane.h"
#include "app/window/notices.h"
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
    if (m_canvases->count() > 1) delete m_canvases->widget(0);
    if (!shown) return;
    m_canvases->insertWidget(0, new BeforePane(m_workspace, *m_canvas));
    m_canvases->setSizes({window()->width(), window()->width()});
    if (m_workspace.cursor.stage() <= shapePass()) m_workspace.cursor.setStage(layoutPass());
}

}  // namespace graphstep
