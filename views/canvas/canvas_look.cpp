#include "views/canvas/canvas.h"
#include "views/canvas/tips.h"
#include "views/state/document.h"

#include <cmath>

namespace graphstep {

void Canvas::updateLook() {
    if (!m_keeper.isCurrent()) return;
    const canvas::Structure& structure = *scene()->structure;
    const Analysis& analysis = m_document.analysis();
    m_look.problems.clear();
    m_look.isPending = nullptr;
    if (m_bodies.empty()) {
        const Stage stage = m_cursor.stage();
        m_look.at = m_document.revisionAt(m_cursor);
        m_look.layoutsAt = stage < Stage::CorrectLayout ? Revision(analysis.layouts, StepId(0)) : m_look.at;
        m_look.fadesUnreached = stage != Stage::Model;
        m_look.currentItem = structure.itemOf(m_document.currentNode(m_cursor));
        if (stage != Stage::InferShape) m_look.addProblems(structure, Revision(analysis.shapes));
        if (stage != Stage::Model) m_look.addProblems(structure, m_look.at);
        if (stage == Stage::Run && m_document.run()) {
            m_look.isPending = [this](NodeId node) { return !m_document.reached(m_cursor, node); };
            m_look.addFailures(structure, m_document.run()->record);
        }
    } else {
        m_look.at = m_look.layoutsAt = Revision(structure.history);
        m_look.addProblems(structure, m_look.at);
    }
    updateSelection();
}

void Canvas::updateSelection() {
    if (!m_keeper.isCurrent()) return;
    const Selection what = selection();
    if (m_pick.with != what) m_pick = {};
    const int item = itemOf(what);
    const bool isBox = item >= 0 && (what.node || scene()->structure->items[item].kind == canvas::Item::Kind::Source ||
                                     scene()->structure->isFolded(what.value));
    m_look.selectedValue = what.value;
    m_look.selectedBox = scene()->boxOf(m_pick.item >= 0 ? m_pick.item : isBox ? item : -1);
    const int box = m_look.selectedBox;
    if (box >= 0 && scene()->isPresent(box, m_look.at))
        setAccessibleDescription(tipOf({canvas::Hit::Kind::Box, box}, *scene(), m_look, nullptr).join(", "));
    else
        setAccessibleDescription(
            m_look.at.has(what.value) ? valueTip(*scene()->structure, what.value, m_look).join(", ") : QString());
    updateCommands();
    update();
}

void Canvas::updateHighlight() {
    if (!m_keeper.isCurrent() || !m_bodies.empty()) return;
    const Highlight& highlight = m_cursor.highlight();
    const canvas::Structure& structure = *scene()->structure;
    m_look.litBoxes.assign(highlight.empty() ? 0 : scene()->boxes.size(), false);
    m_look.litValues.assign(highlight.empty() ? 0 : structure.history->valueCount(), false);
    const auto light = [&](int item) {
        if (scene()->boxOf(item) >= 0) m_look.litBoxes[scene()->boxOf(item)] = true;
    };
    for (const NodeId node : highlight.nodes) light(structure.itemOf(node));
    for (const ValueId value : highlight.values) {
        const int item = structure.itemOf(value, m_look.at);
        if (item < 0) continue;
        m_look.litValues[value.index()] = true;
        if (structure.items[item].kind == canvas::Item::Kind::Source) light(item);
    }
    for (int item = static_cast<int>(structure.items.size()) - 1; item >= 0 && !highlight.empty(); --item) {
        if (structure.items[item].kind != canvas::Item::Kind::Sink) break;
        if (m_look.isLit(structure.valueAt(item, 0, m_look.at))) light(item);
    }
    update();
}

/// A closed group takes the colour of its hottest node.
void Canvas::updateOverlay() {
    if (!m_keeper.isCurrent() || !m_bodies.empty()) return;
    const std::vector<double>& numbers = m_cursor.overlay().byNode;
    double largest = 0;
    for (const double number : numbers) largest = std::isfinite(number) ? std::max(largest, number) : largest;
    m_look.heat.assign(numbers.empty() ? 0 : scene()->boxes.size(), NAN);
    for (std::size_t node = 0; node < numbers.size(); ++node)
        if (const int box = scene()->boxOf(scene()->structure->itemOf(NodeId(node)));
            box >= 0 && !std::isnan(numbers[node]))
            m_look.heat[box] =
                std::fmax(m_look.heat[box], largest > 0 ? static_cast<float>(numbers[node] / largest) : 0.0F);
    const Overlay& overlay = m_cursor.overlay();
    m_look.heatTitle =
        overlay.largestText.isEmpty() ? overlay.title : tr("%1, up to %2").arg(overlay.title, overlay.largestText);
    update();
}

void Canvas::updateMarks() {
    if (!m_keeper.isCurrent() || !m_bodies.empty()) return;
    m_look.breakpointBoxes.clear();
    for (const NodeId node : m_cursor.breakpoints())
        m_look.breakpointBoxes.insert(scene()->boxOf(itemOf({.node = node})));
    m_look.cutValues = m_cursor.cut().from;
    m_look.cutValues.insert(m_cursor.cut().until.begin(), m_cursor.cut().until.end());
    update();
}

}  // namespace graphstep
