#pragma once

#include "views/state/steps.h"

#include <QAbstractSlider>

namespace graphstep {

/// A slider over a stage's steps, with marks for insertions, removals and problems, and ticks for converted weights.
class StepSlider final : public QAbstractSlider {
public:
    explicit StepSlider(QWidget* parent = nullptr);

    void setSteps(const Steps& steps);
    QSize sizeHint() const override { return {200, 26}; }
    QSize minimumSizeHint() const override { return {60, 26}; }

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    double xOf(int step) const;
    int stepAt(double x) const;

    std::vector<std::pair<int, Step::Kind>> m_marks;
    std::vector<int> m_weights;
};

}  // namespace graphstep
