#include "views/canvas/canvas.h"
#include "views/canvas/captions.h"
#include "views/canvas/navigation.h"
#include "views/canvas/tips.h"
#include "views/state/document.h"

#include <QApplication>
#include <QKeyEvent>
#include <QToolTip>

#include <cmath>

namespace graphstep {

namespace {

constexpr double hitTolerance = 5;  ///< In pixels.
constexpr double pixelsPerWheelNotch = 110;
constexpr double zoomPerWheelNotch = 1.2;
constexpr double disclosureWidth = 28;

}  // namespace

canvas::Hit Canvas::hitAt(QPointF viewPoint) const {
    if (!m_keeper.isCurrent() || minimapRect().contains(viewPoint) || m_breadcrumb.linkAt(viewPoint)) return {};
    return scene()->hitAt(m_camera.toScene(viewPoint), std::min(hitTolerance / m_camera.zoom(), 60.0), m_look.at);
}

void Canvas::hover(QPointF viewPoint) {
    const bool wasOnLink = m_breadcrumb.linkAt(std::exchange(m_pointer, viewPoint)) != nullptr;
    const bool isOnLink = m_breadcrumb.linkAt(viewPoint) != nullptr;
    const canvas::Hit hit = rect().contains(viewPoint.toPoint()) ? hitAt(viewPoint) : canvas::Hit();
    setCursor(isOnLink || hit.kind != canvas::Hit::Kind::Nothing ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (std::exchange(m_look.hovered, hit) == hit && !isOnLink && !wasOnLink) return;
    QToolTip::hideText();
    update();
}

void Canvas::setSelection(Selection what, Pick pick) {
    m_pick = pick;
    m_pick.with = what;
    if (m_bodies.empty())
        m_cursor.select(what);
    else
        m_selectionInBody = what;
    updateSelection();
}

void Canvas::select(const canvas::Hit& hit) {
    if (!m_keeper.isCurrent()) return;
    const ValueId value = scene()->valueOf(hit, m_look.at);
    if (hit.kind != canvas::Hit::Kind::Box) {
        setSelection({.value = value}, {});
        return;
    }
    setSelection({scene()->nodeOf(hit.index), value}, {.item = scene()->boxes[hit.index].item});
}

/// The axis whose size is written under a point of a label, or -1.
int Canvas::axisAt(int port, QPointF viewPoint) const {
    const ValueId value = scene()->valueOfPort(port, m_look.at);
    if (!value) return -1;
    const canvas::EdgeCaption caption = edgeCaption(*scene()->structure, value, m_look.at, m_look.layoutOf(value));
    const QString key = returnedKey(*scene()->structure, scene()->boxes[scene()->ports[port].box].group, value);
    const QStringList dims = caption.shape.split(u'×');
    const placement::Rect& label = scene()->output(port).label;
    const bool isWhole =
        m_faces.label.width(key + caption.shape) + m_faces.labelBold.width(caption.layout) <= label.width;
    if (!isWhole || m_look.at.fact(value).rank() != dims.size() || caption.shape.startsWith('=')) return -1;
    const double times = m_faces.label.width("×");
    double x = m_camera.toScene(viewPoint).x() - label.x - m_faces.label.width(key) + times / 2;
    for (int axis = 0; axis < dims.size() && x >= 0; ++axis) {
        x -= m_faces.label.width(dims[axis]) + times;
        if (x < 0) return axis;
    }
    return -1;
}

void Canvas::activate(const canvas::Hit& hit) {
    if (hit.kind == canvas::Hit::Kind::Tag) {
        emit aboutToJump();
        bringIntoView(scene()->ports[scene()->edges[hit.index].port].item, false);
    } else if (hit.kind == canvas::Hit::Kind::Box && scene()->boxes[hit.index].group >= 0) {
        setFold(scene()->boxes[hit.index].group, canvas::Fold::Open);
    } else if (hit.kind == canvas::Hit::Kind::Box) {
        if (const NodeId node = scene()->nodeOf(hit.index)) enterBody(node);
    }
}

void Canvas::walk(canvas::Walk way, bool toTensor) {
    if (!m_keeper.isCurrent() || scene()->boxes.empty()) return;
    const int port = scene()->portOf(m_look.selectedValue, m_look.at);
    const canvas::Hit from = m_look.selectedBox >= 0 ? canvas::Hit{canvas::Hit::Kind::Box, m_look.selectedBox}
                             : port >= 0             ? canvas::Hit{canvas::Hit::Kind::Port, port}
                                                     : canvas::Hit();
    const canvas::Hit to = from.kind == canvas::Hit::Kind::Nothing
                               ? firstBoxIn(*scene(), m_camera.area(), m_look.at)
                               : neighbour(*scene(), from, way, toTensor, m_look.at);
    if (to.kind == canvas::Hit::Kind::Nothing) return;
    m_camera.follow(to.kind == canvas::Hit::Kind::Box ? scene()->boxRect(to.index)
                                                      : canvas::toQRect(scene()->output(to.index).label));
    select(to);
}

bool Canvas::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const canvas::Hit hit = hitAt(help->pos());
        const RunRecord* run = m_document.run() && m_bodies.empty() ? &m_document.run()->record : nullptr;
        const QStringList lines =
            hit.kind == canvas::Hit::Kind::Nothing ? QStringList() : tipOf(hit, *scene(), m_look, run);
        QToolTip::showText(help->globalPos(), lines.isEmpty() ? QString() : canvas::asToolTip(lines), this);
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) m_camera.zoomAt(gesture->position(), 1 + gesture->value());
        if (gesture->gestureType() == Qt::PanNativeGesture) m_camera.panBy(gesture->delta());
        return true;
    }
    if (event->type() == QEvent::Leave) hover({-1, -1});
    return QWidget::event(event);
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    m_pointer = event->position();
    if (event->button() == Qt::RightButton) {
        if (const canvas::Hit hit = hitAt(m_pointer); hit.kind != canvas::Hit::Kind::Nothing) select(hit);
    } else if (event->button() == Qt::MiddleButton) {
        m_drag = Drag::Pan;
    } else if (event->button() == Qt::LeftButton) {
        m_drag = minimapRect().contains(m_pointer) ? Drag::Minimap : Drag::Click;
        mouseMoveEvent(event);
    } else {
        event->ignore();
    }
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF point = event->position();
    if (m_drag == Drag::Click && (point - m_pointer).manhattanLength() >= QApplication::startDragDistance())
        m_drag = Drag::Pan;
    if (m_drag == Drag::None) {
        hover(point);
    } else if (m_drag == Drag::Pan) {
        setCursor(Qt::ClosedHandCursor);
        m_camera.panBy(point - std::exchange(m_pointer, point));
    } else if (m_drag == Drag::Minimap && !minimapRect().isEmpty()) {
        QPointF centre = m_minimap.toScene(point, minimapRect());
        if (scene()->bounds().width() < m_camera.area().width()) centre.setX(scene()->bounds().center().x());
        m_camera.jumpTo(centre, m_camera.zoom());
    }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const QPointF point = event->position();
    if (std::exchange(m_drag, Drag::None) == Drag::Click) {
        const canvas::Hit hit = hitAt(point);
        const bool isOnDisclosure =
            hit.kind == canvas::Hit::Kind::Box && scene()->boxes[hit.index].group >= 0 &&
            (m_camera.toScene(point) - scene()->boxRect(hit.index).topLeft()).manhattanLength() < 1.6 * disclosureWidth;
        m_clickHasFolded = hit.kind == canvas::Hit::Kind::FrameTitle || isOnDisclosure;
        if (const auto follow = m_breadcrumb.linkAt(point))
            follow();
        else if (hit.kind == canvas::Hit::Kind::FrameTitle)
            setFold(scene()->frames[hit.index], canvas::Fold::Closed);
        else if (isOnDisclosure)
            activate(hit);
        else
            select(hit);
        if (hit.kind == canvas::Hit::Kind::Port && m_bodies.empty()) {
            if (const int axis = axisAt(hit.index, point); axis >= 0) m_cursor.ask({selection().value, axis});
        }
    }
    hover(point);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && !m_clickHasFolded) activate(hitAt(event->position()));
}

