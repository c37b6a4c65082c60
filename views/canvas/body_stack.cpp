#include "views/canvas/body_stack.h"

namespace graphstep::canvas {

void BodyStack::showModel(bool afresh) {
    m_bodies.clear();
    m_keeper.show(m_document.analysis().layouts, Revision(m_document.analysis().shapes), afresh);
}

void BodyStack::enter(const Revision& outer, NodeId owner) {
    if (!outer.has(owner) || outer.node(owner).source->regions().empty()) return;
    emit aboutToEnter();
    m_bodies.push_back({outer, owner});
    showInnermost({});
}

void BodyStack::switchTo(std::size_t index) {
    m_bodies.back().index = index;
    showInnermost({});
}

void BodyStack::leaveTo(std::size_t depth) {
    if (depth >= m_bodies.size()) return;
    const NodeId owner = m_bodies[depth].owner;
    m_bodies.resize(depth);
    showInnermost({.node = owner});
}

void BodyStack::showInnermost(Selection selected) {
    if (m_bodies.empty()) {
        showModel(true);
    } else {
        const auto& [outer, owner, index] = m_bodies.back();
        m_keeper.showBody(outer, owner, outer.node(owner).source->regions()[index].second);
    }
    emit moved(selected);
}

}  // namespace graphstep::canvas
