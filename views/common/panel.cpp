#include "views/common/panel.h"

#include "views/common/controls.h"

#include <QBoxLayout>
#include <QEvent>

namespace graphstep {

Panel::Panel(const Workspace& workspace, QWidget* parent)
    : QWidget(parent), m_workspace(workspace), m_column(new QVBoxLayout(this)) {
    m_column->setContentsMargins({});
    m_column->setSpacing(6);
    m_timer.setSingleShot(true);
    m_timer.setInterval(0);
    connect(&m_timer, &QTimer::timeout, this, &Panel::refreshIfStale);
    refreshOn(workspace.document, &Document::analysisChanged);
    refreshOn(workspace.cursor, &Cursor::subgraphChanged);
    refreshOn(workspace.requests, &Requests::withdrawn);
}

bool Panel::isSettled() const {
    return !m_timer.isActive() &&
           std::ranges::none_of(findChildren<LatestJob*>(Qt::FindDirectChildrenOnly), &LatestJob::isRunning);
}

LatestJob& Panel::addJob() {
    return *new LatestJob(this);
}

void Panel::invalidate() {
    m_stale = true;
    if (!m_timer.isActive()) m_timer.start();
}

void Panel::onGraphChanged(const std::function<void(bool)>& forget) {
    connect(&m_workspace.document, &Document::analysisChanged, this, forget);
    connect(&m_workspace.cursor, &Cursor::subgraphChanged, this, [forget] { forget(true); });
}

void Panel::setCollapsed(bool collapsed) {
    m_collapsed = collapsed;
    setHidden(collapsed);
}

void Panel::scrollIntoView() {
    QTimer::singleShot(30, this, [this] { scrollToShow(*this, rect()); });
}

void Panel::showEvent(QShowEvent*) {
    if (m_stale) invalidate();
}

void Panel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange) invalidate();
    QWidget::changeEvent(event);
}

void Panel::refreshIfStale() {
    if (!m_stale || !m_workspace.document.isOpen() || !(isVisible() || m_collapsed)) return;
    m_stale = false;
    refresh();
}

}  // namespace graphstep
