#include "views/compare/pair_view.h"

#include "core/kernels/noise.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/theme.h"
#include "views/tensor/plots.h"

#include <QGridLayout>
#include <QLabel>
#include <QPainter>
#include <QSpinBox>

namespace graphstep {

struct PairView::Shown {
    Shown(const TensorPair& pair, const Progress& progress);

    std::array<Planes, 3> planes;  ///< The first side, the second, and the size of their difference.
    /// Of both sides, without masks.
    kernels::Statistics range;
    kernels::Statistics errors;
    std::array<Ints, 2> bins;
    std::int64_t worstPlane = 0;
};

PairView::Shown::Shown(const TensorPair& pair, const Progress& progress) {
    constexpr std::size_t binCount = 48;
    const auto first = pair.first.elements<float>();
    const auto second = pair.second.elements<float>();
    Tensor difference = Tensor::allocate(DType::Float32, pair.first.extents());
    const auto sizes = difference.writable<float>();
    for (std::size_t index = 0; index < first.size(); ++index) {
        const bool isMask = first[index] < -1000 && kernels::isSameMask(second[index], first[index]);
        sizes[index] = isMask || first[index] == second[index] ? 0 : std::abs(second[index] - first[index]);
        for (const double element : {first[index], second[index]})
            if (!isMask && std::isfinite(element))
                range = {.min = std::fmin(range.min, element), .max = std::fmax(range.max, element)};
    }
    progress.checkpoint();
    errors = observe(difference).statistics;
    errors.min = 0;
    planes = {Planes(pair.first, pair.layout), Planes(pair.second, pair.layout), Planes(difference, pair.layout)};
    for (const int side : {0, 1}) {
        bins[side].resize(binCount);
        if (range.min <= range.max) kernels::histogram(planes[side].tensor().view(), range.min, range.max, bins[side]);
    }
    const auto worst =
        std::ranges::max_element(sizes, {}, [](float size) { return std::isnan(size) ? HUGE_VALF : size; });
    if (worst != sizes.end()) worstPlane = planes[0].planeOf(planes[0].indexOf(worst - sizes.begin()));
}

/// The first side as bars, and the second as a line over them.
class PairView::Histograms final : public QWidget {
public:
    std::shared_ptr<const Shown> shown;

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        if (!shown) return;
        const Theme& theme = Theme::current();
        const auto& [first, second] = shown->bins;
        const double base = std::min(height(), 150) - 16;
        const double across = static_cast<double>(width()) / static_cast<double>(first.size());
        // Heights go by the square root, or the zeros after a Relu would flatten every other bar.
        const double tallest =
            std::sqrt(std::max({std::ranges::max(first), std::ranges::max(second), std::int64_t{1}}));
        const auto top = [&](std::int64_t count) {
            return base - (count == 0 ? 0 : std::max(1.0, (base - 2) * std::sqrt(count) / tallest));
        };
        QPainter painter(this);
        QPolygonF outline;
        for (std::size_t bin = 0; bin < first.size(); ++bin) {
            const double left = static_cast<double>(bin) * across;
            painter.fillRect(QRectF(QPointF(left, top(first[bin])), QPointF(left + across, base)),
                             blend(theme.accent, theme.surface, 0.55));
            outline << QPointF(left, top(second[bin])) << QPointF(left + across, top(second[bin]));
        }
        painter.setPen(QPen(theme.problem, 1.5));
        painter.drawPolyline(outline);
        painter.setFont(interfaceFont(11));
        painter.setPen(theme.mutedText);
        const QRectF axis(0, base, width(), 16);
        painter.drawText(axis, Qt::AlignLeft | Qt::AlignBottom, realText(shown->range.min, 3));
        painter.drawText(axis, Qt::AlignRight | Qt::AlignBottom, realText(shown->range.max, 3));
    }
};

PairView::PairView(LatestJob& job, QWidget* parent)
    : QWidget(parent), m_job(job), m_status(plainLabel({}, "muted")), m_plane(new QSpinBox), m_plots(new QWidget),
      m_histograms(new Histograms) {
    m_status->setAccessibleName(tr("Compared tensor"));
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_plane->setAccessibleName(tr("Compared plane"));
    m_plane->setPrefix(tr("plane "));
    m_plane->setToolTip(tr("It starts at the plane with the largest error"));
    connect(m_plane, &QSpinBox::valueChanged, this, &PairView::showPlane);
    auto* grid = new QGridLayout(m_plots);
    grid->setContentsMargins({});
    grid->setVerticalSpacing(2);
    const QString titles[] = {tr("This model"), tr("The other"), tr("Difference"), tr("Bars: this, line: the other")};
    for (int index = 0; index < std::ssize(titles); ++index) {
        QWidget* plot =
            index < std::ssize(m_maps) ? static_cast<QWidget*>(m_maps.at(index) = new HeatMap(true)) : m_histograms;
        plot->setAccessibleName(plot == m_histograms ? tr("Histograms") : titles[index]);
        QLabel* title = plainLabel(titles[index], "muted");
        title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        grid->addWidget(title, 0, index);
        grid->addWidget(plot, 1, index);
        grid->setColumnStretch(index, plot == m_histograms ? 3 : 2);
    }
    grid->setRowStretch(1, 1);
    auto* header = new QHBoxLayout;
    header->addWidget(m_status, 1);
    header->addWidget(m_plane);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(2);
    column->addLayout(header);
    column->addWidget(m_plots, 1);
    column->addStretch();
    hide();
}

void PairView::showPair(const std::shared_ptr<ComparedTensors>& tensors, ValueId value, const std::string& counterpart,
                        const LayoutChange& change) {
    adopt(nullptr);
    m_status->setText(tr("Computing both tensors…"));
    show();
    m_job.replace(
        [=](const Progress& progress) {
            return std::make_shared<const Shown>(tensors->pair(value, counterpart, change, progress), progress);
        },
        [this](std::shared_ptr<const Shown> shown) { adopt(std::move(shown)); },
        [this](const QString& cause) { m_status->setText(tr("Cannot be shown: %1").arg(cause)); });
}

void PairView::clear() {
    m_job.cancel();
    adopt(nullptr);
    hide();
}

void PairView::adopt(std::shared_ptr<const Shown> shown) {
    m_histograms->shown = m_shown = std::move(shown);
    m_plots->setVisible(m_shown != nullptr);
    m_plane->setVisible(m_shown && m_shown->planes[0].count() > 1);
    if (!m_shown) return;
    const kernels::Statistics& errors = m_shown->errors;
    const QString error = errors.finite() < errors.count
                              ? tr("%1 not finite").arg(quantity(errors.count - errors.finite(), "element"))
                              : tr("max error %1").arg(realText(errors.max, 3));
    m_status->setText(qtText(extentsText(m_shown->planes[0].tensor().extents())) + ", " + error);
    m_plane->setRange(0, static_cast<int>(std::clamp<std::int64_t>(m_shown->planes[0].count() - 1, 0, INT_MAX)));
    m_plane->setValue(static_cast<int>(m_shown->worstPlane));
    showPlane(m_plane->value());
    m_histograms->update();
}

void PairView::showPlane(int plane) {
    for (std::size_t index = 0; m_shown && index < m_maps.size(); ++index)
        m_maps[index]->setPlanes(m_shown->planes[index],
                                 ColourScale(index + 1 < m_maps.size() ? m_shown->range : m_shown->errors), plane,
                                 false);
}

}  // namespace graphstep