void Canvas::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        m_camera.zoomAt(event->position(), std::pow(zoomPerWheelNotch, notches.y()));
    } else {
        // X11 reports pixel deltas in a driver's own units.
        const bool hasPixels = !event->pixelDelta().isNull() && QGuiApplication::platformName() != "xcb";
        const QPointF pixels = hasPixels ? QPointF(event->pixelDelta()) : notches * pixelsPerWheelNotch;
        const bool isSideways = event->modifiers().testFlag(Qt::ShiftModifier) && pixels.x() == 0;
        m_camera.panBy(isSideways ? pixels.transposed() : pixels);
    }
    hover(event->position());
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    const auto arrow = [&](canvas::Walk way, QPointF direction) {
        if (event->modifiers().testFlag(Qt::ControlModifier))
            m_camera.panBy(-pixelsPerWheelNotch * direction);
        else
            walk(way, event->modifiers().testFlag(Qt::ShiftModifier));
    };
    const auto showBox = [&](bool isLast) {
        if (scene() && !scene()->boxes.empty())
            m_camera.follow(scene()->boxRect(isLast ? static_cast<int>(scene()->boxes.size()) - 1 : 0));
    };
    switch (event->key()) {
    case Qt::Key_Up: arrow(canvas::Walk::Up, {0, -1}); break;
    case Qt::Key_Down: arrow(canvas::Walk::Down, {0, 1}); break;
    case Qt::Key_Left: arrow(canvas::Walk::Left, {-1, 0}); break;
    case Qt::Key_Right: arrow(canvas::Walk::Right, {1, 0}); break;
    case Qt::Key_PageUp: m_camera.panBy({0, 0.85 * height()}); break;
    case Qt::Key_PageDown: m_camera.panBy({0, -0.85 * height()}); break;
    case Qt::Key_Home: showBox(false); break;
    case Qt::Key_End: showBox(true); break;
    case Qt::Key_Escape: stepOut(); break;
    default: QWidget::keyPressEvent(event);
    }
}

}  // namespace graphstep
