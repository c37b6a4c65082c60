#pragma once

#include "views/canvas/hud.h"

class QMouseEvent;
class QWheelEvent;
class QWidget;

namespace graphstep::canvas {

/// Handles a widget's mouse, wheel, touchpad and tool tip events.
class MouseInput final : public QObject {
public:
    MouseInput(QWidget& widget, const SceneKeeper& keeper, SceneSelection& selection, LookKeeper& looks,
               Viewport& viewport, Hud& hud, const TypeFaces& faces);

    QPointF pointer() const { return m_pointer; }
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    enum class Drag { None, Click, Pan, Minimap };

    Hit hitAt(QPointF point) const;
    /// The axis whose size is written at a point of a port's label, or -1.
    int axisAt(int port, QPointF point) const;
    void hover(QPointF point);
    void select(const Hit& hit);
    bool press(const QMouseEvent& event);
    void move(QPointF point);
    void click(QPointF point);
    void scroll(const QWheelEvent& event);

    QWidget& m_widget;
    const SceneKeeper& m_keeper;
    SceneSelection& m_selection;
    LookKeeper& m_looks;
    Viewport& m_viewport;
    Camera& m_camera = m_viewport.camera();
    Hud& m_hud;
    const TypeFaces& m_faces;
    Drag m_drag = Drag::None;
    bool m_clickHasFolded = false;  ///< Keeps a double click from undoing its first click.
    QPointF m_pointer{-1, -1};
};

}  // namespace graphstep::canvas
