#include "app/session/session.h"

#include "app/session/option_records.h"
#include "core/ir/error.h"

namespace graphstep {

Session::Session(QObject* parent) : QObject(parent) {
    for (const LatestJob* job : {&m_opening, &m_analysing, &m_running, &m_verifying, &m_writing})
        connect(job, &LatestJob::runningChanged, this, &Session::activityChanged);
    connect(&m_requests, &Requests::changeOptions, this, &Session::changeOptions);
    connect(&m_requests, &Requests::run, this, &Session::run);
    connect(&m_requests, &Requests::edit, this, [this](const Edit& edit) {
        m_opening.cancel();  // What it brings would not have this edit.
        m_edits.push_back(edit);
        analyse();
    });
    connect(&m_cursor, &Cursor::moved, this, [this] {
        const bool entered = std::exchange(m_stage, m_cursor.stage()) != m_cursor.stage();
        if (!entered || !m_document.isOpen()) return;
        if (m_stage == Stage::Run && !m_document.run() && !m_running.isRunning())
            startRun(m_inputs, m_sampleInputs, m_setup);
        verifyIfShown();
    });
}

Session::Activity Session::activity() const {
    for (const auto& [job, text] : {std::pair{&m_opening, tr("Opening")},
                                    {&m_analysing, tr("Analysing")},
                                    {&m_writing, tr("Exporting")},
                                    {&m_running, tr("Running")},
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
        return std::pair(recordOfSizes(m_options.infer), recordOfLayouts(m_options.layout));
    };
    const auto before = records();
    change(m_options);
    // Leaving a field repeats its value, and a new analysis would take away the link that the user is about to follow.
    if (records() != before) return analyse();
    if (!m_analysing.isRunning()) withdraw();
}

void Session::pushEdits(std::vector<Edit> edits, EditCommand::Snapshot before, EditCommand::Snapshot after) {
    const auto restore = [this](const EditCommand::Snapshot& snapshot) {
        m_opening.cancel();
        m_edits.clear();
        m_model = snapshot.model;
        m_fallbackOptions = snapshot.options;
        analyse();
    };
    m_undoStack.push(new EditCommand(std::move(edits), std::move(before), std::move(after), restore));
}

void Session::analyse() {
    emit movedOn();
    m_analysing.replace(
        [model = m_model, options = m_options, fallback = m_fallbackOptions, edits = m_edits,
         earlier = m_document.analysis()](const Progress& progress) {
            std::shared_ptr<const Model> edited = model;
            PassOptions adjusted = options;
            for (const Edit& edit : edits)
                edited = std::make_shared<const Model>(edit.apply(*edited, adjusted, progress));
            try {
                return analyseModel(edited, adjusted, earlier, progress);
            } catch (const Error&) {
                if (!fallback) throw;
                return analyseModel(edited, *fallback, earlier, progress);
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
    const bool hadConflict = m_document.analysis().shapes->hasConflict();
    dropStaleMarks();
    m_cursor.moveToEnds();
    m_document.publish(analysis, false);
    if (!hadConflict && m_cursor.selection().empty() && !firstConflict().empty()) m_cursor.reveal(firstConflict());
    followUp();
}

Selection Session::firstConflict() const {
    const auto& problems = m_document.analysis().shapes->problems();
    const auto found = std::ranges::find(problems, Problem::Kind::Conflict, &Problem::kind);
    if (found == problems.end()) return {};
    return found->node ? Selection{.node = found->node} : Selection{.value = found->value};
}

/// Ids past the model's own belong to one run of CorrectLayout, and an undo may take some of the model's away.
void Session::dropStaleMarks() {
    const Graph& before = *m_document.analysis().model->graph;
    const auto stays = [&](NodeId id) {
        return id.index() < std::min(before.nodeCount(), m_model->graph->nodeCount());
    };
    const auto goes = [&](ValueId id) {
        return id.index() >= std::min(before.valueCount(), m_model->graph->valueCount());
    };
    if (!stays(m_cursor.selection().node) && goes(m_cursor.selection().value)) m_cursor.select({});
    if (goes(m_cursor.question().value)) m_cursor.ask({});
    for (const NodeId id : std::set(m_cursor.breakpoints()))
        if (!stays(id)) m_cursor.toggleBreakpoint(id);
    CutMarks cut = m_cursor.cut();
    std::erase_if(cut.from, goes);
    std::erase_if(cut.until, goes);
    m_cursor.setCut(cut);
    m_cursor.setHighlight({});
    m_cursor.setOverlay({});
}

void Session::followUp() {
    m_running.cancel();
    m_setup.overrides.clear();
    if (m_stage == Stage::Run) startRun(m_inputs, m_sampleInputs, m_setup);
    verifyAfresh();
    emit draftChanged();
}

void Session::verifyAfresh() {
    m_verifying.cancel();
    if (changesGraph(*m_document.analysis().layouts)) m_document.publish(Verdict{Verdict::State::Pending});
    verifyIfShown();
}

void Session::run() {
    runWith(m_setup);
}

void Session::runWith(const RunSetup& setup) {
    emit movedOn();
    startRun(m_inputs, m_sampleInputs, setup);
    m_cursor.setStage(Stage::Run);
}

void Session::runOnTensors(std::vector<NamedTensor> tensors) {
    emit movedOn();
    startRun({}, {}, {.tensors = std::move(tensors), .memory = m_setup.memory});
    m_cursor.setStage(Stage::Run);
}

void Session::runOn(const InputFiles& inputs) {
    emit movedOn();
    RunSetup setup{.memory = m_setup.memory};
    if (!inputs.named.empty()) setup.tensors = m_setup.tensors;
    startRun(inputs, {}, setup);
    m_cursor.setStage(Stage::Run);
}

void Session::startRun(const InputFiles& inputs, const std::filesystem::path& sampleInputs, const RunSetup& setup) {
    m_running.replace(
        [analysis = m_document.analysis(), inputs, sampleInputs, setup](const Progress& progress) {
            return runAnalysis(analysis, inputs, sampleInputs, setup, progress);
        },
        [this, inputs, sampleInputs, setup](std::shared_ptr<const RunResult> result) {
            const bool otherInputs =
                inputs.archive != m_inputs.archive || inputs.named != m_inputs.named ||
                !std::ranges::equal(setup.tensors, m_setup.tensors, {}, &NamedTensor::tensor, &NamedTensor::tensor);
            m_setup = setup;
            m_inputs = inputs;
            m_sampleInputs = sampleInputs;
            m_document.publish(std::move(result));
            if (otherInputs) verifyAfresh();
        },
        reportAs(tr("Could not run the model")));
}

/// Two runs of the model are too dear for someone who only came for its shapes.
void Session::verifyIfShown() {
    const bool isDue = m_document.verdict().state == Verdict::State::Pending && !m_verifying.isRunning();
    if (!isDue || m_stage < Stage::CorrectLayout) return;
    m_verifying.replace(
        [analysis = m_document.analysis(), inputs = m_inputs, setup = m_setup](const Progress& progress) {
            return verifyAnalysis(analysis, inputs, setup, progress);
        },
        [this](Verdict verdict) { m_document.publish(std::move(verdict)); },
        [this](const QString& cause) {
            m_document.publish(Verdict{Verdict::State::Unverified, "Unverified: " + cause.toStdString()});
        });
}

void Session::write(const QString& attempt, std::function<std::string(const Progress&)> work,
                    std::function<void(const std::string&)> done) {
    m_writing.replace(std::move(work), std::move(done), reportAs(attempt));
}

void Session::cancel() {
    if (m_opening.isRunning()) return m_opening.cancel();
    if (m_analysing.isRunning()) {
        if (m_fallbackOptions) return;  // An undo has already moved the stack, so it must finish.
        m_analysing.cancel();
        return withdraw();
    }
    if (m_writing.isRunning()) return m_writing.cancel();
    if (m_running.isRunning()) return m_running.cancel();
    if (!m_verifying.isRunning()) return;
    m_verifying.cancel();
    m_document.publish(Verdict{Verdict::State::Unverified, "Unverified: the check was cancelled."});
}

}  // namespace graphstep
