#include "views/timeline/transport.h"

#include "views/common/controls.h"
#include "views/common/theme.h"
#include "views/timeline/step_slider.h"
#include "views/timeline/stepper.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPainterPath>

namespace graphstep {
namespace {

/// On a 16 by 16 grid.
QPainterPath triangleGlyph(double base, double tip) {
    QPainterPath path;
    path.addPolygon(QPolygonF({{base, 3}, {tip, 8}, {base, 13}, {base, 3}}));
    return path;
}

QPainterPath withBar(QPainterPath path, double x, double width = 2) {
    path.addRect(x, 3, width, 10);
    return path;
}

QPainterPath chevronGlyph(double base, double tip) {
    QPainterPath line;
    line.addPolygon(QPolygonF({{base, 3.5}, {tip, 8}, {base, 12.5}}));
    return QPainterPathStroker(QPen(Qt::black, 2, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin)).createStroke(line);
}

QPixmap glyphPixmap(const QPainterPath& glyph, const QColor& colour) {
    QPixmap pixmap(64, 64);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.scale(4, 4);
    painter.fillPath(glyph, colour);
    return pixmap;
}

}  // namespace

Transport::Transport(const Workspace& workspace, const Stepper& stepper, QWidget* parent)
    : Panel(workspace, parent), m_stepper(stepper), m_slider(new StepSlider), m_position(plainLabel()) {
    auto* row = new QHBoxLayout;
    for (QAction* action :
         {stepper.first, stepper.back, stepper.play, stepper.forward, stepper.nextChange, stepper.last}) {
        QWidget* button = actionButton(action, action == stepper.play ? "primary" : "button");
        button->setFixedHeight(28);
        action->setIconVisibleInMenu(false);
        row->addWidget(button);
    }
    row->addSpacing(6);
    row->addWidget(m_slider, 1);
    row->addWidget(m_position);
    m_position->setAccessibleName(tr("Position"));
    m_position->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    column().addLayout(row);
    connect(m_slider, &StepSlider::valueChanged, this, [this](int step) { m_workspace.cursor.setStep(StepId(step)); });
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.document, &Document::shownRunChanged);
    paintIcons();
}

void Transport::refresh() {
    paintIcons();
    const Stage stage = m_workspace.cursor.stage();
    const QSignalBlocker quiet(m_slider);
    if (const Steps steps(m_workspace.document, m_workspace.cursor); std::exchange(m_steps, steps) != steps)
        m_slider->setSteps(steps);
    const std::size_t step = m_workspace.document.stepAt(m_workspace.cursor).index();
    m_slider->setValue(static_cast<int>(step));
    const auto position = [this](std::size_t at) { return tr("Step %1 of %2").arg(at).arg(m_steps.count()); };
    m_position->setMinimumWidth(fontMetrics().horizontalAdvance(position(m_steps.count())) + 10);
    m_position->setText(
        m_steps.count() > 0 ? position(step)
        : stage == Stage::run()
            ? (m_workspace.document.whyNotRunAt(m_workspace.cursor).isEmpty() ? tr("Not run yet") : tr("Not run"))
            : tr("No steps"));
}

void Transport::paintIcons() {
    const Theme& theme = Theme::current();
    if (std::exchange(m_iconColour, theme.text) == theme.text) return;
    const auto setGlyph = [&](QAction* action, const QPainterPath& glyph) {
        QIcon icon(glyphPixmap(glyph, theme.text));
        icon.addPixmap(glyphPixmap(glyph, theme.border), QIcon::Disabled);
        action->setIcon(icon);
    };
    setGlyph(m_stepper.first, withBar(triangleGlyph(13, 5), 3));
    setGlyph(m_stepper.back, chevronGlyph(10, 5.5));
    setGlyph(m_stepper.forward, chevronGlyph(6, 10.5));
    setGlyph(m_stepper.last, withBar(triangleGlyph(3, 11), 11));
    QIcon play(glyphPixmap(triangleGlyph(4, 13), theme.onAccent));
    play.addPixmap(glyphPixmap(withBar(withBar({}, 4, 3), 9, 3), theme.onAccent), QIcon::Normal, QIcon::On);
    m_stepper.play->setIcon(play);
}

}  // namespace graphstep
