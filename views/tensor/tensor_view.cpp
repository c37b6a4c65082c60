#include "views/tensor/tensor_view.h"

#include "core/formats/destination.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/tensor/element_browser.h"
#include "views/tensor/plots.h"
#include "views/tensor/watch_list.h"

#include "core/ops/quantization/quantize_linear.h"
#include "views/common/brief_names.h"
#include <QBoxLayout>
#include <QScrollArea>

namespace graphstep {
namespace {

constexpr std::size_t mostSequenceItems = 100;

bool hasElements(const Tensor& tensor) {
    return tensor && !tensor.isSequence() && tensor.count() > 0;
}

}  // namespace

TensorView::TensorView(const Workspace& workspace, WatchList& watchList, Size size, QWidget* parent)
    : Panel(workspace, parent), m_watchList(watchList), m_size(size),
      m_title(new TextPane(workspace.cursor, tr("Tensor"))), m_browser(new ElementBrowser(size == Size::Large)),
      m_histogram(new Histogram), m_statistics(new TextPane(workspace.cursor, tr("Statistics"))) {
    for (QWidget* widget : std::initializer_list<QWidget*>{m_title, m_browser, m_histogram, m_statistics}) {
        column().addWidget(widget);
        widget->hide();
    }
    if (size == Size::Large) arrangeLarge();
    refreshOn(workspace.document, &Document::labelsChanged);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.cursor, &Cursor::selectionChanged);
    refreshOn(workspace.document, &Document::shownRunChanged);
    refreshOn(workspace.document, &Document::verdictChanged);
    refreshOn(watchList, &WatchList::watchedChanged);
    refreshOn(m_saving, &LatestJob::runningChanged);
}

void TensorView::arrangeLarge() {
    auto* figures = new QWidget;
    auto* side = new QVBoxLayout(figures);
    side->setContentsMargins({});
    side->addWidget(m_histogram);
    side->addWidget(m_statistics);
    side->addStretch();
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setFixedWidth(300);
    area->setWidget(figures);
    auto* row = new QHBoxLayout;
    column().addLayout(row, 1);
    row->setSpacing(18);
    row->addWidget(m_browser, 1);
    row->addWidget(area, 0, Qt::AlignRight);
}

ValueId TensorView::valueAtCursor() const {
    const Revision revision = m_workspace.revision();
    const auto& run = m_workspace.run();
    Selection chosen = m_workspace.subject();
    if (m_workspace.cursor.steppedFrom()) chosen.node = m_workspace.document.currentNode(m_workspace.cursor);
    if (run && revision.has(chosen.node) && !revision.node(chosen.node).outputs.empty())
        chosen.value = revision.node(chosen.node).outputs.front();
    return chosen.value;
}

void TensorView::refresh() {
    const TensorOrigin origin = originOf(m_workspace, valueAtCursor());
    setCollapsed(!origin.value && m_size == Size::InPanel);
    if (std::exchange(m_origin, origin) == origin) return describe();
    if (origin.available()) return loadOrigin();
    m_job.cancel();
    setLoaded({});
}

void TensorView::loadOrigin() {
    load([origin = m_origin, wanted = m_wantedPart](const Progress& progress) {
        Tensor tensor = origin.fetch(progress);
        Loaded loaded{.quantization = quantizationOf(origin, tensor, progress)};
        try {
            const Quantization known = loaded.quantization ? loaded.quantization->quantization : Quantization();
            const Tensor& parameter = wanted == Part::Scales ? known.scale : known.zeroPoint;
            if (known.scale && wanted == Part::Real)
                std::tie(tensor, loaded.part) = std::pair(dequantizedValues(tensor, known), wanted);
            else if (wanted > Part::Real && parameter && parameter.count() > 1)
                std::tie(tensor, loaded.part) = std::pair(parameter, wanted);
        } catch (const Error& error) {
            loaded.failure = tr("No real values: %1").arg(qtText(error.what()));
        }
        loaded.summary = TensorSummary(std::move(tensor), progress);
        return loaded;
    });
}

void TensorView::load(std::function<Loaded(const Progress&)> fetch) {
    m_job.replace(
        std::move(fetch), [this](Loaded loaded) { setLoaded(std::move(loaded)); },
        [this](const QString& failure) { setLoaded({.failure = failure}); });
    // Most tensors arrive within a frame or two, and blanking the last one for so short a time would only flicker.
    QTimer::singleShot(120, this, [this] {
        if (m_job.isRunning()) setLoaded({});
    });
}

void TensorView::setLoaded(Loaded loaded) {
    m_loaded = std::move(loaded);
    if (hasElements(m_loaded.summary.tensor))
        m_browser->setTensor(m_loaded.summary, m_loaded.part > Part::Real ? Layout() : m_origin.layout);
    m_browser->setVisible(hasElements(m_loaded.summary.tensor));
    m_histogram->setSummary(m_loaded.summary);
    describe();
    const Cursor& cursor = m_workspace.cursor;
    const bool wasPicked = cursor.selection().value || (cursor.selection().node && cursor.stage() == Stage::run());
    if (m_loaded.summary.tensor && wasPicked && !cursor.question().value) scrollIntoView();
}

