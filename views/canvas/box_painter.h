#pragma once

#include "views/canvas/painter_base.h"

namespace graphstep::canvas {

struct BoxCaption;

/// Paints the boxes of nodes, closed groups, inputs and outputs.
class BoxPainter final : PainterBase {
public:
    explicit BoxPainter(const PainterBase& base) : PainterBase(base) {}

    void paintBox(int box);

private:
    void paintRemoved(int index, double radius);
    bool isLit(int box) const { return !m_look.litBoxes.empty() && m_look.litBoxes[box]; }
    BoxStyle styleOf(int box);
    void paintCategory(int box, const BoxStyle& style);
    void paintNodeText(int box, const BoxCaption& caption, const BoxStyle& style);
    void paintGroupText(int box, const BoxCaption& caption, const BoxStyle& style);
    void paintBadge(int box);
    void paintRings(int box, double radius);
    int transformsIn(int box) const;
};

}  // namespace graphstep::canvas
