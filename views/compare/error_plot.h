#pragma once

#include "views/compare/comparison.h"

#include <QWidget>

namespace graphstep {

/// Each compared tensor's largest error, in the order computed and on a logarithmic scale. A click or an arrow key
/// reveals a tensor.
class ErrorPlot final : public QWidget {
public:
    explicit ErrorPlot(Cursor& cursor, QWidget* parent = nullptr);

    /// Null, or one with at least one compared tensor.
    void setComparison(std::shared_ptr<const ShownComparison> comparison);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// The tensors that share one bar, and the one that stands for them.
    struct Bar {
        QRectF slot;
        std::size_t first = 0;
        std::size_t end = 0;
        std::size_t worst = 0;
    };

    const std::vector<TensorDifference>& tensors() const { return m_comparison->numbers->tensors; }
    QRectF frame() const;
    std::size_t barCount() const;
    Bar bar(std::size_t index) const;
    const TensorDifference& tensorAt(QPointF point) const;
    std::optional<std::size_t> selected() const;

    Cursor& m_cursor;
    std::shared_ptr<const ShownComparison> m_comparison;
    double m_lowestPower = 0;
    double m_highestPower = 1;
};

}  // namespace graphstep