void TensorView::describe() {
    const Tensor& tensor = m_loaded.summary.tensor;
    if (tensor && m_job.isRunning()) return;
    const bool isLarge = m_size == Size::Large;
    Page title;
    Page below;
    const auto toggleSize = [&requests = m_workspace.requests] { emit requests.enlargeValues(); };
    title.heading(tr("Values"));
    if (!m_origin.value) {
        title.text("   ").action(tr("Close"), toggleSize, tr("Esc"));
        m_title->setPage(title.paragraph().text(tr("Select a tensor first, or step through a run."), Tone::Muted));
        return m_statistics->setPage(below);
    }
    if (isLarge) title.text("   ").text(briefName(m_workspace.revision().value(m_origin.value).name), Tone::Strong);
    if (tensor) {
        title.text("   " + qtText(tensor.isSequence() ? "sequence" : extentsText(tensor.extents())) + ' ', Tone::Muted);
        if (m_origin.layout.defined() && m_loaded.part <= Part::Real) title.layout(m_origin.layout);
    }
    title.text("   ").action(m_watchList.holds(m_origin.value) ? tr("Stop watching") : tr("Watch"),
                             [this, id = m_origin.value] { m_watchList.toggle(id); });
    if (isLarge || hasElements(tensor))
        title.text("   ").action(isLarge ? tr("Close") : tr("Enlarge"), toggleSize, tr("Ctrl+T"));
    if (tensor) {
        if (m_loaded.quantization) addQuantization(title, *m_loaded.quantization);
        tensor.isSequence() ? addItems(below) : addStatistics(below);
    } else if (m_job.isRunning()) {
        title.paragraph().text(tr("Reading…"), Tone::Muted);
    } else if (m_loaded.failure.isEmpty() && m_workspace.run()) {
        title.paragraph().text(tr("A pass removed this tensor, so the run did not compute it."), Tone::Muted);
    } else if (m_loaded.failure.isEmpty()) {
        title.paragraph().action(tr("Run the model"), [this] { emit m_workspace.requests.run(); });
        title.text(tr(" to see them."), Tone::Muted);
    }
    if (!m_loaded.failure.isEmpty()) below.paragraph().text(m_loaded.failure, Tone::Bad);
    m_title->setPage(title);
    m_statistics->setPage(below);
}

void TensorView::addQuantization(Page& page, const ShownQuantization& shown) {
    const Quantization& quantization = shown.quantization;
    page.paragraph();
    std::vector<std::pair<Part, QString>> parts{{Part::Quantized, tr("Quantized values")},
                                                {Part::Real, tr("Real values")}};
    if (quantization.scale.count() > 1) parts.emplace_back(Part::Scales, tr("Scales"));
    if (quantization.zeroPoint && quantization.zeroPoint.count() > 1)
        parts.emplace_back(Part::ZeroPoints, tr("Zero points"));
    for (const auto& [part, name] : parts) {
        if (part == m_loaded.part)
            page.text(name, Tone::Strong);
        else
            page.action(name, [this, wanted = part] {
                m_wantedPart = wanted;
                loadOrigin();
            });
        page.text("   ");
    }
    const auto parameterText = [](const Tensor& parameter, const char* noun) {
        if (parameter && parameter.count() != 1) return quantity(parameter.count(), noun);
        return QString(noun) + ' ' + (parameter ? Planes(parameter, {}).text(0) : QString("0"));
    };
    page.line().text(
        tr("%1 and %2, from ")
            .arg(parameterText(quantization.scale, "scale"), parameterText(quantization.zeroPoint, "zero point")),
        Tone::Muted);
    page.link(shown.node ? m_origin.revision.link(shown.node) : m_origin.revision.link(m_origin.value));
}

void TensorView::addItems(Page& page) {
    const std::span<const Tensor> items = m_loaded.summary.tensor.items();
    page.paragraph().text(quantity(std::ssize(items), "item"));
    for (std::size_t index = 0; index < std::min(items.size(), mostSequenceItems); ++index)
        page.line()
            .text(QString("[%1]  ").arg(index), Tone::Muted)
            .action(qtText(extentsText(items[index].extents())), [this, item = items[index]] {
                load([item](const Progress& progress) { return Loaded{{item, progress}}; });
            });
}

