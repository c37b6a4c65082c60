#include "app/window/large_values.h"

#include "views/common/controls.h"
#include "views/tensor/tensor_view.h"

#include <QAction>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QMainWindow>
#include <QToolBar>

namespace graphstep {

LargeValues::LargeValues(const Workspace& workspace, WatchList& watchList, QMainWindow& window)
    : toggle(makeCommand(this, tr("&Tensor Fills the Window"), Qt::CTRL | Qt::Key_T, [] {})), m_workspace(workspace),
      m_watchList(watchList), m_window(window) {
    toggle->setCheckable(true);
    toggle->setEnabled(false);
    connect(toggle, &QAction::toggled, this, &LargeValues::setShown);
    connect(&workspace.requests, &Requests::enlargeValues, toggle, &QAction::toggle);
    connect(&workspace.document, &Document::analysisChanged, this, [this](bool another) {
        toggle->setEnabled(true);
        if (another) toggle->setChecked(false);
    });
    window.installEventFilter(this);
}

void LargeValues::setShown(bool shown) {
    if (!shown) {
        m_cover->hide();
        return std::exchange(m_cover, nullptr)->deleteLater();
    }
    m_cover = new QFrame(&m_window);
    m_cover->setAccessibleName(tr("Large values"));
    m_cover->setAutoFillBackground(true);
    m_cover->setFocusPolicy(Qt::StrongFocus);
    auto* column = new QVBoxLayout(m_cover);
    column->setContentsMargins(18, 12, 18, 12);
    column->addWidget(new TensorView(m_workspace, m_watchList, TensorView::Size::Large));
    fit();
    m_cover->show();
    m_cover->setFocus();
}

void LargeValues::fit() {
    const int top = m_window.findChild<QToolBar*>()->geometry().bottom() + 1;
    m_cover->setGeometry(m_window.rect().adjusted(0, top, 0, 0));
    m_cover->raise();
}

bool LargeValues::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (!m_cover) return false;
    if (event->type() == QEvent::Resize) fit();
    if (event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape)
        toggle->setChecked(false);
    return false;
}

}  // namespace graphstep
