#include "views/canvas/canvas.h"

namespace graphstep {

std::optional<Canvas::Viewpoint> Canvas::viewpoint() const {
    if (m_wantedView) return m_wantedView;
    if (!m_keeper.isCurrent() || m_isOpening || !m_bodies.empty()) return {};
    const canvas::Structure& structure = *scene()->structure;
    std::optional<Viewpoint> nearest;
    for (int box = 0; box < std::ssize(scene()->boxes); ++box) {
        const NodeId node = structure.items[scene()->boxes[box].item].node;
        if (!structure.isInModel(node)) continue;
        const QPointF offset = m_camera.centre() - scene()->boxRect(box).center();
        if (!nearest || offset.manhattanLength() < nearest->offset.manhattanLength())
            nearest = Viewpoint{node, scene()->boxes[box].group >= 0, offset, m_camera.zoom()};
    }
    return nearest;
}

void Canvas::returnTo(const Viewpoint& view) {
    leaveBodies(0);
    m_wantedView = view;
    showWantedView();
}

QStringList Canvas::foldState() const {
    if (!m_wantedFolds.isEmpty() || !structure()) return m_wantedFolds;
    return describeFolds(*structure(), m_keeper.lastingFolds());
}

void Canvas::restoreFolds(const QStringList& state) {
    m_wantedFolds = state;
    showWantedFolds();
}

void Canvas::showWantedFolds() {
    if (m_wantedFolds.isEmpty() || !structure()) return;
    setAllFolds(describedFolds(*structure(), std::exchange(m_wantedFolds, {})));
}

void Canvas::showWantedView() {
    if (!m_wantedView || !m_keeper.isCurrent() || m_keeper.isBusy()) return;
    const int item = scene()->structure->itemOf(m_wantedView->node);
    if (!m_wantedView->isFolded && m_keeper.failure().isEmpty()) m_keeper.uncover(item, false);
    if (m_keeper.isBusy()) return;
    if (const int box = scene()->boxOf(item); box >= 0)
        m_camera.jumpTo(scene()->boxRect(box).center() + m_wantedView->offset, m_wantedView->zoom);
    m_wantedView.reset();
}

}  // namespace graphstep