void TensorView::addStatistics(Page& page) {
    if (!hasElements(m_loaded.summary.tensor)) {
        page.paragraph().text(tr("It has no elements."), Tone::Muted);
        return;
    }
    const kernels::Statistics& statistics = m_loaded.summary.statistics;
    if (statistics.count > 0) {
        page.row();
        const auto figure = [&](const QString& name, const QString& text) {
            page.text(name + ' ', Tone::Muted).text(text);
        };
        figure("min", realText(statistics.min));
        page.cell();
        figure("max", realText(statistics.max));
        page.cell();
        figure("zeros", realText(100.0 * statistics.zeros / statistics.count, 3) + '%');
        page.row();
        figure("mean", realText(statistics.mean));
        page.cell();
        figure("std", realText(statistics.deviation));
        page.cell();
        figure("NaN", QString::number(statistics.nans));
    }
    const Planes& planes = m_browser->planes();
    for (const auto& [first, count, name] : {std::tuple{m_loaded.summary.firstNan, statistics.nans, "NaN"},
                                             {m_loaded.summary.firstInfinity, statistics.infinities(), "Inf"}}) {
        if (!first) continue;
        page.paragraph().text(tr("%1 %2, the first at ").arg(count).arg(name), Tone::Bad);
        page.action(
            planes.indexText(*first), [this, offset = *first] { m_browser->reveal(offset); },
            tr("Show it in the table"));
    }
    if (statistics.max > statistics.min) addLargest(page);
    const Verdict& verdict = m_workspace.document.verdict();
    const std::size_t index = m_origin.value.index();
    if (m_origin.executor && index < verdict.differences.size() && verdict.differences[index]) {
        const QString difference = realText(*verdict.differences[index], 2);
        if (verdict.state == Verdict::State::Equal)
            page.paragraph().text(*verdict.differences[index] == 0
                                      ? tr("✓ Verified equal to the original graph's")
                                      : tr("✓ Verified equal to the original graph's, within %1").arg(difference),
                                  Tone::Good);
        else
            page.paragraph().text(tr("Differs from the original graph's by up to %1").arg(difference));
    }
    addSaving(page);
}

void TensorView::addLargest(Page& page) {
    const Ints& largest = m_loaded.summary.largest;
    page.paragraph().text(tr("Largest"), Tone::Muted);
    std::size_t offered = 0;
    for (const std::size_t count : {5, 20, 100}) {
        const std::size_t shown = std::min(count, largest.size());
        if (std::exchange(offered, shown) == shown) break;
        page.text("  ");
        if (shown == std::min(m_largestShown, largest.size()))
            page.text(QString::number(shown), Tone::Strong);
        else
            page.action(QString::number(shown), [this, count] {
                m_largestShown = count;
                describe();
            });
    }
    const Planes& planes = m_browser->planes();
    const ClassLabels& labels = m_workspace.document.labels();
    // An inner tensor may have as many channels as there are classes by chance, so it must be one score for each.
    const bool isOutput = std::ranges::count(m_workspace.revision().outputs(), m_origin.value) > 0;
    const bool mayHaveClasses = m_origin.executor && (isOutput || planes.tensor().count() == std::ssize(labels));
    const std::optional<int> classes = mayHaveClasses ? classAxisOf(planes.tensor().extents(), labels) : std::nullopt;
    for (const std::int64_t offset : std::span(largest).first(std::min(m_largestShown, largest.size()))) {
        page.row().action(
            planes.indexText(offset), [this, offset] { m_browser->reveal(offset); }, tr("Show it in the table"));
        page.cell().text(planes.text(offset, 6));
        if (classes) page.cell().text(shortened(labels[planes.indexOf(offset)[*classes]], 60), Tone::Strong);
    }
}

void TensorView::addSaving(Page& page) {
    if (m_saving.isRunning()) {
        page.paragraph().text(tr("Saving…  "), Tone::Muted).action(tr("Cancel"), [this] { m_saving.cancel(); });
        return;
    }
    const Tensor& tensor = m_loaded.summary.tensor;
    page.paragraph().text(tr("Save as  "), Tone::Muted).action(".npy", [this, tensor] {
        save(tr("NumPy array (*.npy)"), "tensor.npy",
             [named = NamedTensor{"tensor", tensor}](const auto& path, const Progress&) {
                 writeTensors(path, {&named, 1});
             });
    });
    page.text("  ").action("CSV", [this, tensor] {
        save(tr("Comma-separated values (*.csv)"), "tensor.csv",
             [tensor](const auto& path, const Progress& progress) { saveCsv(path, tensor, progress); });
    });
    if (!m_browser->planes().isNumeric()) return;
    page.text("  ").action("PNG", [this] {
        save(tr("Picture (*.png)"), "tensor.png",
             [shown = m_browser->shown()](const auto& path, const Progress& progress) {
                 savePng(path, shown, progress);
             });
    });
}

void TensorView::save(const QString& filter, const QString& suggestion, const Writer& write) {
    askFileToSave(this, tr("Save the tensor"), {filter}, suggestion, [this, write](const QString& path) {
        m_saving.replace(
            [write, path, model = m_workspace.analysis().model](const Progress& progress) {
                requireNotPartOf(*model, pathOf(path));
                write(pathOf(path), progress);
                return true;
            },
            [](bool) {},
            [this](const QString& cause) {
                emit m_workspace.requests.reportFailure(tr("Could not save the tensor"), cause);
            });
    });
}

}  // namespace graphstep
