#include "views/canvas/mouse_input.h"

#include "views/canvas/captions.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>
#include <QWidget>

#include <cmath>

namespace graphstep::canvas {
namespace {

constexpr double hitTolerance = 5;  ///< In pixels.
constexpr double pixelsPerWheelNotch = 110;
constexpr double zoomPerWheelNotch = 1.2;
constexpr double disclosureWidth = 28;

}  // namespace

MouseInput::MouseInput(QWidget& widget, const SceneKeeper& keeper, SceneSelection& selection, LookKeeper& looks,
                       Viewport& viewport, Hud& hud, const TypeFaces& faces)
    : m_widget(widget), m_keeper(keeper), m_selection(selection), m_looks(looks), m_viewport(viewport), m_hud(hud),
      m_faces(faces) {
    widget.setMouseTracking(true);
    widget.installEventFilter(this);
}

bool MouseInput::eventFilter(QObject* /*watched*/, QEvent* event) {
    const auto mouse = [event]() -> const QMouseEvent& { return *static_cast<QMouseEvent*>(event); };
    switch (event->type()) {
    case QEvent::MouseButtonPress: return press(mouse());
    case QEvent::MouseMove: move(mouse().position()); return true;
    case QEvent::MouseButtonRelease:
        if (std::exchange(m_drag, Drag::None) == Drag::Click) click(mouse().position());
        hover(mouse().position());
        return true;
    case QEvent::MouseButtonDblClick:
        if (mouse().button() == Qt::LeftButton && !m_clickHasFolded) m_viewport.activate(hitAt(mouse().position()));
        return true;
    case QEvent::Wheel: scroll(*static_cast<QWheelEvent*>(event)); return true;
    case QEvent::NativeGesture: {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) m_camera.zoomAt(gesture->position(), 1 + gesture->value());
        if (gesture->gestureType() == Qt::PanNativeGesture) m_camera.panBy(gesture->delta());
        return true;
    }
    case QEvent::ToolTip: {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), m_looks.toolTip(hitAt(help->pos())), &m_widget);
        return true;
    }
    case QEvent::Leave: hover({-1, -1}); return false;
    default: return false;
    }
}

Hit MouseInput::hitAt(QPointF point) const {
    if (!m_keeper.isCurrent() || !m_hud.sceneRect().contains(point) || m_hud.linkAt(point)) return {};
    return m_keeper.scene()->hitAt(m_camera.toScene(point), std::min(hitTolerance / m_camera.zoom(), 60.0),
                                   m_looks.look().at);
}

int MouseInput::axisAt(int port, QPointF point) const {
    const Look& look = m_looks.look();
    const Scene& scene = *m_keeper.scene();
    const ValueId value = scene.valueOfPort(port, look.at);
    if (!value) return -1;
    const EdgeCaption caption = edgeCaption(*scene.structure, value, look);
    const QString key = returnedKey(*scene.structure, scene.boxes[scene.ports[port].box].group, value);
    const QStringList dims = caption.shape.split(u'×');
    const QRectF label = scene.labelRect(port);
    const bool isWhole = m_faces.label.width(key + caption.shape) + caption.tailWidth(m_faces) <= label.width();
    if (!isWhole || look.showsDeclared || look.at.fact(value).rank() != dims.size() || caption.shape.startsWith('='))
        return -1;
    const double times = m_faces.label.width("×");
    double x = m_camera.toScene(point).x() - label.x() - m_faces.label.width(key) + times / 2;
    for (int axis = 0; axis < dims.size() && x >= 0; ++axis) {
        x -= m_faces.label.width(dims[axis]) + times;
        if (x < 0) return axis;
    }
    return -1;
}

void MouseInput::hover(QPointF point) {
    const bool wasOnLink = m_hud.linkAt(std::exchange(m_pointer, point)) != nullptr;
    const bool isOnLink = m_hud.linkAt(point) != nullptr;
    const Hit hit = m_widget.rect().contains(point.toPoint()) ? hitAt(point) : Hit();
    m_widget.setCursor(isOnLink || hit.kind != Hit::Kind::Nothing ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (!m_looks.setHovered(hit) && !isOnLink && !wasOnLink) return;
    QToolTip::hideText();
    m_widget.update();
}

void MouseInput::select(const Hit& hit) {
    if (m_keeper.isCurrent()) m_selection.select(*m_keeper.scene(), hit, m_looks.look().at);
}

bool MouseInput::press(const QMouseEvent& event) {
    m_pointer = event.position();
    if (event.button() == Qt::RightButton) {
        if (const Hit hit = hitAt(m_pointer); hit.kind != Hit::Kind::Nothing) select(hit);
    } else if (event.button() == Qt::MiddleButton) {
        m_drag = Drag::Pan;
    } else if (event.button() == Qt::LeftButton) {
        m_drag = m_hud.minimapRect().contains(m_pointer) ? Drag::Minimap : Drag::Click;
        move(m_pointer);
    } else {
        return false;
    }
    return true;
}

void MouseInput::move(QPointF point) {
    if (m_drag == Drag::Click && (point - m_pointer).manhattanLength() >= QApplication::startDragDistance())
        m_drag = Drag::Pan;
    if (m_drag == Drag::None) {
        hover(point);
    } else if (m_drag == Drag::Pan) {
        m_widget.setCursor(Qt::ClosedHandCursor);
        m_camera.panBy(point - std::exchange(m_pointer, point));
    } else if (m_drag == Drag::Minimap) {
        m_hud.dragMinimap(point);
    }
}

void MouseInput::click(QPointF point) {
    if (!m_hud.sceneRect().contains(point)) return;
    const ScenePtr scene = m_keeper.scene();
    const Hit hit = hitAt(point);
    const bool isOnDisclosure =
        hit.kind == Hit::Kind::Box && scene->boxes[hit.index].group >= 0 &&
        (m_camera.toScene(point) - scene->boxRect(hit.index).topLeft()).manhattanLength() < 1.6 * disclosureWidth;
    m_clickHasFolded = hit.kind == Hit::Kind::FrameTitle || isOnDisclosure;
    if (const auto follow = m_hud.linkAt(point))
        follow();
    else if (hit.kind == Hit::Kind::FrameTitle)
        m_viewport.setFold(scene->frames[hit.index], Fold::Closed);
    else if (isOnDisclosure)
        m_viewport.activate(hit);
    else
        select(hit);
    if (hit.kind != Hit::Kind::Port) return;
    if (const int axis = axisAt(hit.index, point); axis >= 0) m_selection.askAbout(axis);
}

void MouseInput::scroll(const QWheelEvent& event) {
    const QPointF notches = QPointF(event.angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    if (event.modifiers().testFlag(Qt::ControlModifier)) {
        m_camera.zoomAt(event.position(), std::pow(zoomPerWheelNotch, notches.y()));
    } else {
        // X11 reports pixel deltas in a driver's own units.
        const bool hasPixels = !event.pixelDelta().isNull() && QGuiApplication::platformName() != "xcb";
        const QPointF pixels = hasPixels ? QPointF(event.pixelDelta()) : notches * pixelsPerWheelNotch;
        // The wheel moves along the flow of data. A touchpad has two directions of its own.
        const bool isTurned = m_keeper.folding().isSideways && !hasPixels;
        const bool isSideways = event.modifiers().testFlag(Qt::ShiftModifier) != isTurned && pixels.x() == 0;
        m_camera.panBy(isSideways ? pixels.transposed() : pixels);
    }
    hover(event.position());
}

}  // namespace graphstep::canvas
