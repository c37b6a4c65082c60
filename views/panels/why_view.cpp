#include "views/panels/why_view.h"

#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/dialogs/rule_dialog.h"

#include <QBoxLayout>

namespace graphstep {
namespace {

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
        m_trees.clear();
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
    const NodeId node = m_workspace.subject().node;
    return {.inferred = inferred, .node = inferred.has(node) ? node : NodeId()};
}

WhyView::Answer WhyView::answerFor(const Subject& subject) {
    const Revision& inferred = subject.inferred;
    if (const auto [value, axis] = subject.dim; value) {
        const Fact& fact = inferred.fact(value);
        if (axis >= 0 && axis < fact.rank().value_or(0) && (*fact.shape)[axis].known()) {
            Answer answer{tr("Why this size?"), {}, {explainDim(inferred, value, Axis(axis))}};
            answer.lead << "Axis " << std::to_string(axis) << " of " << inferred.link(value) << " is "
                        << (*fact.shape)[axis] << ". " << answer.derivations.front().summary();
            return answer;
        }
        if (inferred.step() < inferred.history().lastStep())
            return {tr("Why is this unknown?"), Sentence() << "InferShape has not reached it yet."};
        const std::optional<Obstacle> obstacle = explainUnknown(inferred, value);
        return {.title = obstacle ? tr("Why is this unknown?") : QString(), .obstacle = obstacle};
    }
    const auto concerns = [&](const auto& entry) {
        return entry.node == subject.node && !entry.sides.empty() && entry.step <= inferred.step();
    };
    const History& history = inferred.history();
    if (const auto problem = std::ranges::find_if(history.problems(), concerns); problem != history.problems().end())
        return {tr("Where the sizes come from"),
                {},
                explainSides(inferred, subject.node, problem->sides),
                {},
                Highlight::Kind::Conflict};
    if (const auto assumed = std::ranges::find_if(history.assumptions(), concerns);
        assumed != history.assumptions().end())
        return {tr("What it assumes"), Sentence() << assumed->sentence() << ", because " << assumed->reason << ".",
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
                  [this](const QString& failure) { setAnswer({tr("Why"), Sentence() << failure.toStdString()}); });
}

void WhyView::setAnswer(Answer answer) {
    m_answer = std::move(answer);
    m_trees = std::vector<DerivationTree>(m_answer.derivations.begin(), m_answer.derivations.end());
    Highlight path{.kind = m_answer.kind};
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
    Page page = newPage();
    page.heading(m_answer.title);
    if (m_workspace.cursor.question().value)
        page.text("   ").action(tr("Close"), [this] { m_workspace.cursor.ask({}); });
    if (!m_answer.lead.parts().empty()) page.paragraph().sentence(m_answer.lead);
    const Analysis& analysis = m_workspace.document.analysis();
    bool hasExamples = false;
    for (DerivationTree& tree : m_trees) {
        const std::vector<DerivationLink>& links = tree.derivation().links;
        if (m_trees.size() > 1 && !links.empty())
            page.paragraph()
                .sentence(Sentence() << links.front().size, Tone::Strong)
                .text(": ")
                .sentence(tree.derivation().summary());
        if (links.size() > 1 || (!links.empty() && !links.front().reason.empty()))
            tree.addTo(page, analysis.sizes, [this] { present(); });
        addOuterSizes(page, tree.derivation());
        hasExamples = hasExamples || (links.size() > 1 && !links.front().example(analysis.sizes).empty());
    }
    if (hasExamples) page.paragraph().text(tr("The examples are %1.").arg(sizesText(analysis)), Tone::Muted);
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
