#include "views/panels/why_view.h"

#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/dialogs/rule_dialog.h"

#include <QBoxLayout>

namespace graphstep {
namespace {

constexpr std::size_t linksAtFirst = 6;
constexpr std::size_t linksAtATime = 60;
constexpr int deepestIndent = 4;

/// CorrectLayout moves axes, and InferShape knows them by where they were.
DimChoice asWritten(const Revision& shown, const DimChoice& dim) {
    const Value& value = shown.value(dim.value);
    if (!value.origin) return dim;
    if (!value.change.changes() || dim.axis < 0 || dim.axis >= value.change.to.rank()) return {value.origin, dim.axis};
    const std::optional<int> axis = value.change.from.find(value.change.to.entries()[dim.axis].primal());
    return axis ? DimChoice{value.origin, *axis} : DimChoice();
}

}  // namespace

WhyView::WhyView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Why"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.cursor, &Cursor::selectionChanged);
    refreshOn(workspace.cursor, &Cursor::questionChanged);
    // The question stands while the user follows the links of its answer.
    connect(&workspace.cursor, &Cursor::selectionChanged, this, [this] {
        const Selection& selection = m_workspace.cursor.selection();
        if (std::ranges::count(m_lit.nodes, selection.node) + std::ranges::count(m_lit.values, selection.value) == 0)
            m_workspace.cursor.ask({});
    });
    onGraphChanged([this](bool) {
        m_job.cancel();
        m_subject = {};
        m_answer = {};
        present();
    });
}

WhyView::Subject WhyView::subjectAtCursor() const {
    const Cursor& cursor = m_workspace.cursor;
    const Revision shown = m_workspace.revision();
    const Revision inferred = cursor.stage() == shapePass() ? shown : m_workspace.analysis().inferred();
    if (shown.has(cursor.question().value))
        if (const DimChoice dim = asWritten(shown, cursor.question()); inferred.has(dim.value)) return {inferred, dim};
    const ValueId value = cursor.selection().value;
    const bool isOver = inferred.step() == inferred.history().lastStep();
    if (isOver && inferred.has(value) && !inferred.fact(value).shapeKnown()) return {inferred, {value}};
    const NodeId node =
        cursor.selection().empty() && !isOver ? m_workspace.document.currentNode(cursor) : cursor.selection().node;
    return {.inferred = inferred, .node = inferred.has(node) ? node : NodeId()};
}

WhyView::Answer WhyView::answerFor(const Subject& subject) {
    const Revision& inferred = subject.inferred;
    if (const auto [value, axis] = subject.dim; value) {
        const Fact& fact = inferred.fact(value);
        if (axis >= 0 && axis < fact.rank().value_or(0) && (*fact.shape)[axis].known())
            return {tr("Why is this %1?").arg(shortened((*fact.shape)[axis].text(), 24)),
                    {},
                    {explainDim(inferred, value, Axis(axis))}};
        if (inferred.step() < inferred.history().lastStep())
            return {tr("Why is this unknown?"), tr("InferShape has not worked it out by this step.")};
        const std::optional<Obstacle> obstacle = explainUnknown(inferred, value);
        return {.title = obstacle ? tr("Why is this unknown?") : QString(), .obstacle = obstacle};
    }
    const auto concerns = [&](const auto& entry) {
        return entry.node == subject.node && !entry.sides.empty() && entry.step <= inferred.step();
    };
    const History& history = inferred.history();
    if (const auto problem = std::ranges::find_if(history.problems(), concerns); problem != history.problems().end())
        return {tr("Where the sizes come from"), {}, explainSides(inferred, subject.node, problem->sides)};
    if (const auto assumed = std::ranges::find_if(history.assumptions(), concerns);
        assumed != history.assumptions().end())
        return {tr("What it assumes"), shortened(assumed->text()) + ": " + shortened(assumed->reason),
                explainSides(inferred, subject.node, assumed->sides)};
    return {};
}

