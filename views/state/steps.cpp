#include "views/state/steps.h"

#include "core/ir/dialect.h"
#include "passes/layout/step_words.h"
#include "views/common/format.h"

#include <fmt/format.h>

#include <algorithm>

namespace graphstep {
namespace {

const Observation* observationOf(const RunRecord& record, ValueId value) {
    return value && value.index() < record.values.size() && record.values[value.index()]
               ? &*record.values[value.index()]
               : nullptr;
}

ValueId firstWithNan(const RunRecord& record, const std::vector<ValueId>& values) {
    const auto found = std::ranges::find_if(values, [&](ValueId value) {
        const Observation* seen = observationOf(record, value);
        return seen && seen->statistics.nans > 0;
    });
    return found == values.end() ? ValueId() : *found;
}

std::string observationText(const Observation& seen) {
    const kernels::Statistics& statistics = seen.statistics;
    std::string text = fmt::format("{} {}", nameOf(seen.dtype), extentsText(seen.extents));
    if (statistics.finite() > 0) text += fmt::format(", from {:.4g} to {:.4g}", statistics.min, statistics.max);
    if (statistics.nans > 0) text += fmt::format(", with {} NaN", statistics.nans);
    if (statistics.infinities() > 0) text += fmt::format(", with {} infinite", statistics.infinities());
    return text;
}

}  // namespace

Sentence::Part linkInRun(const Revision& end, const Graph& graph, ValueId value) {
    return end.has(value) ? end.link(value) : Sentence::Part{.text = graph.value(value).name};
}

Steps::Steps(const Document& document, const Cursor& cursor) : m_stage(cursor.stage()) {
    if (m_stage == Stage::model() || !document.isOpen()) return;
    m_history = document.analysisAt(cursor).after(m_stage.shownPass()).sharedHistory();
    m_notation = std::make_shared<const Notation>(document.analysis().notation);
    if (m_stage == Stage::run()) m_run = document.runAt(cursor);
}

std::size_t Steps::count() const {
    if (m_stage == Stage::run()) return m_run ? m_run->record.order.size() : 0;
    return m_history ? m_history->lastStep().index() : 0;
}

NodeId Steps::node(StepId step) const {
    return m_run ? m_run->record.order[step.index() - 1] : m_history->step(step).node;
}

Step::Kind Steps::kind(StepId step) const {
    if (!m_run) return m_history->step(step).kind;
    const NodeId id = node(step);
    const NodeRun::State state = m_run->record.nodes[id.index()].state;
    if (state == NodeRun::State::Failed || makesNan(id)) return Step::Kind::Problem;
    return state == NodeRun::State::Done ? Step::Kind::Changed : Step::Kind::Unchanged;
}

bool Steps::isMinor(StepId step) const {
    if (!algorithm().empty() || kind(step) > Step::Kind::Changed) return false;
    if (kind(step) == Step::Kind::Unchanged) return true;
    const NodeId id = node(step);
    const bool rewrites = m_stage == simplifyPass();
    return id && !rewrites && id.index() < m_history->nodeCount() && constantOf(Revision(m_history).node(id).meaning);
}

bool Steps::convertsWeight(StepId step) const {
    return !m_run && isWeightConversion(m_history->step(step));
}

StepText Steps::text(StepId step) const {
    if (step == StepId(0) || count() == 0) return introduction();
    return m_run ? runText(node(step)) : m_notation->applied(Revision(m_history, step).describe());
}

const std::vector<std::string>& Steps::algorithm() const {
    static const std::vector<std::string> none;
    return m_history && m_stage != Stage::run() ? m_history->algorithm : none;
}

StepText Steps::introduction() const {
    StepText text;
    if (const PassId pass = m_stage.pass()) {
        text.title << "Before " << passAt(pass).title;
        text.detail << passAt(pass).introduction;
    } else if (m_stage == Stage::run()) {
        text.title << "Before the run";
        text.detail << "Each step executes one node of the graph that the passes left.";
    }
    return text;
}

bool Steps::makesNan(NodeId id) const {
    const Node& ran = m_run->executor->graph()->node(id);
    return firstWithNan(m_run->record, ran.outputs) && !firstWithNan(m_run->record, ran.inputs);
}

StepText Steps::runText(NodeId id) const {
    const Revision end(m_history);
    const RunRecord& record = m_run->record;
    const NodeRun& outcome = record.nodes[id.index()];
    const Graph& graph = *m_run->executor->graph();
    const Node& ran = graph.node(id);
    const auto link = [&](ValueId value) { return linkInRun(end, graph, value); };
    StepText text;
    text.title << (end.has(id) ? end.link(id) : Sentence::Part{.text = ran.label()});
    if (outcome.state != NodeRun::State::Done || !outcome.message.empty()) {
        const bool failed = outcome.state == NodeRun::State::Failed;
        text.title << (failed ? " failed" : " was not run");
        text.detail << (outcome.message.empty() ? "It needs the output of a node that failed." : outcome.message);
        return text;
    }
    text.title << (makesNan(id) ? " made a NaN" : " ran in " + durationText(outcome.seconds).toStdString());
    std::string_view separator;
    const auto report = [&](const std::vector<ValueId>& values, std::string_view verb) {
        for (const ValueId value : values)
            if (const Observation* seen = observationOf(record, value))
                text.detail << std::exchange(separator, "\n") << verb << link(value) << ": " << observationText(*seen)
                            << ".";
    };
    if (makesNan(id)) report(ran.inputs, "It read ");
    report(ran.outputs, "It gave ");
    if (const ValueId tainted = firstWithNan(record, ran.inputs); tainted && firstWithNan(record, ran.outputs))
        text.detail << " The NaN came in with " << link(tainted) << ".";
    return text;
}

}  // namespace graphstep
