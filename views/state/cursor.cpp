#include "views/state/cursor.h"

#include <utility>

namespace graphstep {

void Cursor::setStage(Stage stage) {
    if (std::exchange(m_stage, stage) != stage) emit moved();
}

void Cursor::setStep(StepId step) {
    if (std::exchange(m_steps[static_cast<int>(m_stage)], step) != step) emit moved();
}

void Cursor::select(Selection selection) {
    if (std::exchange(m_selection, selection) != selection) emit selectionChanged();
}

void Cursor::reveal(Selection selection) {
    select(selection);
    emit revealRequested();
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

void Cursor::toggleBreakpoint(NodeId node) {
    if (m_breakpoints.erase(node) == 0) m_breakpoints.insert(node);
    emit breakpointsChanged();
}

void Cursor::setCut(CutMarks cut) {
    if (cut == m_cut) return;
    m_cut = std::move(cut);
    emit cutChanged();
}

void Cursor::moveToEnds() {
    m_steps = {};
    emit moved();
}

void Cursor::reset() {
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
