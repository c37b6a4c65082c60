#pragma once

#include "views/canvas/painter_base.h"

namespace graphstep::canvas {

/// Labels a picture that is too small for its own text. The labels keep their size on the screen, so where they would
/// overlap, the less important one is left out.
class OverviewPainter final : PainterBase {
public:
    explicit OverviewPainter(const PainterBase& base) : PainterBase(base) {}

    void paintLabels(std::vector<int> boxes);
    /// For a picture with more boxes than pixels: labels one box of each strip.
    void paintSampledLabels();

private:
    int importanceOf(int box) const;
    QString textOf(int box, const QRectF& onScreen) const;
    void paintLabel(const QString& text, const QRectF& box, const TypeFace& face, bool isFaded);

    QTransform m_toScreen = m_painter.transform();
    std::vector<QRectF> m_taken;
};

}  // namespace graphstep::canvas
