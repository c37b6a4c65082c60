#pragma once

#include "views/canvas/breadcrumb.h"
#include "views/canvas/legend.h"
#include "views/canvas/minimap.h"
#include "views/canvas/viewport.h"

namespace graphstep::canvas {

/// What is drawn around the scene: the minimap, the legend and the breadcrumb. Points are in the view's coordinates.
class Hud {
public:
    Hud(const Document& document, Cursor& cursor, const SceneKeeper& keeper, Viewport& viewport, const TypeFaces& faces)
        : m_document(document), m_cursor(cursor), m_keeper(keeper), m_viewport(viewport), m_faces(faces) {}

    void adoptScene();
    void setViewSize(QSizeF size) { m_viewSize = size; }
    void setMinimapShown(bool shown) { m_showsMinimap = shown; }
    /// What the minimap and the legend leave for the scene.
    QRectF sceneRect() const;
    /// Empty while the minimap is not drawn.
    QRectF minimapRect() const;
    /// Centres the camera on what the minimap has at a point.
    void dragMinimap(QPointF point);
    /// What a click on the breadcrumb does. Empty if no link is there.
    std::function<void()> linkAt(QPointF point) const { return m_breadcrumb.linkAt(point); }
    void clearLinks() { m_breadcrumb.setCrumbs({}, 0, m_faces); }
    void paint(QPainter& painter, const Look& look, const Legend& legend, QPointF pointer);

private:
    std::vector<Breadcrumb::Crumb> crumbs();

    const Document& m_document;
    Cursor& m_cursor;
    const SceneKeeper& m_keeper;
    Viewport& m_viewport;
    const TypeFaces& m_faces;
    Minimap m_minimap;
    Breadcrumb m_breadcrumb;
    QSizeF m_viewSize;
    bool m_showsMinimap = true;
};

}  // namespace graphstep::canvas
