#include "app/session/remembered_state.h"
#include "app/session/session.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"
#include "views/common/format.h"
#include "views/state/options.h"

namespace graphstep {
namespace {

Stage openingStage(const WindowOptions& options) {
    if (options.pass == WindowOptions::Pass::Run) return Stage::Run;
    const bool showsLayouts =
        options.pass ? options.pass == WindowOptions::Pass::CorrectLayout : choosesLayouts(options.layout);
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

}  // namespace

void Session::open(const WindowOptions& options, const std::filesystem::path& sampleInputs) {
    emit movedOn();
    emit leaving();
    m_opening.replace(
        [options, left = m_recallsOptions ? recall(options.model) : RememberedState()](const Progress& progress) {
            const auto model = std::make_shared<const Model>(loadModel(options.model, options.load, progress));
            return analyseAsLeft(model, {options.infer, options.layout}, {left.sizesFor(*model->graph), left.layout},
                                 progress);
        },
        [this, options, sampleInputs](const Analysis& analysis) {
            m_sampleInputs = sampleInputs;
            m_setup.tensors.clear();
            m_showsBody = false;
            const bool isAsLeft = choosesSizes(analysis.options.infer) != choosesSizes(options.infer) ||
                                  choosesLayouts(analysis.options.layout) != choosesLayouts(options.layout);
            adopt({analysis}, options, isAsLeft ? Arrival::AsLeft : Arrival::Opened);
        },
        reportAs(tr("Could not open the model")));
}

void Session::openBody(Model body, const RunSetup& setup) {
    m_opening.replace([model = std::make_shared<const Model>(std::move(body))](
                          const Progress& progress) { return analyseModel(model, {}, {}, progress); },
                      [this, setup](const Analysis& analysis) {
                          m_setup = setup;
                          m_showsBody = true;
                          adopt({analysis},
                                {.model = analysis.model->path, .pass = WindowOptions::Pass::Run, .step = 0},
                                Arrival::Opened);
                      },
                      reportAs(tr("Could not open the body")));
}

void Session::reload(const Draft& draft, const std::function<void()>& then) {
    if (m_showsBody) {
        emit failed(tr("Could not read the model again"), tr("This is one node's body. Do that in the outer window."));
        return;
    }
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
    WindowOptions options{.model = m_origin.model, .load = load, .inputs = m_inputs};
    options.pass = m_stage == Stage::Run             ? WindowOptions::Pass::Run
                   : m_stage == Stage::CorrectLayout ? WindowOptions::Pass::CorrectLayout
                                                     : WindowOptions::Pass::InferShape;
    if (before.has(selected) && reading.analysis.model->graph->findNode(before.node(selected).name))
        options.select = before.node(selected).name;
    adopt(reading, options, Arrival::Reloaded);
}

void Session::adopt(const AppliedDraft& reading, const WindowOptions& options, Arrival arrival) {
    const Analysis& analysis = reading.analysis;
    emit leaving();
    m_analysing.cancel();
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
        m_cursor.select(options.select.empty() ? firstConflict() : selectionNamed(analysis, options.select));
    } catch (const Error& error) {
        emit failed(tr("Could not select that"), qtText(error.what()));
    }
    followUp();
    emit arrived(arrival);
}

}  // namespace graphstep
