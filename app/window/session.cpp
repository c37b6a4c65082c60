#include "app/window/session.h"

#include "app/window/recollection.h"
#include "core/ir/error.h"
#include "passes/lookup.h"
#include "views/common/format.h"
#include "views/inputs/shape_text.h"

namespace graphstep {
namespace {

Stage openingStage(const WindowOptions& options) {
    if (options.pass == WindowOptions::Pass::Run) return Stage::Run;
    const LayoutOptions& layout = options.layout;
    const bool asksForLayouts = layout.to.defined() || !layout.inputs.empty() || !layout.outputs.empty() ||
                                !layout.pins.empty() || layout.planner == Planner::Classic;
    const bool showsLayouts = options.pass ? options.pass == WindowOptions::Pass::CorrectLayout : asksForLayouts;
    return showsLayouts ? Stage::CorrectLayout : Stage::InferShape;
}

/// A node comes before a tensor of the same name, since selecting it shows its output too.
Selection selectionNamed(const Analysis& analysis, const std::string& name) {
    for (const GraphPtr& graph : {analysis.model->graph, Revision(analysis.layouts).graph()}) {
        if (const NodeId node = graph->findNode(name)) return {.node = node};
        if (const ValueId value = graph->findValue(name)) return {.value = value};
    }
    return {.value = tensorsNamed(*analysis.model->graph, {name}).front()};
}

Selection firstConflict(const History& shapes) {
    const auto found = std::ranges::find(shapes.problems(), Problem::Kind::Conflict, &Problem::kind);
    if (found == shapes.problems().end()) return {};
    return found->node ? Selection{.node = found->node} : Selection{.value = found->value};
}

/// With as many of the remembered sizes as still fit.
Analysis analyseAsLeft(const std::shared_ptr<const Model>& model, const WindowOptions& options,
                       const Recollection& left, const Progress& progress) {
    const InferOptions all = left.sizesFor(*model->graph);
    InferOptions fewer = all;
    forgetUnusedSymbols(fewer, *model->graph);
    for (const InferOptions& sizes : {all, fewer}) {
        if (sizes.shapes.empty() && sizes.symbols.empty()) break;
        try {
            return analyseModel(model, {sizes, options.layout}, {}, progress);
        } catch (const Error&) {
            continue;
        }
    }
    return analyseModel(model, {options.infer, options.layout}, {}, progress);
}

}  // namespace

/// Models are immutable and share their weights, so undoing is going back to an earlier one.
class Session::EditCommand final : public QUndoCommand {
public:
    EditCommand(Session& session, const QString& title, const Analysis& before, const Analysis& after)
        : QUndoCommand(QString(title).replace('&', "&&")), m_session(session),
          m_before{.model = before.model, .options = before.options},
          m_after{.model = after.model, .options = after.options} {}

    void undo() override { m_session.restore(m_before); }
    void redo() override {
        if (std::exchange(m_pushed, true)) m_session.restore(m_after);
    }

private:
    Session& m_session;
    Analysis m_before;
    Analysis m_after;
    bool m_pushed = false;  ///< The stack calls redo() on a push, when the edit has already been made.
};

Session::Session(QObject* parent) : QObject(parent) {
    for (const LatestJob* job : {&m_opening, &m_analysing, &m_running, &m_verifying})
        connect(job, &LatestJob::runningChanged, this, &Session::activityChanged);
    connect(&m_requests, &Requests::changeOptions, this, &Session::changeOptions);
    connect(&m_requests, &Requests::run, this, &Session::run);
    connect(&m_requests, &Requests::edit, this, [this](const Edit& edit) {
        m_edits.push_back(edit);
        analyse();
    });
    connect(&m_cursor, &Cursor::moved, this, [this] {
        const bool entered = std::exchange(m_stage, m_cursor.stage()) != m_cursor.stage();
        if (entered && m_stage == Stage::Run && m_document.isOpen() && !m_document.run() && !m_running.isRunning())
            startRun(m_inputs, m_sampleInputs, m_setup);
    });
}

Session::Activity Session::activity() const {
    for (const auto& [job, text] : {std::pair{&m_opening, tr("Opening")},
                                    {&m_analysing, tr("Analysing")},
                                    {&m_running, tr("Running")},
                                    {&m_verifying, tr("Verifying")}})
        if (job->isRunning()) return {text, job->share()};
    return {};
}

LatestJob::Failed Session::reportAs(const QString& attempt) {
    return [this, attempt](const QString& cause) { emit failed(attempt, cause); };
}

void Session::open(const WindowOptions& options, const std::filesystem::path& sampleInputs) {
    emit movedOn();
    emit leaving();
    const bool recalls = m_recallsSizes && options.infer.shapes.empty() && options.infer.symbols.empty();
    m_opening.replace(
        [options, left = recalls ? recall(options.model) : Recollection()](const Progress& progress) {
            const auto model = std::make_shared<const Model>(loadModel(options.model, options.load, progress));
            return analyseAsLeft(model, options, left, progress);
        },
        [this, options, sampleInputs](const Analysis& analysis) {
            m_sampleInputs = sampleInputs;
            m_setup.tensors.clear();
            m_showsBody = false;
            adopt(analysis, options);
        },
        reportAs(tr("Could not open the model")));
}

void Session::openBody(Model body, const RunSetup& setup) {
    m_opening.replace([model = std::make_shared<const Model>(std::move(body))](
                          const Progress& progress) { return analyseModel(model, {}, {}, progress); },
                      [this, setup](const Analysis& analysis) {
                          m_setup = setup;
                          m_showsBody = true;
                          adopt(analysis, {.model = analysis.model->path, .pass = WindowOptions::Pass::Run, .step = 0});
                      },
                      reportAs(tr("Could not open the body")));
}

void Session::reload(const LoadOptions& load) {
    if (m_showsBody) {
        emit failed(tr("Could not read the model again"), tr("This is one node's body. Do that in the outer window."));
        return;
    }
    emit movedOn();
    m_opening.replace(
        [path = m_origin.model, load, options = m_options](const Progress& progress) {
            auto model = std::make_shared<const Model>(loadModel(path, load, progress));
            try {
                return analyseModel(model, options, {}, progress);
            } catch (const Error&) {  // The options name inputs that the file no longer has.
                return analyseModel(model, {}, {}, progress);
            }
        },
        [this, load](const Analysis& analysis) {
            const Selection selected = m_cursor.selection();
            const Revision before = m_document.revisionAt(m_cursor);
            WindowOptions options = m_origin;
            options.load = load;
            options.infer = analysis.options.infer;
            options.inputs = m_inputs;
            options.step.reset();
            options.pass = m_stage == Stage::Run             ? WindowOptions::Pass::Run
                           : m_stage == Stage::CorrectLayout ? WindowOptions::Pass::CorrectLayout
                                                             : WindowOptions::Pass::InferShape;
            options.select = before.has(selected.node) ? before.node(selected.node).name : "";
            if (!analysis.model->graph->findNode(options.select)) options.select.clear();
            adopt(analysis, options);
        },
        reportAs(tr("Could not read the model again")));
}

void Session::adopt(const Analysis& analysis, const WindowOptions& options) {
    emit leaving();
    m_analysing.cancel();
    m_edits.clear();
    m_fallbackOptions.reset();
    m_undoStack.clear();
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
        m_cursor.select(options.select.empty() ? firstConflict(*analysis.shapes)
                                               : selectionNamed(analysis, options.select));
    } catch (const Error& error) {
        emit failed(tr("Could not select that"), qtText(error.what()));
    }
    followUp();
    emit arrived();
}

