#include "views/compare/compare_view.h"

#include "core/formats/format.h"
#include "passes/accuracy/accuracy_text.h"
#include "passes/accuracy/causes.h"
#include "passes/compare/diff_text.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/sheet.h"
#include "views/common/text_pane.h"
#include "views/compare/error_plot.h"
#include "views/compare/float16_check.h"
#include "views/compare/pair_view.h"
#include "views/dialogs/image_decoder.h"

#include <QBoxLayout>

namespace graphstep {

CompareView::CompareView(const Workspace& workspace, std::function<void()> chooseFile,
                         std::function<InputFiles()> inputFiles, QWidget* parent)
    : Panel(workspace, parent), m_chooseFile(std::move(chooseFile)), m_inputFiles(std::move(inputFiles)),
      m_summary(new TextPane(workspace.cursor, tr("Comparison"))), m_changes(new SheetView(tr("Changes"))),
      m_plot(new ErrorPlot(workspace.cursor)), m_numbers(new SheetView(tr("Differences"))),
      m_layers(new SheetView(tr("Layers"))), m_pair(new PairView(addJob())), m_float16(new Float16Check(workspace)),
      m_cure(*this, workspace.requests, addJob(), m_exporting, [this] { invalidate(); }) {
    auto* row = new QHBoxLayout;
    row->setSpacing(12);
    row->addWidget(m_changes, 13);
    row->addWidget(m_plot, 8);
    row->addWidget(m_numbers, 20);
    row->addWidget(m_layers, 20);
    row->addWidget(m_pair, 20);
    row->addWidget(m_float16, 1);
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
    m_settings = {other, load, m_settings.tolerance};
    m_stopsWhenDone = true;
    start();
    if (!m_workspace.document.run()) emit m_workspace.requests.run();
}

void CompareView::start() {
    if (m_settings.other.empty()) return;
    setComparison(nullptr);
    m_job.replace(
        [analysis = m_workspace.document.analysis(), run = m_workspace.document.run(),
         settings = m_settings](const Progress& progress) {
            return std::make_shared<const ShownComparison>(compareWithFile(analysis, run.get(), settings, progress));
        },
        [this](ComparisonPtr comparison) {
            setComparison(std::move(comparison));
            if (!m_comparison->numbers || !std::exchange(m_stopsWhenDone, false)) return;
            m_comparison->leadsWithAccuracy ? m_layers->selectRow(0) : stopAtDivergence();
        },
        [this](const QString& cause) {
            finish();
            emit m_workspace.requests.reportFailure(tr("Could not compare"), cause);
        });
}

void CompareView::finish() {
    m_job.cancel();
    m_settings.other.clear();
    m_showsSecond = false;
    setComparison(nullptr);
    emit finished();
}

void CompareView::setComparison(ComparisonPtr comparison) {
    m_comparison = std::move(comparison);
    m_exported.clear();
    m_layer = {};
    m_pair->clear();
    m_cure.setComparison(m_comparison);
    const bool hasLayers = m_comparison && m_comparison->leadsWithAccuracy;
    const bool hasChanges = m_comparison && !hasLayers && !m_comparison->changes.empty();
    const bool hasNumbers =
        m_comparison && !hasLayers && m_comparison->numbers && !m_comparison->numbers->tensors.empty();
    const auto list = [this](SheetView& view, bool isShown, Sheet (*sheetOf)(const ComparisonPtr&),
                             void (CompareView::*choose)(std::size_t)) {
        Sheet sheet = isShown ? sheetOf(m_comparison) : Sheet();
        sheet.choose = std::bind_front(choose, this);
        view.setSheet(std::move(sheet));
        view.setVisible(isShown);
    };
    list(*m_changes, hasChanges, changeSheet, &CompareView::chooseChange);
    list(*m_numbers, hasNumbers, differenceSheet, &CompareView::chooseTensor);
    list(*m_layers, hasLayers, layerSheet, &CompareView::chooseLayer);
    m_plot->setComparison(hasNumbers ? m_comparison : nullptr);
    m_float16->setVisible(m_settings.other.empty());
    if (const TensorDifference* first = hasNumbers ? m_comparison->numbers->firstDivergence() : nullptr)
        m_numbers->keepInView(first - m_comparison->numbers->tensors.data());
    markCanvas();
    emit secondShown(m_showsSecond && m_comparison && m_comparison->second ? m_comparison : nullptr);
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
    if (m_comparison && m_comparison->numbers && m_comparison->acrossFormats && !m_comparison->leadsWithAccuracy)
        lit.nodes = m_comparison->numbers->divergence.first;
    if (std::exchange(m_lit, lit) == cursor.highlight() || !lit.empty()) cursor.setHighlight(lit);
    const Overlay overlay = m_comparison ? errorOverlay(*m_comparison) : Overlay();
    const QString before = std::exchange(m_overlayTitle, overlay.title);
    if (!overlay.byNode.empty() || (!before.isEmpty() && cursor.overlay().title == before)) cursor.setOverlay(overlay);
}

void CompareView::chooseChange(std::size_t row) {
    if (!m_comparison->places[row].empty()) m_workspace.cursor.reveal({}, m_comparison->places[row]);
}

/// The pair needs the room of the changes and the plot.
void CompareView::chooseTensor(std::size_t row) {
    const TensorDifference& tensor = m_comparison->numbers.value().tensors[row];
    m_workspace.cursor.reveal({}, {.value = tensor.value});
    m_changes->hide();
    m_plot->hide();
    m_pair->showPair(m_comparison->tensors, tensor.value, tensor.counterpart, tensor.change);
    invalidate();
}

void CompareView::chooseLayer(std::size_t row) {
    m_layer = m_comparison->ranking[row];
    const PairedLayer& layer = m_comparison->accuracy.value()[m_layer];
    m_workspace.cursor.reveal({}, layer.computingNodes.empty() ? Selection{.value = layer.first}
                                                               : Selection{.node = layer.computingNodes.front()});
    m_pair->showPair(m_comparison->tensors, layer.first, m_comparison->second->value(layer.second).name,
                     layer.arrangement);
    invalidate();
}

void CompareView::refresh() {
    Page page;
    const QString other = pathText(m_settings.other.filename());
    if (m_settings.other.empty()) {
        page.paragraph().action(tr("Compare with…"), m_chooseFile);
        page.text(tr(" a second model, such as a quantized one, or tensors that another runtime saved under this "
                     "model's names."),
                  Tone::Muted);
    } else if (!m_comparison) {
        page.paragraph().text(tr("Comparing with %1…  ").arg(other), Tone::Muted);
        page.action(tr("Cancel"), [this] { finish(); });
    } else {
        page.paragraph().text(tr("Against "), Tone::Muted).text(other, Tone::Strong).text("   ");
        if (m_comparison->second && !m_comparison->acrossFormats && !m_comparison->leadsWithAccuracy)
            page.text(m_comparison->changes.empty() ? qtText(m_comparison->unchangedText)
                                                    : changeCountsText(m_comparison->changes))
                .text("   ");
        if ((!m_comparison->second || m_comparison->leadsWithAccuracy) && !m_comparison->inputs.seeded.empty())
            page.text(tr("Random, from a fixed seed: %1.   ").arg(shortened(quotedNames(m_comparison->inputs.seeded))),
                      Tone::Notice);
        addCommands(page);
        m_comparison->leadsWithAccuracy ? describeAccuracy(page) : describeNumbers(page);
    }
    m_summary->setPage(page);
}

void CompareView::addCommands(Page& page) {
    const auto add = [&page](const QString& text, std::function<void()> perform, const QString& tip = {}) {
        page.action(text, std::move(perform), tip).text("   ");
    };
    if (m_pair->isVisible() && !m_comparison->leadsWithAccuracy)
        add(tr("Back to the overview"), [this] { setComparison(m_comparison); });
    if (m_comparison->second) {
        add(m_showsSecond ? tr("Hide its graph") : tr("Show its graph"), [this] {
            m_showsSecond = !m_showsSecond;
            emit secondShown(m_showsSecond ? m_comparison : nullptr);
            invalidate();
        });
        const std::size_t samples = m_comparison->request.samples.size();
        add(
            samples == 0 ? tr("Samples…") : quantity(static_cast<std::int64_t>(samples), "sample") + "…",
            [this] { askSamples(); }, tr("Compare on each tensor file or picture in a folder"));
    }
    add(tr("Tolerance…"), [this] { askTolerance(); });
    if (m_comparison->reproducer && !m_comparison->leadsWithAccuracy)
        add(
            tr("Export a reproducer…"), [this] { exportReproducer(); },
            tr("The nodes where the two diverge, with the inputs that they had"));
    page.action(tr("Close"), [this] { finish(); });
}

void CompareView::askSamples() {
    askFolder(this, tr("Folder of samples"), [this](const QString& folder) {
        m_settings.samples = {
            .archive = pathOf(folder), .preprocessing = m_inputFiles().preprocessing, .decodeImage = decodeImage};
        start();
    });
}

void CompareView::askTolerance() {
    const Tolerance& now = m_settings.tolerance;
    askText(this, tr("Tolerance"),
            tr("The error allowed as a share of the values around an element (rtol), and the error allowed on top of "
               "that (atol):"),
            QString("%1, %2").arg(now.relative).arg(now.absolute), [this](const QString& text) {
                const Reals numbers = toReals(AttributeValue('(' + text.toStdString() + ')'));
                if (numbers.size() != 2 || !(numbers[0] >= 0 && numbers[1] >= 0))
                    throw Error("expected two numbers of at least 0, such as 0.001, 1e-05");
                m_settings.tolerance = {numbers[0], numbers[1]};
                start();
            });
}

void CompareView::describeAccuracy(Page& page) {
    const Graph& first = *m_comparison->graph;
    const Accuracy& accuracy = m_comparison->accuracy.value();
    page.line().text(outputsText(first, accuracy) + ' ');
    page.text(shortened(healthText(first, accuracy), 300),
              accuracy.health() == Accuracy::Health::Healthy ? Tone::Good : Tone::Bad);
    for (const auto& [kind, sentence] : diffSentences(first, m_comparison->numbers.value()))
        if (kind == DiffSentence::Kind::Count || kind == DiffSentence::Kind::Agreement)
            page.text(' ' + qtText(sentence), Tone::Muted);
        else if (kind == DiffSentence::Kind::MissingOutput || kind == DiffSentence::Kind::NotCompared)
            page.line().text(shortened(sentence, 300), Tone::Notice);
    if (!accuracy.unmeasured.empty()) page.line().text(shortened(unmeasuredText(first, accuracy), 300), Tone::Notice);
    page.line();
    if (m_layer) {
        const Cause cause = causeOf(accuracy[m_layer]);
        page.text(shortened(layerTitle(first, accuracy[m_layer]), 60) + "  ", Tone::Strong);
        page.text(cause.kind == Cause::Kind::None ? tr("It adds no error.") : qtText(cause.sentence));
    } else {
        page.text(tr("Choose a layer to see its tensors and the likely cause."), Tone::Muted);
    }
    m_cure.describe(page, m_layer);
}

void CompareView::describeNumbers(Page& page) {
    if (!m_comparison->numbers) {
        page.line().action(tr("Run the model"), [this] { emit m_workspace.requests.run(); });
        page.text(tr(" to compare the numbers."), Tone::Muted);
        return;
    }
    if (!m_comparison->sample.empty()) page.line().text(shortened(sampleText(*m_comparison)), Tone::Muted);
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
                                m_exported = writtenFilesText(written);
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
