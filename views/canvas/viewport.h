#pragma once

#include "views/canvas/camera.h"
#include "views/canvas/look_keeper.h"

#include <optional>

namespace graphstep::canvas {

/// A camera position, relative to the nearest of the model's nodes so that it survives a new placement.
struct Viewpoint {
    NodeId node;
    bool isFolded = false;  ///< The box is the closed group around the node.
    QPointF offset;         ///< From the box's centre to the view's.
    double zoom = 1;
};

/// Which part of the graph is in view. It moves the camera and changes the folds, and since a scene is built in the
/// background, it holds each request until the scene that can satisfy it is ready.
class Viewport final : public QObject {
    Q_OBJECT
public:
    Viewport(const Document& document, Cursor& cursor, SceneKeeper& keeper, const LookKeeper& looks);

    const Camera& camera() const { return m_camera; }
    Camera& camera() { return m_camera; }
    /// The camera has yet to be set for this graph.
    bool isOpening() const { return m_isOpening; }
    /// That of the cursor's graph. Null while the scene is not current.
    StructurePtr structure() const { return m_keeper.isCurrent() ? m_keeper.scene()->structure : nullptr; }

    /// Shows the cursor's graph. `another` is as in Document::analysisChanged().
    void showAnalysis(bool another);
    /// The cursor has entered or left a subgraph.
    void showSubgraph();
    /// Sets the camera for a new scene, and carries out the requests that waited for it.
    void adoptScene(const ScenePtr& previous, QSizeF viewSize);

    /// Canvas documents these five.
    std::vector<ShownGroup> groupsAround(NodeId node) const;
    std::optional<Viewpoint> viewpoint() const;
    void returnTo(const Viewpoint& view);
    QStringList foldState() const;
    void restoreFolds(const QStringList& state);

    /// See SceneKeeper::uncover() for `temporarily`.
    void bringIntoView(int item, bool temporarily);
    /// Opens a group, enters a node's subgraph, or goes to the source of a tag.
    void activate(const Hit& hit);
    void setFold(int group, Fold fold);
    void setAllFolds(const std::vector<Fold>& folds);
    /// Closes the innermost open group around the selection, or else leaves the body.
    void closeSelectedGroup();
    /// -1 shows the whole graph again.
    void showNeighbourhood(int item);
    /// Leaves the neighbourhood, or else the innermost body. Returns false if there is neither.
    bool stepOut();

signals:
    void aboutToJump();

private:
    const HistoryPtr& pictureAtCursor() const;
    void show(bool afresh);
    void openOn(int box);
    void keepInPlace(const Scene& previous);
    void applyPendingFolds();
    void applyPendingView();

    const Document& m_document;
    Cursor& m_cursor;
    SceneKeeper& m_keeper;
    const LookKeeper& m_looks;
    Camera m_camera;
    bool m_isOpening = true;
    int m_anchorItem = -1;   ///< Keeps its place on the screen in the next scene.
    int m_pendingItem = -1;  ///< Is brought into view in the next scene.
    std::optional<Viewpoint> m_pendingView;
    SubgraphPath m_shown;
    std::weak_ptr<const History> m_picture;
    /// For the graphs that are not on show, and for this one until it is placed.
    std::map<SubgraphPath, QStringList> m_pendingFolds;
};

}  // namespace graphstep::canvas
