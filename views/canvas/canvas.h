#pragma once

#include "views/canvas/breadcrumb.h"
#include "views/canvas/camera.h"
#include "views/canvas/minimap.h"
#include "views/canvas/navigation.h"
#include "views/canvas/scene_keeper.h"
#include "views/state/cursor.h"

#include <QWidget>

#include <filesystem>
#include <optional>

namespace graphstep {

class Document;

/// The picture of the graph at the cursor. Its commands are its actions(), for a menu to list.
class Canvas final : public QWidget {
    Q_OBJECT
public:
    /// Where the camera is, told from the nearest of the model's nodes so that it outlasts another placement.
    struct Viewpoint {
        NodeId node;
        bool isFolded = false;  ///< The box is the closed group around the node.
        QPointF offset;         ///< From the box's centre to the view's.
        double zoom = 1;
    };

    Canvas(Document& document, Cursor& cursor, QWidget* parent = nullptr);

    /// The picture is that of the open document, with no placement under way.
    bool isSettled() const { return !m_keeper.isBusy(); }
    /// Null while there is nothing to show.
    const canvas::ScenePtr& scene() const { return m_keeper.scene(); }
    /// The items and groups of the open document; null until they are known.
    canvas::StructurePtr structure() const;
    const canvas::Camera& camera() const { return m_camera; }
    canvas::Camera& camera() { return m_camera; }
    /// None inside a body, and while there is no picture of the open document.
    std::optional<Viewpoint> viewpoint() const;
    /// Takes effect as soon as the node is placed.
    void returnTo(const Viewpoint& view);
    /// Which groups the user has opened or closed, in words that outlast a change to the file. Empty if none.
    QStringList foldState() const;
    /// Takes effect as soon as the open document is placed.
    void restoreFolds(const QStringList& state);
    /// Where a node, or the closed group around it, or a tensor's label is in the widget. Empty if it is not drawn.
    QRectF viewRectOf(const Selection& what) const;

    /// Writes the format that the extension names, on any thread, and returns what the user should be told, if
    /// anything. If it throws Error or Cancelled, the destination is as it was.
    using PictureWriter = std::function<std::string(const std::filesystem::path&, const Progress&)>;
    /// For the view as it is now, or all of the graph as it is folded.
    PictureWriter pictureWriter(bool wholeGraph) const;

    QSize sizeHint() const override { return {800, 640}; }

signals:
    void settled();
    void structureChanged();
    /// The camera is about to go far away while the selection stays.
    void aboutToJump();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// A box chosen here that the cursor's selection cannot name: a group, or an output of the graph.
    struct Pick {
        Selection with;  ///< It holds for as long as this is selected.
        int item = -1;
    };
    /// A body that the user has entered: a branch, a loop's body or a function. Its ids are its own.
    struct Body {
        Revision outer;
        NodeId owner;
        std::size_t index = 0;  ///< Which of the owner's bodies it is.
    };
    enum class Drag { None, Click, Pan, Minimap };

    // canvas.cpp: following the document and the cursor.
    void showAnalysis(bool another);
    void adoptScene(const canvas::ScenePtr& previous);
    void keepInPlace(const canvas::Scene& previous);
    int openingItem() const;
    void followStep();
    void bringIntoView(int item, bool forNow);
    Selection selection() const { return m_bodies.empty() ? m_cursor.selection() : m_selectionInBody; }
    int itemOf(const Selection& what) const;
    QRectF minimapRect() const;

    // canvas_look.cpp: what changes the painting and moves nothing.
    void updateLook();
    void updateSelection();
    void updateHighlight();
    void updateOverlay();
    void updateMarks();

    // canvas_viewpoint.cpp
    void showWantedFolds();
    void showWantedView();

    // canvas_input.cpp
    canvas::Hit hitAt(QPointF viewPoint) const;
    void hover(QPointF viewPoint);
    void select(const canvas::Hit& hit);
    void setSelection(Selection what, Pick pick);
    int axisAt(int port, QPointF viewPoint) const;
    void activate(const canvas::Hit& hit);
    void walk(canvas::Walk way, bool toTensor);

    // canvas_commands.cpp
    void addCommands();
    int selectedItem() const;
    void updateCommands();
    void setFold(int group, canvas::Fold fold);
    void closeSelectedGroup();
    void setAllFolds(const std::vector<canvas::Fold>& folds);
    void lightUp(canvas::Structure::Direction direction);
    void showNeighbourhood(int item);
    void enterBody(NodeId owner);
    void leaveBodies(std::size_t depth);
    void showInnermost(Selection selected);
    void stepOut();
    std::vector<canvas::Breadcrumb::Crumb> crumbs();

    Document& m_document;
    Cursor& m_cursor;
    canvas::SceneKeeper m_keeper;
    canvas::Camera m_camera;
    canvas::Minimap m_minimap;
    canvas::Breadcrumb m_breadcrumb;
    canvas::TypeFaces m_faces;
    canvas::Look m_look;
    QVariantAnimation m_arrival;

    std::pair<Stage, StepId> m_position;
    Pick m_pick;
    std::vector<Body> m_bodies;
    Selection m_selectionInBody;
    bool m_isOpening = true;  ///< The camera has yet to be set for this graph.
    int m_anchorItem = -1;    ///< Keeps its place on the screen in the next scene.
    int m_wantedItem = -1;    ///< Is brought into view in the next scene.
    std::optional<Viewpoint> m_wantedView;
    QStringList m_wantedFolds;

    Drag m_drag = Drag::None;
    bool m_clickHasFolded = false;  ///< So that a double click does not undo what its first half did.
    QPointF m_pointer{-1, -1};
    QAction* m_showMinimap = nullptr;
    QAction* m_showOnlyDataPath = nullptr;
    QAction* m_showNeighbourhood = nullptr;
    std::vector<QAction*> m_needSelection;
};

}  // namespace graphstep
