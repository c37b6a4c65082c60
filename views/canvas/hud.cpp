#include "views/canvas/hud.h"

#include "core/runtime/subgraph_entry.h"
#include "views/canvas/captions.h"

namespace graphstep::canvas {

void Hud::adoptScene() {
    m_minimap.setScene(m_keeper.scene());
    clearLinks();  // They refer to the previous scene's groups.
}

QRectF Hud::minimapRect() const {
    return m_keeper.scene() && m_showsMinimap ? m_minimap.rectIn(m_viewSize, m_viewport.camera().area()) : QRectF();
}

void Hud::dragMinimap(QPointF point) {
    if (minimapRect().isEmpty()) return;
    Camera& camera = m_viewport.camera();
    const QRectF bounds = m_keeper.scene()->bounds();
    QPointF centre = m_minimap.toScene(point, minimapRect());
    if (bounds.width() < camera.area().width()) centre.setX(bounds.center().x());
    camera.jumpTo(centre, camera.zoom());
}

void Hud::paint(QPainter& painter, const Look& look, QPointF pointer) {
    m_minimap.paint(painter, minimapRect(), m_viewport.camera().area(), look);
    m_breadcrumb.setCrumbs(crumbs(), m_viewSize.width() - minimapRect().width() - 50, m_faces);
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
    const double middle = m_viewport.camera().centre().y();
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
