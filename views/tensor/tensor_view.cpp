#include "views/tensor/tensor_view.h"

#include "core/formats/tensors/tensor_files.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/tensor/element_browser.h"
#include "views/tensor/plots.h"

#include <QBoxLayout>

namespace graphstep {
namespace {

constexpr std::size_t mostSequenceItems = 100;

bool hasElements(const Tensor& tensor) {
    return tensor && !tensor.isSequence() && tensor.count() > 0;
}

}  // namespace

TensorView::TensorView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_title(new TextPane(workspace.cursor, tr("Tensor"))), m_browser(new ElementBrowser),
      m_histogram(new Histogram), m_statistics(new TextPane(workspace.cursor, tr("Statistics"))) {
    for (QWidget* widget : std::initializer_list<QWidget*>{m_title, m_browser, m_histogram, m_statistics}) {
        column().addWidget(widget);
        widget->hide();
    }
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.cursor, &Cursor::selectionChanged);
    refreshOn(workspace.document, &Document::runChanged);
    refreshOn(workspace.document, &Document::verdictChanged);
}

TensorView::Origin TensorView::originAtCursor() const {
    const Revision revision = m_workspace.revision();
    const auto& run = m_workspace.document.run();
    Selection chosen = m_workspace.cursor.selection();
    if (chosen.empty() && m_workspace.cursor.stage() == Stage::Run)
        chosen.node = m_workspace.document.currentNode(m_workspace.cursor);
    if (run && revision.has(chosen.node) && !revision.node(chosen.node).outputs.empty())
        chosen.value = revision.node(chosen.node).outputs.front();
    const ValueId id = chosen.value;
    if (!revision.has(id)) return {};
    if (const WeightPtr& weight = revision.value(id).weight) return {id, revision.layout(id), weight};
    const Revision end(m_workspace.document.analysis().layouts);
    if (run && end.has(id)) return {.value = id, .layout = end.layout(id), .executor = run->executor};
    return {.value = id, .inferred = revision.fact(id).exact() ? revision.fact(id).contents : nullptr};
}

void TensorView::refresh() {
    const Origin origin = originAtCursor();
    setCollapsed(!origin.value);
    if (std::exchange(m_origin, origin) == origin) return describe();
    if (origin.weight) return load([origin](const Progress&) { return origin.weight->load(); });
    if (origin.executor)
        return load([origin](const Progress& progress) { return origin.executor->tensor(origin.value, progress); });
    if (origin.inferred) return load([origin](const Progress&) { return origin.inferred->exact; });
    m_job.cancel();
    setSummary({}, {});
}

void TensorView::load(std::function<Tensor(const Progress&)> fetch) {
    m_job.replace(
        [fetch = std::move(fetch)](const Progress& progress) { return TensorSummary(fetch(progress), progress); },
        [this](TensorSummary summary) { setSummary(std::move(summary), {}); },
        [this](const QString& failure) { setSummary({}, failure); });
    // Most tensors arrive within a frame or two, and blanking the last one for so short a time would only flicker.
    QTimer::singleShot(120, this, [this] {
        if (m_job.isRunning()) setSummary({}, {});
    });
}

void TensorView::setSummary(TensorSummary summary, const QString& failure) {
    m_summary = std::move(summary);
    m_failure = failure;
    if (hasElements(m_summary.tensor)) m_browser->setTensor(m_summary, m_origin.layout);
    m_browser->setVisible(hasElements(m_summary.tensor));
    m_histogram->setSummary(m_summary);
    describe();
    const Cursor& cursor = m_workspace.cursor;
    const bool wasPicked = cursor.selection().value || (cursor.selection().node && cursor.stage() == Stage::Run);
    if (m_summary.tensor && wasPicked && !cursor.question().value) scrollIntoView();
}

void TensorView::describe() {
    const Tensor& tensor = m_summary.tensor;
    if (!m_origin.value || (tensor && m_job.isRunning())) return;
    Page title;
    Page below;
    title.heading(tr("Values"));
    if (tensor) {
        title.text("   " + qtText(tensor.isSequence() ? "sequence" : extentsText(tensor.extents())) + ' ', Tone::Muted);
        if (m_origin.layout.defined()) title.layout(m_origin.layout);
        tensor.isSequence() ? addItems(below) : addStatistics(below);
    } else if (m_job.isRunning()) {
        title.paragraph().text(tr("Reading…"), Tone::Muted);
    } else if (m_failure.isEmpty() && m_workspace.document.run()) {
        title.paragraph().text(tr("CorrectLayout removed this tensor, so the run did not compute it."), Tone::Muted);
    } else if (m_failure.isEmpty()) {
        title.paragraph().action(tr("Run the model"), [this] { emit m_workspace.requests.run(); });
        title.text(tr(" to see them."), Tone::Muted);
    }
    if (!m_failure.isEmpty()) below.paragraph().text(m_failure, Tone::Bad);
    m_title->setPage(title);
    m_statistics->setPage(below);
}

void TensorView::addItems(Page& page) {
    const std::span<const Tensor> items = m_summary.tensor.items();
    page.paragraph().text(quantity(std::ssize(items), "item"));
    for (std::size_t index = 0; index < std::min(items.size(), mostSequenceItems); ++index)
        page.line()
            .text(QString("[%1]  ").arg(index), Tone::Muted)
            .action(qtText(extentsText(items[index].extents())),
                    [this, item = items[index]] { load([item](const Progress&) { return item; }); });
}

void TensorView::addStatistics(Page& page) {
    if (!hasElements(m_summary.tensor)) {
        page.paragraph().text(tr("It has no elements."), Tone::Muted);
        return;
    }
    const kernels::Statistics& statistics = m_summary.statistics;
    const auto element = [&](const QString& text, std::int64_t offset) {
        page.action(text, [this, offset] { m_browser->reveal(offset); }, tr("Show it in the table"));
    };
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
    for (const auto& [first, count, name] : {std::tuple{m_summary.firstNan, statistics.nans, "NaN"},
                                             {m_summary.firstInfinity, statistics.infinities(), "Inf"}}) {
        if (!first) continue;
        page.paragraph().text(tr("%1 %2, the first at ").arg(count).arg(name), Tone::Bad);
        element(planes.indexText(*first), *first);
    }
    if (statistics.max > statistics.min) {
        page.paragraph().text(tr("largest"), Tone::Muted);
        for (const std::int64_t offset : m_summary.largest) {
            page.text("  ");
            element(planes.text(offset, 4), offset);
        }
    }
    const Verdict& verdict = m_workspace.document.verdict();
    const std::size_t index = m_origin.value.index();
    if (m_origin.executor && index < verdict.differences.size() && verdict.differences[index]) {
        const QString difference = realText(*verdict.differences[index], 2);
        if (verdict.state == Verdict::State::Equal)
            page.paragraph().text(tr("✓ Verified equal to the original graph's, within %1").arg(difference),
                                  Tone::Good);
        else
            page.paragraph().text(tr("Differs from the original graph's by up to %1").arg(difference));
    }
    page.paragraph().action(tr("Save as .npy…"), [this] { save(); });
}

void TensorView::save() {
    askFileToSave(this, tr("Save the tensor"), {tr("NumPy array (*.npy)")}, "tensor.npy", [this](const QString& path) {
        const auto report = [this](const QString& failure) {
            m_failure = failure;
            describe();
        };
        m_saving.replace(
            [named = NamedTensor{"tensor", m_summary.tensor}, path](const Progress&) {
                writeTensors(pathOf(path), {&named, 1});
                return QString();
            },
            report, report);
    });
}

}  // namespace graphstep
