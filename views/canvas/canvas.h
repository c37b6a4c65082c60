#pragma once

#include "views/canvas/canvas_commands.h"
#include "views/canvas/keyboard_input.h"
#include "views/canvas/mouse_input.h"

#include <QWidget>

#include <QAction>
#include <filesystem>
#include <optional>

namespace graphstep {

/// The picture of the graph at the cursor. Its commands are its actions(), for a menu to list.
class Canvas final : public QWidget {
    Q_OBJECT
public:
    Canvas(Document& document, Cursor& cursor, QWidget* parent = nullptr);

    /// The picture is that of the open document, with no placement under way.
    bool isSettled() const { return !m_keeper.isBusy(); }
    /// Null while there is nothing to show.
    const canvas::ScenePtr& scene() const { return m_keeper.scene(); }
    /// The items and groups of the cursor's graph; null until they are known.
    canvas::StructurePtr structure() const { return m_viewport.structure(); }
    const canvas::Camera& camera() const { return m_viewport.camera(); }
    canvas::Camera& camera() { return m_viewport.camera(); }
    /// None while there is no picture of the cursor's graph.
    std::optional<canvas::Viewpoint> viewpoint() const { return m_viewport.viewpoint(); }
    /// Takes effect as soon as the node is placed.
    void returnTo(const canvas::Viewpoint& view) { m_viewport.returnTo(view); }
    /// Which of the main graph's groups the user has opened or closed, by titles that survive a change to the file.
    /// Empty if none.
    QStringList foldState() const { return m_viewport.foldState(); }
    /// Takes effect as soon as the open document is placed.
    void restoreFolds(const QStringList& state) { m_viewport.restoreFolds(state); }
    /// Outermost first, without those that are drawn flat. Empty while the picture is not ready.
    std::vector<ShownGroup> groupsAround(NodeId node) const { return m_viewport.groupsAround(node); }
    /// The checkable command for data that flows from left to right.
    QAction* sidewaysAction() const { return findChild<QAction*>("sideways"); }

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
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void showAnalysis(bool another);
    void adoptScene(const canvas::ScenePtr& previous);
    void revealSelection();

    canvas::TypeFaces m_faces;
    canvas::SceneKeeper m_keeper;
    canvas::SceneSelection m_selection;
    canvas::LookKeeper m_looks;
    canvas::Viewport m_viewport;
    canvas::Hud m_hud;
    canvas::CanvasCommands m_commands;
    canvas::MouseInput m_mouse;
    canvas::KeyboardInput m_keyboard;
};

}  // namespace graphstep
