#include "views/panels/overlay_source.h"

#include "core/ir/dim/quantity_text.h"
#include "passes/analysis/cost.h"
#include "views/common/format.h"

#include <QActionGroup>

#include <cmath>

namespace graphstep {
namespace {

enum class Measure { Nothing, Operations, Parameters, Activations, Time, Magnitude };

/// The numbers are NaN or at least 0.
std::size_t placeOfLargest(const std::vector<double>& numbers) {
    return std::ranges::max_element(numbers, {}, [](double number) { return std::fmax(number, -1); }) - numbers.begin();
}

Overlay costOverlay(const Revision& end, const ExampleSizes& sizes, Measure measure) {
    const ModelCost cost = costOf(end, PeakMemory::LeftUnknown);
    const auto figure = measure == Measure::Operations   ? &Cost::operations
                        : measure == Measure::Parameters ? &Cost::parameters
                                                         : &Cost::activationBytes;
    Overlay overlay;
    for (const Cost& node : cost.nodes)
        overlay.byNode.push_back(node.incomplete > 0 && node.*figure == Dim(0) ? std::nan("")
                                                                               : sizeForRanking(sizes(node.*figure)));
    if (overlay.byNode.empty()) return overlay;
    const Dim largest = sizes(cost.nodes[placeOfLargest(overlay.byNode)].*figure);
    overlay.largestText = shortened(measure == Measure::Activations ? bytesText(largest) : countText(largest), 40);
    if (!sizes.bySymbol().empty()) overlay.largestText += QObject::tr(" at example sizes");
    return overlay;
}

Overlay runOverlay(const RunResult& run, Measure measure) {
    Overlay overlay{.byNode = std::vector(run.record.nodes.size(), std::nan(""))};
    for (const NodeId id : run.record.order) {
        double& number = overlay.byNode[id.index()];
        if (run.record.nodes[id.index()].state != NodeRun::State::Done) continue;
        if (measure == Measure::Time) number = run.record.nodes[id.index()].seconds * 1e3;
        for (const ValueId output : run.executor->graph()->node(id).outputs)
            if (measure == Measure::Magnitude && output && run.record.values[output.index()]) {
                const kernels::Statistics& seen = run.record.values[output.index()]->statistics;
                number = std::fmax(number, std::fmax(-seen.min, seen.max));
            }
    }
    if (!overlay.byNode.empty())
        overlay.largestText =
            realText(overlay.byNode[placeOfLargest(overlay.byNode)], 3) + (measure == Measure::Time ? " ms" : "");
    return overlay;
}

}  // namespace

OverlaySource::OverlaySource(const Workspace& workspace, QObject* parent)
    : QObject(parent), m_workspace(workspace), m_choices(new QActionGroup(this)) {
    for (const QString& name : {tr("Nothing"), tr("Operations"), tr("Parameters"), tr("Activation Bytes"),
                                tr("Run Time"), tr("Largest Magnitude")})
        m_choices->addAction(name)->setCheckable(true);
    choices().front()->setChecked(true);
    connect(m_choices, &QActionGroup::triggered, this, [this](QAction* chosen) {
        const bool needsRun = Measure(choices().indexOf(chosen)) >= Measure::Time;
        if (needsRun && m_workspace.document.isOpen() && !m_workspace.document.run()) emit m_workspace.requests.run();
        update();
    });
    connect(&workspace.document, &Document::analysisChanged, this, &OverlaySource::update);
    connect(&workspace.cursor, &Cursor::subgraphChanged, this, &OverlaySource::update);
    connect(&workspace.document, &Document::shownRunChanged, this, &OverlaySource::update);
}

QList<QAction*> OverlaySource::choices() const {
    return m_choices->actions();
}

void OverlaySource::update() {
    const auto measure = Measure(choices().indexOf(m_choices->checkedAction()));
    const Document& document = m_workspace.document;
    if (!document.isOpen() || measure == Measure::Nothing || (measure >= Measure::Time && !m_workspace.run())) {
        m_job.cancel();
        return m_workspace.cursor.setOverlay({});
    }
    m_job.replace(
        [measure, end = m_workspace.analysis().end(), sizes = m_workspace.analysis().sizes,
         run = m_workspace.run()](const Progress&) {
            return measure >= Measure::Time ? runOverlay(*run, measure) : costOverlay(end, sizes, measure);
        },
        [this](Overlay overlay) {
            overlay.title = m_choices->checkedAction()->text().toLower();
            m_workspace.cursor.setOverlay(std::move(overlay));
        },
        [this](const QString& cause) {
            emit m_workspace.requests.reportFailure(tr("Could not colour the nodes"), cause);
        });
}

}  // namespace graphstep