void WhyView::refresh() {
    const Subject subject = subjectAtCursor();
    if (std::exchange(m_subject, subject) == subject) return present();
    if (!subject.dim.value && !subject.node) {
        m_job.cancel();
        return setAnswer({});
    }
    m_job.replace([subject](const Progress&) { return answerFor(subject); },
                  [this](Answer answer) { setAnswer(std::move(answer)); },
                  [this](const QString& failure) { setAnswer({tr("Why"), failure}); });
}

void WhyView::setAnswer(Answer answer) {
    m_answer = std::move(answer);
    m_limit = linksAtFirst;
    Highlight path;
    const auto light = [&](const auto& part) {
        path.nodes.insert(path.nodes.end(), part.nodes.begin(), part.nodes.end());
        path.values.insert(path.values.end(), part.values.begin(), part.values.end());
    };
    for (const Derivation& derivation : m_answer.derivations) light(derivation);
    if (m_answer.obstacle) light(*m_answer.obstacle);
    const bool wasOurs = std::exchange(m_lit, path) == m_workspace.cursor.highlight();
    if (wasOurs || !path.empty()) m_workspace.cursor.setHighlight(path);
    present();
    if (m_workspace.cursor.question().value) scrollIntoView();
}

void WhyView::present() {
    setCollapsed(m_answer.title.isEmpty());
    Page page;
    page.heading(m_answer.title);
    if (m_workspace.cursor.question().value)
        page.text("   ").action(tr("Close"), [this] { m_workspace.cursor.ask({}); });
    if (!m_answer.preface.isEmpty()) page.paragraph().text(m_answer.preface);
    for (const Derivation& derivation : m_answer.derivations) {
        addDerivation(page, derivation);
        addOuterSizes(page, derivation);
    }
    if (const auto& obstacle = m_answer.obstacle) {
        page.paragraph().sentence(obstacle->cause);
        if (canDefineShape(m_workspace, obstacle->node))
            page.paragraph().action(tr("Define its shape…"),
                                    [this, node = obstacle->node] { promptShapeRule(m_workspace, this, node); });
        else if (!obstacle->remedy.empty())
            page.paragraph().text(shortened(obstacle->remedy, 400), Tone::Muted);
    }
    m_text->setPage(page);
}

void WhyView::addDerivation(Page& page, const Derivation& derivation) {
    const std::vector<DerivationLink>& links = derivation.links;
    const std::size_t shown = links.size() <= m_limit + 1 ? links.size() : m_limit;
    for (const DerivationLink& link : std::span(links).first(shown)) {
        const int indent = std::min(link.depth, deepestIndent);
        page.paragraph(indent).text(shortened(link.equation, 300), link.depth == 0 ? Tone::Strong : Tone::Plain);
        page.text("  ").sentence(link.origin, Tone::Muted);
        if (link.depth == 0 && !link.reason.empty()) page.line(indent).text(shortened(link.reason, 300), Tone::Muted);
    }
    if (shown == links.size()) return;
    page.paragraph(deepestIndent).action(tr("%1 more").arg(links.size() - shown), [this] {
        m_limit += linksAtATime;
        present();
    });
    page.text(tr(", back to "), Tone::Muted).sentence(links.back().origin, Tone::Muted);
}

/// A derivation in a subgraph ends where a size comes in. Each such size can be asked about in the outer graph.
void WhyView::addOuterSizes(Page& page, const Derivation& derivation) {
    SubgraphPath around = m_workspace.cursor.subgraph();
    if (around.empty()) return;
    const SubgraphSite site = around.back();
    around.pop_back();
    const Revision outer = m_workspace.document.analysis().around(m_workspace.cursor.subgraph());
    for (const OuterSize& size : outerSizesOf(derivation, outer.node(site.owner), site.index)) {
        const QString text = tr("Follow axis %1 of %2 in the outer graph")
                                 .arg(size.axis.value())
                                 .arg(shortened(outer.value(size.value).name, 60));
        page.paragraph().action(text, [&cursor = m_workspace.cursor, around, size] {
            cursor.reveal(around, {.value = size.value});
            cursor.ask({size.value, static_cast<int>(size.axis.value())});
        });
    }
}

}  // namespace graphstep
