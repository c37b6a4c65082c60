#include "views/canvas/hud.h"

#include "core/runtime/subgraph_entry.h"
#include "views/canvas/captions.h"

#include <QPainter>

namespace graphstep::canvas {

namespace {

constexpr double legendStrip = 22;

}  // namespace

void Hud::adoptScene() {
    m_minimap.setScene(m_keeper.scene());
    clearLinks();  // They refer to the previous scene's groups.
}

QRectF Hud::minimapRect() const {
    constexpr double thickness = 56;
    constexpr std::size_t fewestBoxes = 14;
    const ScenePtr& scene = m_keeper.scene();
    const QSizeF room(m_viewSize.width(), m_viewSize.height() - legendStrip);
    if (!scene || !m_showsMinimap || scene->boxes.size() < fewestBoxes || room.width() < 420 || room.height() < 220)
        return {};
    return scene->folding.isSideways ? QRectF(0, room.height() - thickness, room.width(), thickness)
                                     : QRectF(room.width() - thickness, 0, thickness, room.height());
}

QRectF Hud::sceneRect() const {
    const QRectF minimap = minimapRect();
    return {0, 0, minimap.left() > 0 ? minimap.left() : m_viewSize.width(),
            minimap.top() > 0 ? minimap.top() : m_viewSize.height() - legendStrip};
}

void Hud::dragMinimap(QPointF point) {
    if (minimapRect().isEmpty()) return;
    Camera& camera = m_viewport.camera();
    const QRectF bounds = m_keeper.scene()->bounds();
    QPointF centre = m_minimap.toScene(point, minimapRect());
    if (bounds.width() < camera.area().width()) centre.setX(bounds.center().x());
    if (bounds.height() < camera.area().height()) centre.setY(bounds.center().y());
    camera.jumpTo(centre, camera.zoom());
}

void Hud::paint(QPainter& painter, const Look& look, const Legend& legend, QPointF pointer) {
    const QRectF strip(0, m_viewSize.height() - legendStrip, m_viewSize.width(), legendStrip);
    painter.fillRect(strip, look.theme->chrome);
    legend.paint(painter, {14, strip.center().y()}, strip.width() - 28, *look.theme, m_faces, false);
    m_minimap.paint(painter, minimapRect(), m_viewport.camera().area(), look);
    m_breadcrumb.setCrumbs(crumbs(), sceneRect().width() - 50, m_faces);
    m_breadcrumb.paint(painter, pointer, *look.theme, m_faces);
}

std::vector<Breadcrumb::Crumb> Hud::crumbs() {
    if (!m_keeper.isCurrent()) return {};
    const Scene& scene = *m_keeper.scene();
    const Structure& structure = *scene.structure;
    std::vector<Breadcrumb::Crumb> path{{QObject::tr("Model")}};
    const SubgraphPath& entered = m_cursor.subgraph();
    SubgraphPath passed;
    for (std::size_t depth = 0; depth < entered.size(); ++depth) {
        const SubgraphSite site = passed.emplace_back(entered[depth]);
        const Revision outer = m_document.analysis().around(passed);
        const Node& owner = outer.node(site.owner);
        QString title = oneLine(outer.link(site.owner).text + ": " + subgraphName(owner, site.index));
        if (m_document.run() && repeatsSubgraphs(owner))
            title += QObject::tr(", iteration %1").arg(m_cursor.iterations()[depth]);
        path.back().follow = [this, depth] { m_cursor.leaveTo(depth); };
        path.push_back({title});
        const SubgraphSite next{site.owner,
                                outer.subgraph(SubgraphSite{site.owner, site.index + 1}) ? site.index + 1 : 0};
        if (depth + 1 < entered.size() || next == site) continue;
        SubgraphPath sibling = entered;
        sibling.back() = next;
        path.push_back({QObject::tr("switch to %1").arg(oneLine(subgraphName(owner, next.index))),
                        [this, sibling] { m_cursor.reveal(sibling, {}); }});
        return path;
    }
    if (const int centre = scene.folding.neighbourhoodOf; centre >= 0) {
        path.back().follow = [this] { m_viewport.showNeighbourhood(-1); };
        const BoxCaption caption = itemCaption(structure, centre, Revision(structure.history));
        path.push_back({QObject::tr("around %1").arg(caption.name.isEmpty() ? caption.title : caption.name)});
        return path;
    }
    const double middle = scene.turned(m_viewport.camera().centre()).y();
    // Each link closes the group that follows it.
    for (int frame = 0; frame < std::ssize(scene.frames); ++frame) {
        const QRectF rect = toQRect(scene.placed.frames[frame]);
        if (rect.top() > middle || rect.bottom() < middle) continue;
        const int group = scene.frames[frame];
        path.back().follow = [this, group] { m_viewport.setFold(group, Fold::Closed); };
        path.push_back({oneLine(structure.groups[group].title)});
    }
    return path.size() > 1 ? path : std::vector<Breadcrumb::Crumb>();
}

}  // namespace graphstep::canvas
