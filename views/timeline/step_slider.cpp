#include "views/timeline/step_slider.h"

#include "views/common/format.h"
#include "views/common/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace graphstep {
namespace {

constexpr double sliderInset = 9;

QColor markColour(Step::Kind kind, const Theme& theme) {
    return kind == Step::Kind::Problem ? theme.problem : kind == Step::Kind::Inserted ? theme.inserted : theme.success;
}

}  // namespace

StepSlider::StepSlider(QWidget* parent) : QAbstractSlider(parent) {
    setOrientation(Qt::Horizontal);
    setFocusPolicy(Qt::TabFocus);
    setAccessibleName(tr("Step"));
}

void StepSlider::setSteps(const Steps& steps) {
    const int count = static_cast<int>(steps.count());
    m_marks.clear();
    m_weights.clear();
    for (int step = 1; step <= count; ++step)
        if (steps.convertsWeight(StepId(step)))
            m_weights.push_back(step);
        else if (const Step::Kind kind = steps.kind(StepId(step)); kind > Step::Kind::Changed)
            m_marks.emplace_back(step, kind);
    // Problems go last, so that they are painted on top.
    std::ranges::stable_sort(m_marks, {}, &std::pair<int, Step::Kind>::second);
    const auto inserted = std::ranges::count(m_marks, Step::Kind::Inserted, &std::pair<int, Step::Kind>::second);
    setToolTip(m_weights.empty() ? QString()
                                 : tr("Orange marks: %1. Grey ticks: %2.")
                                       .arg(quantity(inserted, "inserted transpose"),
                                            quantity(std::ssize(m_weights), "converted weight")));
    setRange(0, count);
    setEnabled(count > 0);
    update();
}

double StepSlider::xOf(int step) const {
    return sliderInset + (width() - 2 * sliderInset) * step / std::max(maximum(), 1);
}

int StepSlider::stepAt(double x) const {
    const double share = std::clamp((x - sliderInset) / (width() - 2 * sliderInset), 0.0, 1.0);
    return static_cast<int>(std::lround(share * maximum()));
}

void StepSlider::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    const double middle = height() / 2.0;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.border, 4, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(QLineF(sliderInset, middle, width() - sliderInset, middle));
    if (!isEnabled()) return;
    painter.setPen(QPen(theme.accent, 4, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(QLineF(sliderInset, middle, xOf(value()), middle));
    for (const int step : m_weights) painter.fillRect(QRectF(std::round(xOf(step)), middle + 4, 1, 4), theme.mutedText);
    QColor handle = theme.accent;
    std::pair<int, Step::Kind> painted{-1, {}};
    for (const auto& [step, kind] : m_marks) {
        if (step == value()) handle = markColour(kind, theme);
        const std::pair mark{static_cast<int>(xOf(step)), kind};
        if (std::exchange(painted, mark) == mark) continue;
        const int reach = kind == Step::Kind::Problem ? 10 : 7;
        painter.fillRect(QRectF(mark.first - 1, middle - reach, 3, 2 * reach), markColour(kind, theme));
    }
    painter.setPen(QPen(hasFocus() ? theme.text : theme.surface, 2));
    painter.setBrush(handle);
    painter.drawEllipse(QPointF(xOf(value()), middle), 8, 8);
}

void StepSlider::mousePressEvent(QMouseEvent* event) {
    const double x = event->position().x();
    const auto distance = [&](const auto& mark) { return std::abs(xOf(mark.first) - x); };
    const auto nearest = std::ranges::min_element(m_marks, {}, distance);
    setValue(nearest != m_marks.end() && distance(*nearest) <= 3 ? nearest->first : stepAt(x));
}

void StepSlider::mouseMoveEvent(QMouseEvent* event) {
    setValue(stepAt(event->position().x()));
}

}  // namespace graphstep
