#include "views/state/cursor.h"

#include <utility>

namespace graphstep {

StepId Cursor::step() const {
    const auto found = m_steps.find({m_subgraph, m_stage});
    return found == m_steps.end() ? StepId() : found->second;
}

bool Cursor::hasBreakpointInside(NodeId owner) const {
    return std::ranges::any_of(m_breakpoints, [&](const NodeAddress& node) {
        const auto [outer, inner] = std::ranges::mismatch(m_subgraph, node.path);
        return outer == m_subgraph.end() && inner != node.path.end() && inner->owner == owner;
    });
}

void Cursor::setStage(Stage stage) {
    if (std::exchange(m_stage, stage) == stage) return;
    select(m_selection);  // Each stage may have groups of its own.
    emit moved();
}

void Cursor::setStep(StepId step) {
    if (step != this->step() || m_steppedFrom) stepOver(nullptr, {}, step);
}

void Cursor::stepOver(NodeGroupPtr group, StepId first, StepId last) {
    m_steps[{m_subgraph, m_stage}] = last;
    setSelection({}, std::move(group), first);
    emit moved();
}

void Cursor::select(Selection selection) {
    setSelection(selection, nullptr, {});
}

void Cursor::selectGroup(NodeGroupPtr group) {
    setSelection({}, std::move(group), {});
}

void Cursor::setSelection(Selection selection, NodeGroupPtr group, StepId steppedFrom) {
    const bool changes = selection != m_selection || group != m_group;
    m_selection = selection;
    m_group = std::move(group);
    m_steppedFrom = steppedFrom;
    if (changes) emit selectionChanged();
}

void Cursor::reveal(Selection selection) {
    select(selection);
    emit revealRequested();
}

void Cursor::reveal(const SubgraphPath& subgraph, Selection selection) {
    Ints iterations = m_iterations;
    iterations.resize(std::ranges::mismatch(m_subgraph, subgraph).in1 - m_subgraph.begin());
    iterations.resize(subgraph.size());
    if (subgraph != m_subgraph) moveTo(subgraph, std::move(iterations), selection);
    reveal(selection);
}

void Cursor::enter(SubgraphSite site, std::int64_t iteration) {
    Ints iterations = m_iterations;
    iterations.push_back(iteration);
    moveTo(extended(m_subgraph, site), std::move(iterations), {});
}

void Cursor::leaveTo(std::size_t depth) {
    if (depth < m_subgraph.size())
        reveal(SubgraphPath(m_subgraph.begin(), m_subgraph.begin() + static_cast<std::ptrdiff_t>(depth)),
               {.node = m_subgraph[depth].owner});
}

void Cursor::setIteration(std::int64_t iteration) {
    if (!m_iterations.empty() && std::exchange(m_iterations.back(), iteration) != iteration) emit iterationChanged();
}

void Cursor::moveTo(SubgraphPath subgraph, Ints iterations, Selection selection) {
    m_subgraph = std::move(subgraph);
    m_iterations = std::move(iterations);
    m_selection = selection;
    m_group = nullptr;
    m_steppedFrom = {};
    m_highlight = {};
    m_overlay = {};
    m_question = {};
    emit subgraphChanged();
    emit moved();
    emit selectionChanged();
}

void Cursor::setHighlight(Highlight highlight) {
    if (highlight == m_highlight) return;
    m_highlight = std::move(highlight);
    emit highlightChanged();
}

void Cursor::setOverlay(Overlay overlay) {
    m_overlay = std::move(overlay);
    emit overlayChanged();
}

void Cursor::ask(DimChoice question) {
    if (std::exchange(m_question, question) != question) emit questionChanged();
}

void Cursor::toggleBreakpoint(const NodeAddress& node) {
    if (m_breakpoints.erase(node) == 0) m_breakpoints.insert(node);
    emit breakpointsChanged();
}

void Cursor::setCut(CutMarks cut) {
    if (cut == m_cut) return;
    m_cut = std::move(cut);
    emit cutChanged();
}

void Cursor::moveToEnds() {
    m_steps.clear();
    select(m_selection);
    emit moved();
}

void Cursor::reset() {
    if (!m_subgraph.empty()) moveTo({}, {}, {});
    select({});
    setHighlight({});
    setOverlay({});
    ask({});
    setCut({});
    m_breakpoints.clear();
    emit breakpointsChanged();
    moveToEnds();
}

}  // namespace graphstep