void Session::changeOptions(const std::function<void(PassOptions&)>& change) {
    if (!m_model) return;
    change(m_options);
    analyse();
}

void Session::restore(const Analysis& snapshot) {
    m_edits.clear();
    m_model = snapshot.model;
    m_fallbackOptions = snapshot.options;
    analyse();
}

void Session::analyse() {
    emit movedOn();
    m_analysing.replace(
        [model = m_model, options = m_options, fallback = m_fallbackOptions, edits = m_edits,
         earlier = m_document.analysis()](const Progress& progress) {
            std::shared_ptr<const Model> edited = model;
            PassOptions adjusted = options;
            for (const Edit& edit : edits) edited = std::make_shared<const Model>(edit.apply(*edited, adjusted));
            try {
                return analyseModel(edited, adjusted, earlier, progress);
            } catch (const Error&) {
                if (!fallback) throw;
                return analyseModel(edited, *fallback, earlier, progress);
            }
        },
        [this](const Analysis& analysis) {
            if (!m_edits.empty())
                m_undoStack.push(
                    new EditCommand(*this, m_edits.back().title, {.model = m_model, .options = m_options}, analysis));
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

    // Ids past the model's own belong to one run of CorrectLayout, and an undo may take some of the model's away.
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
    m_cursor.moveToEnds();
    m_document.publish(analysis, false);
    followUp();
}

void Session::followUp() {
    m_running.cancel();
    m_setup.overrides.clear();
    if (m_stage == Stage::Run) startRun(m_inputs, m_sampleInputs, m_setup);
    startVerifying();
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
            m_setup = setup;
            m_inputs = inputs;
            m_sampleInputs = sampleInputs;
            m_document.publish(std::move(result));
        },
        reportAs(tr("Could not run the model")));
}

void Session::startVerifying() {
    if (!changesGraph(*m_document.analysis().layouts)) return m_verifying.cancel();
    m_document.publish(Verdict{Verdict::State::Pending});
    m_verifying.replace(
        [analysis = m_document.analysis()](const Progress& progress) { return verifyAnalysis(analysis, progress); },
        [this](Verdict verdict) { m_document.publish(std::move(verdict)); },
        [this](const QString& cause) {
            m_document.publish(Verdict{Verdict::State::Unverified, "Unverified: " + cause.toStdString()});
        });
}

void Session::cancel() {
    if (m_opening.isRunning()) return m_opening.cancel();
    if (m_analysing.isRunning()) {
        if (m_fallbackOptions) return;  // An undo has already moved the stack, so it must finish.
        m_analysing.cancel();
        return withdraw();
    }
    if (m_running.isRunning()) return m_running.cancel();
    if (!m_verifying.isRunning()) return;
    m_verifying.cancel();
    m_document.publish(Verdict{Verdict::State::Unverified, "Unverified: the check was cancelled."});
}

}  // namespace graphstep
