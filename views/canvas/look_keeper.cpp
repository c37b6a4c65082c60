#include "views/canvas/look_keeper.h"

#include "views/canvas/tips.h"

#include <cmath>

namespace graphstep::canvas {
namespace {

constexpr int fadeInMilliseconds = 260;

}  // namespace

LookKeeper::LookKeeper(const Document& document, const Cursor& cursor, const SceneKeeper& keeper,
                       const SceneSelection& selection)
    : m_document(document), m_cursor(cursor), m_keeper(keeper), m_selection(selection) {
    if (document.isOpen()) m_position = cursorPosition();
    m_fadeIn.setDuration(fadeInMilliseconds);
    m_fadeIn.setStartValue(0.15);
    m_fadeIn.setEndValue(1.0);
    connect(&m_fadeIn, &QVariantAnimation::valueChanged, this, &LookKeeper::changed);
    connect(&document, &Document::analysisChanged, this, [this] { m_position = cursorPosition(); });
    connect(&document, &Document::shownRunChanged, this, [this] {
        m_position = cursorPosition();
        updateStep();
    });
    connect(&cursor, &Cursor::subgraphChanged, this, [this] { m_position = cursorPosition(); });
    connect(&selection, &SceneSelection::changed, this, &LookKeeper::updateSelection);
    connect(&cursor, &Cursor::moved, this, &LookKeeper::followStep);
    connect(&cursor, &Cursor::highlightChanged, this, &LookKeeper::updateHighlight);
    connect(&cursor, &Cursor::overlayChanged, this, &LookKeeper::updateOverlay);
    connect(&cursor, &Cursor::breakpointsChanged, this, &LookKeeper::updateMarks);
    connect(&cursor, &Cursor::cutChanged, this, &LookKeeper::updateMarks);
}

const Look& LookKeeper::forPainting(const Theme& theme) {
    m_look.theme = &theme;
    m_look.fadeIn = m_fadeIn.state() == QAbstractAnimation::Running ? m_fadeIn.currentValue().toDouble() : 1;
    return m_look;
}

Look LookKeeper::frozen() const {
    Look look = m_look;
    look.hovered = {};
    look.fadeIn = 1;
    if (look.isPending) {  // It reads the document, which only the GUI thread may do.
        std::vector<bool> pending(look.at.history().nodeCount());
        for (std::size_t node = 0; node < pending.size(); ++node) pending[node] = look.isPending(NodeId(node));
        look.isPending = [pending](NodeId node) { return node.index() < pending.size() && pending[node.index()]; };
    }
    return look;
}

int LookKeeper::itemOf(const Selection& what) const {
    const Structure& structure = *m_keeper.scene()->structure;
    return what.node ? structure.itemOf(what.node) : structure.itemOf(what.value, m_look.at);
}

int LookKeeper::openingItem() const {
    if (const int selected = itemOf(m_selection.current()); selected >= 0) return selected;
    if (m_look.currentItem >= 0 && m_document.stepAt(m_cursor) < m_document.lastStep(m_cursor))
        return m_look.currentItem;
    for (const Problem::Kind kind : {Problem::Kind::Conflict, Problem::Kind::UnknownOperator})
        if (const auto first = std::ranges::find(m_look.problems, kind, &Look::ItemProblem::kind);
            first != m_look.problems.end())
            return first->item;
    return m_look.at.inputs().empty() ? -1 : itemOf({.value = m_look.at.inputs().front()});
}

int LookKeeper::selectedItem() const {
    if (!m_keeper.isCurrent()) return -1;
    return m_selection.pickedItem() >= 0 ? m_selection.pickedItem() : itemOf(m_selection.current());
}

QString LookKeeper::selectionText() const {
    const Scene& scene = *m_keeper.scene();
    if (const int box = m_look.selectedBox; box >= 0 && scene.isPresent(box, m_look.at))
        return tipOf({Hit::Kind::Box, box}, scene, m_look, nullptr).join(", ");
    const ValueId value = m_look.selectedValue;
    return m_look.at.has(value) ? valueTip(*scene.structure, value, m_look).join(", ") : QString();
}

QString LookKeeper::toolTip(const Hit& hit) const {
    if (hit.kind == Hit::Kind::Nothing) return {};
    const RunRecord* run = m_document.runAt(m_cursor) ? &m_document.runAt(m_cursor)->record : nullptr;
    const QStringList lines = tipOf(hit, *m_keeper.scene(), m_look, run);
    return lines.isEmpty() ? QString() : asToolTip(lines);
}

void LookKeeper::rebuild() {
    m_look = {};
    updateStep();
    updateHighlight();
    updateOverlay();
    updateMarks();
}

void LookKeeper::followStep() {
    const auto [stage, step] = std::exchange(m_position, cursorPosition());
    if (!m_keeper.isCurrent()) return;
    updateStep();
    const bool hasStepped = stage == m_position.first && step != m_position.second;
    m_fadeIn.stop();
    if (hasStepped && step < m_position.second && stage.pass() && stage != shapePass()) m_fadeIn.start();
    if (hasStepped || m_cursor.step() || m_position.second < m_document.lastStep(m_cursor))
        emit stepped(m_look.currentItem);
}

void LookKeeper::updateStep() {
    if (!m_keeper.isCurrent()) return;
    const Structure& structure = *m_keeper.scene()->structure;
    const Analysis& analysis = m_document.analysisAt(m_cursor);
    // The session answers a move to another graph before the canvas has left this one.
    const Stage stage = m_cursor.stage();
    if (structure.history != analysis.pictureOf(stage.shownPass())) return;
    m_look.problems.clear();
    m_look.isPending = nullptr;
    m_look.run = nullptr;
    m_look.nonFiniteValues.clear();
    m_look.showsDeclared = stage == Stage::model();
    m_look.at = m_document.revisionAt(m_cursor);
    // Simplify's own picture has no room for layouts, and most of its tensors have none in CorrectLayout.
    const bool sharesPicture = structure.history == analysis.pictureOf(layoutPass());
    m_look.layoutsAt = stage < layoutPass() && sharesPicture ? analysis.after(layoutPass()).at(StepId(0)) : m_look.at;
    m_look.showsRemoved = stage == simplifyPass();
    m_look.fadesUnreached = stage != Stage::model() && !m_look.showsRemoved;
    m_look.currentItem = structure.itemOf(m_document.currentNode(m_cursor));
    for (std::size_t pass = 0; pass < stage.shownPass().index(); ++pass)
        m_look.addProblems(structure, analysis.after(PassId(pass)));
    m_look.addProblems(structure, stage == Stage::model() ? analysis.inferred() : m_look.at);
    if (stage == Stage::run() && m_document.runAt(m_cursor)) {
        m_look.isPending = [this](NodeId node) { return !m_document.reached(m_cursor, node); };
        m_look.addRun(structure, m_document.runAt(m_cursor));
    }
    updateSelection();
}

void LookKeeper::updateSelection() {
    if (!m_keeper.isCurrent()) return;
    const Scene& scene = *m_keeper.scene();
    const Selection what = m_selection.current();
    const int item = itemOf(what);
    const bool isBox = item >= 0 && (what.node || scene.structure->items[item].kind == Item::Kind::Source ||
                                     scene.structure->isFolded(what.value));
    const int picked = m_selection.pickedItem();
    m_look.selectedValue = what.value;
    m_look.selectedBox = scene.boxOf(picked >= 0 ? picked : isBox ? item : -1);
    emit selectionChanged();
    emit changed();
}

void LookKeeper::updateHighlight() {
    if (!m_keeper.isCurrent()) return;
    const Highlight& highlight = m_cursor.highlight();
    const Scene& scene = *m_keeper.scene();
    const Structure& structure = *scene.structure;
    m_look.litKind = highlight.kind;
    m_look.litBoxes.assign(highlight.empty() ? 0 : scene.boxes.size(), false);
    m_look.litValues.assign(highlight.empty() ? 0 : structure.history->valueCount(), false);
    const auto light = [&](int item) {
        if (scene.boxOf(item) >= 0) m_look.litBoxes[scene.boxOf(item)] = true;
    };
    for (const NodeId node : highlight.nodes) light(structure.itemOf(node));
    for (const ValueId value : highlight.values) {
        const int item = structure.itemOf(value, m_look.at);
        if (item < 0) continue;
        m_look.litValues[value.index()] = true;
        if (structure.items[item].kind == Item::Kind::Source) light(item);
    }
    for (int item = static_cast<int>(structure.items.size()) - 1; item >= 0 && !highlight.empty(); --item) {
        if (structure.items[item].kind != Item::Kind::Sink) break;
        if (m_look.isLit(structure.valueAt(item, 0, m_look.at))) light(item);
    }
    emit changed();
}

/// A closed group takes the largest number among its nodes.
void LookKeeper::updateOverlay() {
    if (!m_keeper.isCurrent()) return;
    const std::vector<double>& numbers = m_cursor.overlay().byNode;
    const Scene& scene = *m_keeper.scene();
    double largest = 0;
    for (const double number : numbers) largest = std::isfinite(number) ? std::max(largest, number) : largest;
    m_look.heat.assign(numbers.empty() ? 0 : scene.boxes.size(), NAN);
    for (std::size_t node = 0; node < numbers.size(); ++node)
        if (const int box = scene.boxOf(scene.structure->itemOf(NodeId(node))); box >= 0 && !std::isnan(numbers[node]))
            m_look.heat[box] =
                std::fmax(m_look.heat[box], largest > 0 ? static_cast<float>(numbers[node] / largest) : 0.0F);
    const Overlay& overlay = m_cursor.overlay();
    m_look.heatTitle =
        overlay.largestText.isEmpty() ? overlay.title : tr("%1, up to %2").arg(overlay.title, overlay.largestText);
    emit changed();
}

void LookKeeper::updateMarks() {
    if (!m_keeper.isCurrent()) return;
    m_look.breakpointBoxes.clear();
    const SubgraphPath& shown = m_cursor.subgraph();
    for (const auto& [path, node] : m_cursor.breakpoints()) {
        // One in a subgraph is marked on the node that holds it.
        const auto [outer, inner] = std::ranges::mismatch(shown, path);
        if (outer == shown.end())
            m_look.breakpointBoxes.insert(
                m_keeper.scene()->boxOf(itemOf({.node = inner == path.end() ? node : inner->owner})));
    }
    if (shown.empty()) {
        m_look.cutValues = m_cursor.cut().from;
        m_look.cutValues.insert(m_cursor.cut().until.begin(), m_cursor.cut().until.end());
    }
    emit changed();
}

}  // namespace graphstep::canvas
