#include "views/state/document.h"
#include "core/ops/control/if.h"
#include "core/ops/control/loop.h"

namespace graphstep {

Document::SteppedRun::SteppedRun(std::shared_ptr<const RunResult> run)
    : result(std::move(run)), steps(result ? result->record.nodes.size() : 0) {
    for (std::size_t index = 0; result && index < result->record.order.size(); ++index)
        steps[result->record.order[index].index()] = StepId(index + 1);
}

void Document::publish(Analysis analysis, bool another) {
    m_analysis = std::move(analysis);
    m_subgraphs.clear();
    const bool hadRun = run() != nullptr;
    m_run = m_insideRun = {};
    m_inside = {};
    m_verdict = {};
    emit analysisChanged(another);
    if (hadRun) publish(std::shared_ptr<const RunResult>());
}

void Document::publish(std::shared_ptr<const RunResult> run) {
    m_run = SteppedRun(std::move(run));
    m_inside = {};
    m_insideRun = {};
    emit runChanged();
    emit shownRunChanged();
}

void Document::publish(SubgraphRun inside) {
    m_insideRun = SteppedRun(inside.run);
    m_inside = std::move(inside);
    emit shownRunChanged();
}

void Document::publish(Verdict verdict) {
    m_verdict = std::move(verdict);
    emit verdictChanged();
}

void Document::setLabels(ClassLabels labels) {
    m_labels = std::move(labels);
    emit labelsChanged();
}

const Analysis& Document::analysisAt(const Cursor& cursor) const {
    const SubgraphPath& path = cursor.subgraph();
    if (path.empty()) return m_analysis;
    if (!m_subgraphs.contains(path)) m_subgraphs.emplace(path, m_analysis.inside(path).value());
    return m_subgraphs.at(path);
}

const Document::SteppedRun& Document::steppedRunAt(const Cursor& cursor) const {
    static const SteppedRun none;
    return cursor.subgraph().empty() ? m_run : cursor.subgraph() == m_inside.path ? m_insideRun : none;
}

QString Document::whyNotRunAt(const Cursor& cursor) const {
    return cursor.subgraph() == m_inside.path ? m_inside.whyNone : QString();
}

std::optional<SubgraphSite> Document::subgraphToEnter(const Cursor& cursor, NodeId owner) const {
    if (!isOpen()) return std::nullopt;
    const Analysis& analysis = analysisAt(cursor);
    const Revision inferred = analysis.inferred().has(owner) ? analysis.inferred() : analysis.end();
    if (!inferred.has(owner)) return std::nullopt;
    const Node& node = inferred.node(owner);
    GraphPtr wanted;
    if (const auto* loop = node.meaning.op ? node.meaning.op->as<While>() : nullptr) wanted = loop->body.graph;
    if (const auto* branch = node.meaning.op ? node.meaning.op->as<If>() : nullptr) {
        const ValueId condition = node.inputs[node.meaning.dataInputs[0]];
        const Tensor* known = inferred.fact(condition).exact();
        std::optional<Observation> seen = known ? std::optional(observe(*known)) : std::nullopt;
        if (!seen && runAt(cursor) && analysis.end().has(condition))
            seen = runAt(cursor)->record.values[condition.index()];
        wanted = (seen && seen->statistics.zeros > 0 ? branch->elseBranch : branch->thenBranch).graph;
    }
    SubgraphSite site{owner};
    while (wanted && regionOf(node, site.index).graph != wanted) ++site.index;
    return m_analysis.around(extended(cursor.subgraph(), site)) ? std::optional(site) : std::nullopt;
}

Revision Document::revisionAt(const Cursor& cursor) const {
    if (!isOpen()) return {};
    const Revision end = analysisAt(cursor).after(cursor.stage().shownPass());
    return cursor.stage() == Stage::run() ? end : end.at(cursor.stage() == Stage::model() ? StepId(0) : cursor.step());
}

StepId Document::lastStep(const Cursor& cursor) const {
    if (const PassId pass = cursor.stage().pass(); isOpen() && pass) return analysisAt(cursor).after(pass).step();
    return StepId(runAt(cursor) && cursor.stage() == Stage::run() ? runAt(cursor)->record.order.size() : 0);
}

StepId Document::stepAt(const Cursor& cursor) const {
    return std::min(cursor.step(), lastStep(cursor));
}

NodeId Document::currentNode(const Cursor& cursor) const {
    const StepId step = stepAt(cursor);
    if (step == StepId(0)) return {};
    if (cursor.stage() == Stage::run()) return runAt(cursor)->record.order[step.index() - 1];
    return revisionAt(cursor).history().step(step).node;
}

bool Document::reached(const Cursor& cursor, NodeId node) const {
    if (cursor.stage() == Stage::model()) return true;
    if (cursor.stage() == Stage::run()) {
        const std::vector<StepId>& steps = steppedRunAt(cursor).steps;
        return node.index() >= steps.size() || !steps[node.index()] || steps[node.index()] <= stepAt(cursor);
    }
    const Revision revision = revisionAt(cursor);
    return revision && (node.index() >= revision.history().nodeCount() || revision.reached(node));
}

}  // namespace graphstep
