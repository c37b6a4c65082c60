#include "app/session/session.h"

#include "app/session/option_records.h"
#include "app/session/remembered_state.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"
#include "views/common/format.h"
#include "views/state/options.h"

namespace graphstep {
namespace {

Stage openingStage(const WindowOptions& options) {
    if (options.pass) return *options.pass;
    Stage stage = shapePass();
    for (const Pass& pass : pipeline())
        if (pass.isRequested && pass.isRequested(options.passOptions())) stage = passNamed(pass.id);
    return stage;
}

/// A node comes before a tensor of the same name, since selecting it shows its output too.
std::pair<SubgraphPath, Selection> selectionNamed(const Analysis& analysis, const std::string& name) {
    const Graph& written = *analysis.model->graph;
    for (const GraphPtr& graph : {analysis.model->graph, analysis.end().graph()}) {
        if (const NodeId node = graph->findNode(name)) return {{}, {.node = node}};
        if (const ValueId value = graph->findValue(name)) return {{}, {.value = value}};
    }
    const NodeAddress node = nodeNamed(written, name);
    const ValueAddress value = node ? ValueAddress{node.path} : tensorNamed(written, name);
    if (!analysis.inferred().subgraph(value.path)) throw Error("'{}' lies past the limit on nodes in subgraphs", name);
    return {value.path, {node.id, value.id}};
}

}  // namespace

Session::Session(QObject* parent) : QObject(parent) {
    for (const LatestJob* job :
         {&m_opening, &m_analyzing, &m_running, &m_entering, &m_verifying, &m_writing, &m_labelling})
        connect(job, &LatestJob::runningChanged, this, &Session::activityChanged);
    connect(&m_requests, &Requests::changeOptions, this, &Session::changeOptions);
    connect(&m_requests, &Requests::run, this, &Session::run);
    connect(&m_requests, &Requests::edit, this, [this](const Edit& edit) {
        m_opening.cancel();  // What it brings would not have this edit.
        m_edits.push_back(edit);
        analyze();
    });
    connect(&m_cursor, &Cursor::subgraphChanged, this, &Session::runSubgraphAtCursor);
    connect(&m_cursor, &Cursor::iterationChanged, this, &Session::runSubgraphAtCursor);
    connect(&m_document, &Document::runChanged, this, &Session::runSubgraphAtCursor);
    connect(&m_cursor, &Cursor::moved, this, [this] {
        const bool entered = std::exchange(m_stage, m_cursor.stage()) != m_cursor.stage();
        if (!entered || !m_document.isOpen()) return;
        if (m_stage.pass() && passAt(m_stage.pass()).choose) changeOptions(passAt(m_stage.pass()).choose);
        if (m_stage == Stage::run() && !m_document.run() && !m_running.isRunning())
            startRun(m_inputs, m_sampleInputs, m_setup);
        verifyIfShown();
    });
}

void Session::open(const WindowOptions& options, const std::filesystem::path& sampleInputs) {
    emit movedOn();
    emit leaving();
    m_opening.replace(
        [options, left = m_recallsOptions ? recall(options.model) : RememberedState()](const Progress& progress) {
            return openAsLeft(options, left, progress);
        },
        [this, options, sampleInputs](const AppliedDraft& reading) {
            const Analysis& analysis = reading.analysis;
            m_sampleInputs = sampleInputs;
            const PassOptions asked = options.passOptions();
            const bool isAsLeft =
                choosesSizes(analysis.options.infer) != choosesSizes(options.infer) ||
                (!asked.convert.enabled && (choosesLayouts(analysis.options.layout) != choosesLayouts(options.layout) ||
                                            analysis.options.simplify.enabled != asked.simplify.enabled));
            WindowOptions opened = options;
            opened.inputs = reading.inputs;
            opened.labels = reading.labelFile;
            m_labelling.cancel();
            m_document.setLabels(reading.labels);
            adopt(reading, opened, isAsLeft ? Arrival::AsLeft : Arrival::Opened);
        },
        reportAs(tr("Could not open the model")));
}

void Session::reload(const Draft& draft, const std::function<void()>& then) {
    emit movedOn();
    m_opening.replace(
        [path = m_origin.model, draft](const Progress& progress) { return readDraft(path, draft, progress); },
        [this, load = draft.load, then](const AppliedDraft& reading) {
            const auto goOn = [this, reading, load, then] {
                adoptAgain(reading, load);
                if (then) then();
            };
            if (reading.failedEdits.isEmpty()) return goOn();
            emit editsDoNotFit(reading.failedEdits, goOn);
        },
        reportAs(tr("Could not read the model again")));
}

void Session::adoptAgain(const AppliedDraft& reading, const LoadOptions& load) {
    const NodeId selected = m_cursor.selection().node;
    const Revision before = m_document.revisionAt(m_cursor);
    WindowOptions options{.model = m_origin.model, .load = load, .inputs = m_inputs, .labels = m_origin.labels};
    options.pass = m_stage == Stage::model() ? Stage(shapePass()) : m_stage;
    if (before.has(selected)) {
        const std::string name = m_document.analysis().prefixOf(m_cursor.subgraph()) + before.node(selected).name;
        const Graph& graph = *reading.analysis.model->graph;
        if (m_cursor.subgraph().empty() ? bool(graph.findNode(name)) : bool(nodeNamed(graph, name)))
            options.select = name;
    }
    adopt(reading, options, Arrival::Reloaded);
}

void Session::adopt(const AppliedDraft& reading, const WindowOptions& options, Arrival arrival) {
    const Analysis& analysis = reading.analysis;
    emit leaving();
    m_analyzing.cancel();
    m_edits.clear();
    m_fallbackOptions.reset();
    m_undoStack.clear();
    for (std::size_t index = 0; index < reading.edits.size(); ++index) {
        const auto& after = index + 1 < reading.edits.size() ? reading.edits[index + 1].second : analysis.model;
        pushEdits({reading.edits[index].first}, {reading.edits[index].second}, {after});
    }
    m_origin = options;
    m_inputs = options.inputs;
    m_model = analysis.model;
    m_options = analysis.options;
    m_stage = openingStage(options);
    m_cursor.setStage(m_stage);
    m_cursor.reset();
    m_document.publish(analysis, true);
    emit opened();
    if (options.step) m_cursor.setStep(StepId(std::min<std::size_t>(*options.step, INT_MAX)));
    try {
        const auto [graph, selection] = options.select.empty() ? std::pair(SubgraphPath(), firstConflict())
                                                               : selectionNamed(analysis, options.select);
        graph.empty() ? m_cursor.select(selection) : m_cursor.reveal(graph, selection);
    } catch (const Error& error) {
        emit failed(tr("Could not select that"), qtText(error.what()));
    }
    followUp();
    emit arrived(arrival);
}

Session::Activity Session::activity() const {
    for (const auto& [job, text] : {std::pair{&m_opening, tr("Opening")},
                                    {&m_labelling, tr("Reading")},
                                    {&m_analyzing, tr("Analyzing")},
                                    {&m_writing, tr("Exporting")},
                                    {&m_running, tr("Running")},
                                    {&m_entering, tr("Running")},
                                    {&m_verifying, tr("Verifying")}})
        if (job->isRunning()) return {text, job->share()};
    return {};
}

Draft Session::draft() const {
    Draft draft{m_origin.load, m_options};
    for (int index = 0; index < m_undoStack.index(); ++index)
        std::ranges::copy(static_cast<const EditCommand*>(m_undoStack.command(index))->edits(),
                          std::back_inserter(draft.edits));
    std::ranges::copy(m_edits, std::back_inserter(draft.edits));
    return draft;
}

bool Session::hasUnsavedEdits() const {
    return !m_edits.empty() || (m_undoStack.index() > 0 && !m_undoStack.isClean());
}

void Session::markSaved() {
    m_undoStack.setClean();
    emit draftChanged();
}

LatestJob::Failed Session::reportAs(const QString& attempt) {
    return [this, attempt](const QString& cause) { emit failed(attempt, cause); };
}

void Session::changeOptions(const std::function<void(PassOptions&)>& change) {
    if (!m_model) return;
    const auto records = [this] {
        return std::tuple(recordOfSizes(m_options.infer), recordOfLayouts(m_options.layout), m_options.simplify,
                          m_options.convert);
    };
    const auto before = records();
    change(m_options);
    // Leaving a field repeats its value, and a new analysis would take away the link that the user is about to follow.
    if (records() != before) return analyze();
    if (!m_analyzing.isRunning()) withdraw();
}

void Session::pushEdits(std::vector<Edit> edits, EditCommand::Snapshot before, EditCommand::Snapshot after) {
    const auto restore = [this](const EditCommand::Snapshot& snapshot) {
        m_opening.cancel();
        m_edits.clear();
        m_model = snapshot.model;
        m_fallbackOptions = snapshot.options;
        analyze();
    };
    m_undoStack.push(new EditCommand(std::move(edits), std::move(before), std::move(after), restore));
}

void Session::analyze() {
    emit movedOn();
    m_analyzing.replace(
        [model = m_model, options = m_options, fallback = m_fallbackOptions, edits = m_edits,
         earlier = m_document.analysis()](const Progress& progress) {
            std::shared_ptr<const Model> edited = model;
            PassOptions adjusted = options;
            for (const Edit& edit : edits)
                edited = std::make_shared<const Model>(edit.apply(*edited, adjusted, progress));
            try {
                return graphstep::analyze(edited, adjusted, lastPass(), progress, &earlier);
            } catch (const Error&) {
                if (!fallback) throw;
                return graphstep::analyze(edited, *fallback, lastPass(), progress, &earlier);
            }
        },
        [this](const Analysis& analysis) {
            if (!m_edits.empty()) pushEdits(m_edits, {m_model, m_options}, {analysis.model, analysis.options});
            publish(analysis);
        },
        [this](const QString& cause) {
            const QString attempt =
                m_edits.empty() ? tr("Could not apply that") : tr("Could not %1").arg(m_edits.back().title);
            withdraw();
            emit failed(attempt, cause);
        });
}

void Session::withdraw() {
    m_edits.clear();
    m_options = m_document.analysis().options;
    emit m_requests.withdrawn();
}

void Session::publish(const Analysis& analysis) {
    m_edits.clear();
    m_fallbackOptions.reset();
    m_model = analysis.model;
    m_options = analysis.options;
    const bool hadConflict = m_document.analysis().inferred().history().hasConflict();
    // A subgraph that a pass has moved may get another path.
    if (!analysis.inferred().subgraph(m_cursor.subgraph())) m_cursor.leaveTo(0);
    dropStaleMarks(analysis);
    m_cursor.moveToEnds();
    m_document.publish(analysis, false);
    if (!hadConflict && m_cursor.selection().empty() && !firstConflict().empty()) m_cursor.reveal({}, firstConflict());
    followUp();
}

Selection Session::firstConflict() const {
    const auto& problems = m_document.analysis().inferred().history().problems();
    const auto found = std::ranges::find(problems, Problem::Kind::Conflict, &Problem::kind);
    if (found == problems.end()) return {};
    return found->node ? Selection{.node = found->node} : Selection{.value = found->value};
}

/// Ids past the model's own belong to one run of the passes, and an undo may take some of the model's away.
void Session::dropStaleMarks(const Analysis& next) {
    const auto fewest = [&](const SubgraphPath& path, auto count) -> std::size_t {
        const Revision before = m_document.analysis().inferred().subgraph(path);
        const Revision after = next.inferred().subgraph(path);
        return before && after ? std::min((before.history().*count)(), (after.history().*count)()) : 0;
    };
    const auto stays = [&](const NodeAddress& node) {
        return node.id.index() < fewest(node.path, &History::nodeCount);
    };
    const auto goes = [&](const ValueAddress& value) {
        return value.id.index() >= fewest(value.path, &History::valueCount);
    };
    const SubgraphPath& shown = m_cursor.subgraph();
    if (!stays({shown, m_cursor.selection().node}) && goes({shown, m_cursor.selection().value})) m_cursor.select({});
    if (goes({shown, m_cursor.question().value})) m_cursor.ask({});
    for (const NodeAddress& node : std::set(m_cursor.breakpoints()))
        if (!stays(node)) m_cursor.toggleBreakpoint(node);
    CutMarks cut = m_cursor.cut();
    for (std::set<ValueId>* marks : {&cut.from, &cut.until})
        std::erase_if(*marks, [&](ValueId id) { return goes({{}, id}); });
    m_cursor.setCut(cut);
    m_cursor.setHighlight({});
    m_cursor.setOverlay({});
}

void Session::followUp() {
    m_running.cancel();
    m_setup.overrides.clear();
    if (m_stage == Stage::run()) startRun(m_inputs, m_sampleInputs, m_setup);
    verifyAfresh();
    emit draftChanged();
}

void Session::verifyAfresh() {
    m_verifying.cancel();
    if (m_document.analysis().end().isEdited()) m_document.publish(Verdict{Verdict::State::Pending});
    verifyIfShown();
}

void Session::run() {
    runWith(m_setup);
}

void Session::runWith(const RunSetup& setup) {
    emit movedOn();
    startRun(m_inputs, m_sampleInputs, setup);
    m_cursor.setStage(Stage::run());
}

void Session::loadLabels(const std::filesystem::path& path) {
    m_labelling.replace([path](const Progress&) { return readLabels(path); },
                        [this, path](ClassLabels labels) {
                            m_origin.labels = path;
                            m_document.setLabels(std::move(labels));
                        },
                        reportAs(tr("Could not read the labels")));
}

void Session::runOn(const InputFiles& inputs) {
    emit movedOn();
    startRun(inputs, {}, {.memory = m_setup.memory});
    m_cursor.setStage(Stage::run());
}

void Session::startRun(const InputFiles& inputs, const std::filesystem::path& sampleInputs, const RunSetup& setup) {
    m_running.replace(
        [analysis = m_document.analysis(), inputs, sampleInputs, setup](const Progress& progress) {
            return runAnalysis(analysis, inputs, sampleInputs, setup, progress);
        },
        [this, inputs, sampleInputs, setup](std::shared_ptr<const RunResult> result) {
            const bool otherInputs = inputs != m_inputs;
            m_setup = setup;
            m_inputs = inputs;
            m_sampleInputs = sampleInputs;
            m_document.publish(std::move(result));
            if (otherInputs) verifyAfresh();
        },
        reportAs(tr("Could not run the model")));
}

void Session::runSubgraphAtCursor() {
    m_entering.cancel();
    m_document.publish(SubgraphRun());
    if (m_cursor.subgraph().empty() || !m_document.run()) return;
    if (!m_document.analysis().end().subgraph(m_cursor.subgraph()))
        return m_document.publish(
            SubgraphRun{m_cursor.subgraph(), nullptr, tr("Simplify has inlined or removed this subgraph")});
    m_entering.replace(
        [main = m_document.run(), path = m_cursor.subgraph(), iterations = m_cursor.iterations(),
         setup = m_setup](const Progress& progress) { return runInside(*main, path, iterations, setup, progress); },
        [this](SubgraphRun inside) { m_document.publish(std::move(inside)); },
        reportAs(tr("Could not run the subgraph")));
}

/// Verifying runs the model twice, so it waits until the user looks past InferShape.
void Session::verifyIfShown() {
    const bool isDue = m_document.verdict().state == Verdict::State::Pending && !m_verifying.isRunning();
    if (!isDue || m_stage <= shapePass()) return;
    m_verifying.replace([analysis = m_document.analysis(),
                         inputs = m_inputs](const Progress& progress) { return verdictOn(analysis, inputs, progress); },
                        [this](Verdict verdict) { m_document.publish(std::move(verdict)); },
                        [this](const QString& cause) {
                            m_document.publish(
                                Verdict{Verdict::State::Unverified, "Unverified: " + cause.toStdString()});
                        });
}

void Session::write(const QString& attempt, std::function<std::string(const Progress&)> work,
                    std::function<void(const std::string&)> done) {
    m_writing.replace(std::move(work), std::move(done), reportAs(attempt));
}

void Session::cancel() {
    if (m_opening.isRunning()) return m_opening.cancel();
    if (m_analyzing.isRunning()) {
        if (m_fallbackOptions) return;  // An undo has already moved the stack, so it must finish.
        m_analyzing.cancel();
        return withdraw();
    }
    if (m_writing.isRunning()) return m_writing.cancel();
    if (m_running.isRunning()) return m_running.cancel();
    if (m_entering.isRunning()) return m_entering.cancel();
    if (!m_verifying.isRunning()) return;
    m_verifying.cancel();
    m_document.publish(Verdict{Verdict::State::Unverified, "Unverified: the check was cancelled."});
}

}  // namespace graphstep
