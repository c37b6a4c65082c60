#include "views/compare/compare_view.h"

#include "core/formats/format.h"
#include "passes/compare/diff_text.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/sheet.h"
#include "views/common/text_pane.h"
#include "views/compare/error_plot.h"

#include <QBoxLayout>

#include <cmath>

namespace graphstep {
namespace {

QString changeKindText(GraphChange::Kind kind) {
    if (kind == GraphChange::Kind::Changed) return QObject::tr("changed");
    return kind == GraphChange::Kind::Added ? QObject::tr("added") : QObject::tr("removed");
}

QString changeCountsText(const std::vector<GraphChange>& changes) {
    using enum GraphChange::Kind;
    QStringList parts;
    for (const GraphChange::Kind kind : {Changed, Added, Removed})
        if (const auto count = std::ranges::count(changes, kind, &GraphChange::kind); count > 0)
            parts << QString::number(count) + ' ' + changeKindText(kind);
    return parts.join(", ") + '.';
}

QString errorOverlayTitle() {
    return QObject::tr("error");
}

/// Colours only the nodes whose outputs differ.
Overlay errorOverlay(const ShownComparison& comparison, const NumericDiff& numbers) {
    double largest = 0;
    for (const TensorDifference& tensor : numbers.tensors)
        if (!tensor.comparison.agrees() && std::isfinite(errorOf(tensor))) largest = std::max(largest, errorOf(tensor));
    Overlay overlay{errorOverlayTitle(), std::vector(comparison.graph->nodeCount(), std::nan("")),
                    largest > 0 ? realText(largest, 3) : QString()};
    for (const TensorDifference& tensor : numbers.tensors) {
        const NodeId producer = comparison.graph->value(tensor.value).producer;
        if (tensor.comparison.agrees() || !producer) continue;
        double& number = overlay.byNode[producer.index()];
        number = std::fmax(number, largest > 0 ? std::min(errorOf(tensor), largest) : 1);
    }
    return overlay;
}

}  // namespace

CompareView::CompareView(const Workspace& workspace, std::function<void()> chooseFile, QWidget* parent)
    : Panel(workspace, parent), m_chooseFile(std::move(chooseFile)),
      m_summary(new TextPane(workspace.cursor, tr("Comparison"))), m_changes(new SheetView(tr("Changes"))),
      m_plot(new ErrorPlot(workspace.cursor)), m_numbers(new SheetView(tr("Differences"))) {
    auto* row = new QHBoxLayout;
    row->setSpacing(12);
    row->addWidget(m_changes, 13);
    row->addWidget(m_plot, 8);
    row->addWidget(m_numbers, 20);
    column().setContentsMargins(0, 4, 0, 0);
    column().addWidget(m_summary, 0, Qt::AlignTop);
    column().addLayout(row, 1);
    setComparison(nullptr);
    connect(&workspace.document, &Document::analysisChanged, this,
            [this](bool another) { another ? finish() : start(); });
    connect(&workspace.document, &Document::runChanged, this, &CompareView::start);
    // Queued, so that the colours by cost have been cleared first.
    connect(&workspace.cursor, &Cursor::subgraphChanged, this, &CompareView::markCanvas, Qt::QueuedConnection);
}

void CompareView::compareWith(const std::filesystem::path& other, const LoadOptions& load) {
    m_other = other;
    m_load = load;
    m_stopsWhenDone = true;
    start();
    if (!m_workspace.document.run()) emit m_workspace.requests.run();
}

void CompareView::start() {
    if (m_other.empty()) return;
    setComparison(nullptr);
    m_job.replace(
        [analysis = m_workspace.document.analysis(), run = m_workspace.document.run(), other = m_other,
         load = m_load](const Progress& progress) {
            return std::make_shared<const ShownComparison>(compareWithFile(analysis, run.get(), other, load, progress));
        },
        [this](std::shared_ptr<const ShownComparison> comparison) {
            setComparison(std::move(comparison));
            if (m_comparison->numbers && std::exchange(m_stopsWhenDone, false)) stopAtDivergence();
        },
        [this](const QString& cause) {
            finish();
            emit m_workspace.requests.reportFailure(tr("Could not compare"), cause);
        });
}

void CompareView::finish() {
    m_job.cancel();
    m_other.clear();
    setComparison(nullptr);
    emit finished();
}

void CompareView::setComparison(std::shared_ptr<const ShownComparison> comparison) {
    m_comparison = std::move(comparison);
    m_exported.clear();
    const bool hasChanges = m_comparison && !m_comparison->changes.empty();
    const bool hasNumbers = m_comparison && m_comparison->numbers && !m_comparison->numbers->tensors.empty();
    hasChanges ? listChanges() : m_changes->setSheet({});
    hasNumbers ? listNumbers() : m_numbers->setSheet({});
    m_changes->setVisible(hasChanges);
    m_numbers->setVisible(hasNumbers);
    m_plot->setComparison(hasNumbers ? m_comparison : nullptr);
    if (const TensorDifference* first = hasNumbers ? m_comparison->numbers->firstDivergence() : nullptr)
        m_numbers->keepInView(first - m_comparison->numbers->tensors.data());
    markCanvas();
    invalidate();
}

void CompareView::markCanvas() {
    Cursor& cursor = m_workspace.cursor;
    if (!cursor.subgraph().empty()) return;
    Highlight lit{.kind = Highlight::Kind::Change};
    for (std::size_t index = 0; m_comparison && index < m_comparison->places.size(); ++index) {
        const Selection& place = m_comparison->places[index];
        if (place.node) lit.nodes.push_back(place.node);
        if (place.value) lit.values.push_back(place.value);
    }
    if (m_comparison && m_comparison->numbers && m_comparison->acrossFormats)
        lit.nodes = m_comparison->numbers->divergence.first;
    if (std::exchange(m_lit, lit) == cursor.highlight() || !lit.empty()) cursor.setHighlight(lit);
    if (m_comparison && m_comparison->numbers && m_comparison->numbers->firstDivergence())
        cursor.setOverlay(errorOverlay(*m_comparison, *m_comparison->numbers));
    else if (cursor.overlay().title == errorOverlayTitle())
        cursor.setOverlay({});
}

void CompareView::listChanges() {
    const auto shown = m_comparison;
    m_changes->setSheet(
        {shown->changes.size(),
         {{tr("change"), 68, [shown](std::size_t row) { return changeKindText(shown->changes[row].kind); }},
          {tr("node"), 96, [shown](std::size_t row) { return shortened(shown->changes[row].name); }, {}, true},
          {tr("how"), 100, [shown](std::size_t row) { return shortened(shown->changes[row].detail, 400); }}},
         [this, shown](std::size_t row) {
             if (!shown->places[row].empty()) m_workspace.cursor.reveal({}, shown->places[row]);
         }});
}

void CompareView::listNumbers() {
    const auto at = [shown = m_comparison](std::size_t row) -> const TensorDifference& {
        return shown->numbers->tensors[row];
    };
    const auto figure = [at](const QString& title, double kernels::Difference::* member, int digits) {
        const auto number = [at, member](std::size_t row) {
            const auto& difference = at(row).comparison.difference;
            return difference ? (*difference).*member : std::nan("");
        };
        const auto text = [number, digits](std::size_t row) {
            return std::isnan(number(row)) ? QString("–") : realText(number(row), digits);
        };
        return Sheet::Column{title, 76, text, number};
    };
    const auto name = [at, graph = m_comparison->graph](std::size_t row) {
        return shortened(graph->value(at(row).value).name);
    };
    const auto verdict = [at](std::size_t row) {
        const TensorDifference& tensor = at(row);
        const QString layout = tensor.change.changes() ? tr(" in %1").arg(qtText(tensor.change.to.text())) : QString();
        if (tensor.comparison.agrees()) return tr("agrees") + layout;
        return tensor.comparison.difference ? tr("differs") + layout : shortened(tensor.comparison.problem);
    };
    const NumericDiff& numbers = *m_comparison->numbers;
    const bool namesLayouts = std::ranges::any_of(numbers.tensors, &LayoutChange::changes, &TensorDifference::change);
    std::vector<Sheet::Column> columns{{tr("tensor"), Sheet::Column::spareWidth, name, {}, true},
                                       figure(tr("error"), &kernels::Difference::largest, 3),
                                       figure(tr("cosine"), &kernels::Difference::cosine, 5),
                                       {tr("result"), namesLayouts ? 112 : 64, verdict}};
    if (numbers.matchedByValue)
        columns.insert(columns.begin() + 1, {tr("against"),
                                             Sheet::Column::spareWidth,
                                             [at](std::size_t row) { return shortened(at(row).counterpart); },
                                             {},
                                             true});
    m_numbers->setSheet({numbers.tensors.size(), std::move(columns),
                         [this, at](std::size_t row) { m_workspace.cursor.reveal({}, {.value = at(row).value}); }});
}

void CompareView::refresh() {
    Page page;
    const QString other = pathText(m_other.filename());
    if (m_other.empty()) {
        page.paragraph().action(tr("Compare with…"), m_chooseFile);
        page.text(tr(" a second model, or tensors that another runtime saved under this model's names."), Tone::Muted);
    } else if (!m_comparison) {
        page.paragraph().text(tr("Comparing with %1…  ").arg(other), Tone::Muted);
        page.action(tr("Cancel"), [this] { finish(); });
    } else {
        page.paragraph().text(tr("Against "), Tone::Muted).text(other, Tone::Strong).text("   ");
        if (m_comparison->second && !m_comparison->acrossFormats)
            page.text(m_comparison->changes.empty() ? qtText(m_comparison->unchangedText)
                                                    : changeCountsText(m_comparison->changes))
                .text("   ");
        if (!m_comparison->second && !m_comparison->inputs.seeded.empty())
            page.text(tr("Random, from a fixed seed: %1.   ").arg(shortened(quotedNames(m_comparison->inputs.seeded))),
                      Tone::Notice);
        if (m_comparison->reproducer)
            page.action(
                    tr("Export a reproducer…"), [this] { exportReproducer(); },
                    tr("The nodes where the two diverge, with the inputs that they had"))
                .text("   ");
        page.action(tr("Close"), [this] { finish(); });
        describeNumbers(page);
    }
    m_summary->setPage(page);
}

void CompareView::describeNumbers(Page& page) {
    if (!m_comparison->numbers) {
        page.line().action(tr("Run the model"), [this] { emit m_workspace.requests.run(); });
        page.text(tr(" to compare the numbers."), Tone::Muted);
        return;
    }
    for (const auto& [kind, sentence] : diffSentences(*m_comparison->graph, *m_comparison->numbers)) {
        const QString text = shortened(sentence, 500);
        switch (kind) {
        case DiffSentence::Kind::Agreement: page.line().text("✓ " + text, Tone::Good); break;
        case DiffSentence::Kind::Count:
        case DiffSentence::Kind::MissingOutput: page.line().text(text, Tone::Bad); break;
        case DiffSentence::Kind::Divergence: describeDivergence(page, sentence); break;
        case DiffSentence::Kind::DivergingNodes: describeDivergingNodes(page, sentence); break;
        case DiffSentence::Kind::InnerDivergence: describeInnerDivergence(page, text); break;
        case DiffSentence::Kind::NotCompared: page.line().text(text, Tone::Notice); break;
        case DiffSentence::Kind::Note: page.line().text(text, Tone::Muted); break;
        }
    }
    if (!m_comparison->noReproducer.empty())
        page.line().text(tr("No reproducer: %1.").arg(shortened(m_comparison->noReproducer)), Tone::Muted);
    if (!m_exported.isEmpty()) page.line().text(m_exported, Tone::Good);
}

/// The tensor's name becomes a link.
void CompareView::describeDivergence(Page& page, const std::string& sentence) {
    const std::string& name = m_comparison->graph->value(m_comparison->numbers->firstDivergence()->value).name;
    page.text(' ' + qtText(divergenceOpening));
    page.action(shortened(name, 80), [this] { stopAtDivergence(); }, tr("Go to that step"));
    page.text(shortened(sentence.substr(divergenceOpening.size() + name.size()), 400));
}

/// Long scoped names would leave the table no room, so a long account waits for a click.
void CompareView::describeDivergingNodes(Page& page, const std::string& sentence) {
    constexpr int longestAtOnce = 250;
    const QString text = shortened(sentence, 600);
    if (text.size() <= longestAtOnce || m_showsDivergingNodes) page.line().text(text);
    if (text.size() <= longestAtOnce) return;
    page.text("   ").action(m_showsDivergingNodes ? tr("Hide") : tr("Show where they diverge"), [this] {
        m_showsDivergingNodes = !m_showsDivergingNodes;
        invalidate();
    });
}

void CompareView::describeInnerDivergence(Page& page, const QString& sentence) {
    const SubgraphDiff& inner = *m_comparison->numbers->divergingSubgraph(*m_comparison->graph);
    page.line().text(sentence + ' ');
    if (m_workspace.document.analysis().end().subgraph(inner.path))
        page.within(inner.path).link({.text = "Go there", .value = inner.diff.firstDivergence()->value});
}

void CompareView::stopAtDivergence() {
    const auto run = m_workspace.document.run();
    const TensorDifference* first = m_comparison && run ? m_comparison->numbers->firstDivergence() : nullptr;
    if (!first) return;
    const NodeId node = m_comparison->graph->value(first->value).producer;
    const std::vector<NodeId>& order = run->record.order;
    const auto found = std::ranges::find(order, node);
    m_workspace.cursor.leaveTo(0);
    // A node that a pass removed has no step in the run.
    m_workspace.cursor.setStage(found == order.end() ? Stage(shapePass()) : Stage::run());
    if (found != order.end()) m_workspace.cursor.setStep(StepId(found - order.begin() + 1));
    m_workspace.cursor.reveal({}, node ? Selection{.node = node} : Selection{.value = first->value});
}

void CompareView::exportReproducer() {
    if (!m_comparison || !m_comparison->reproducer) return;
    const Format* format = formatNamed(m_workspace.document.analysis().model->format);
    const QString suffix = format && format->write ? format->suffix : ".graph.json";
    const auto write = [this, reproducer = *m_comparison->reproducer](const QString& path) {
        m_exporting.replace([reproducer, path](const Progress&) { return writeReproducer(pathOf(path), reproducer); },
                            [this](const ExportReport& written) {
                                QStringList names;
                                for (const auto& file : written.files) names << pathText(file.filename());
                                m_exported = tr("Wrote %1.").arg(names.join(", "));
                                invalidate();
                            },
                            [this](const QString& cause) {
                                emit m_workspace.requests.reportFailure(tr("Could not export the reproducer"), cause);
                            });
    };
    askFileToSave(this, tr("Export a reproducer"), {tr("Models (%1)").arg(qtText(modelFilePatterns()))},
                  "reproducer" + suffix, write);
}

}  // namespace graphstep
