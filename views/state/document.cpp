#include "views/state/document.h"

namespace graphstep {

void Document::publish(Analysis analysis, bool another) {
    m_analysis = std::move(analysis);
    const bool hadRun = m_run != nullptr;
    m_run = nullptr;
    m_verdict = {};
    emit analysisChanged(another);
    if (hadRun) emit runChanged();
}

void Document::publish(std::shared_ptr<const RunResult> run) {
    m_run = std::move(run);
    m_runSteps.assign(m_run ? m_run->record.nodes.size() : 0, StepId());
    for (std::size_t index = 0; m_run && index < m_run->record.order.size(); ++index)
        m_runSteps[m_run->record.order[index].index()] = StepId(index + 1);
    emit runChanged();
}

void Document::publish(Verdict verdict) {
    m_verdict = std::move(verdict);
    emit verdictChanged();
}

Revision Document::revisionAt(const Cursor& cursor) const {
    if (!isOpen()) return {};
    switch (cursor.stage()) {
    case Stage::Model: return {m_analysis.shapes, StepId(0)};
    case Stage::InferShape: return {m_analysis.shapes, stepAt(cursor)};
    case Stage::CorrectLayout: return {m_analysis.layouts, stepAt(cursor)};
    case Stage::Run: return Revision(m_analysis.layouts);
    }
    return {};
}

StepId Document::lastStep(Stage stage) const {
    if (isOpen() && stage == Stage::InferShape) return m_analysis.shapes->lastStep();
    if (isOpen() && stage == Stage::CorrectLayout) return m_analysis.layouts->lastStep();
    return StepId(m_run && stage == Stage::Run ? m_run->record.order.size() : 0);
}

StepId Document::stepAt(const Cursor& cursor) const {
    return std::min(cursor.step(), lastStep(cursor.stage()));
}

NodeId Document::currentNode(const Cursor& cursor) const {
    const StepId step = stepAt(cursor);
    if (step == StepId(0)) return {};
    if (cursor.stage() == Stage::Run) return m_run->record.order[step.index() - 1];
    return revisionAt(cursor).history().step(step).node;
}

bool Document::reached(const Cursor& cursor, NodeId node) const {
    if (cursor.stage() == Stage::Model) return true;
    if (cursor.stage() == Stage::Run)
        return !m_run || node.index() >= m_runSteps.size() || !m_runSteps[node.index()] ||
               m_runSteps[node.index()] <= stepAt(cursor);
    const Revision revision = revisionAt(cursor);
    return revision && (node.index() >= revision.history().nodeCount() || revision.reached(node));
}

}  // namespace graphstep
