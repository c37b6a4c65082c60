#include "views/panels/problems_view.h"

#include "core/ir/error.h"
#include "core/runtime/diagnosis.h"
#include "passes/export/free_symbol.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/dialogs/rule_dialog.h"

#include <QBoxLayout>

namespace graphstep {
namespace {

constexpr std::size_t problemsAtFirst = 4;
constexpr std::size_t problemsAtATime = 40;

/// A batch that the user typed as a number, in place of the file's, becomes a symbol with that value.
InferOptions withSymbolicBatch(InferOptions sizes, const Graph& graph) {
    for (auto& [name, shape] : sizes.shapes) {
        const ValueId input = graph.findValue(name);
        const Shape stored = input ? graph.value(input).stored.shape.value_or(Shape()) : Shape();
        const auto batch = shape.empty() ? std::nullopt : shape.front().constant();
        if (!batch || (!stored.empty() && stored.front() == shape.front())) continue;
        const std::string symbol(stored.empty() ? "batch" : stored.front().symbolName().value_or("batch"));
        if (sizes.symbols.emplace(symbol, *batch).first->second == *batch) shape.front() = Dim::symbol(symbol);
    }
    return sizes;
}

/// Those that a rule fixes at one size, and those whose chosen value may be the cause of a conflict.
std::map<std::string, InferOptions> frozenSymbols(const Analysis& analysis, const std::vector<InputRule>& rules) {
    std::map<std::string, InferOptions> symbols;
    for (const InputRule& rule : rules)
        if (rule.fixes) symbols.emplace(rule.fixes->first, analysis.options.infer);
    if (!analysis.inferred().history().hasConflict()) return symbols;
    const InferOptions sizes = withSymbolicBatch(analysis.options.infer, *analysis.model->graph);
    for (const auto& [symbol, size] : sizes.symbols) symbols.emplace(symbol, sizes);
    return symbols;
}

}  // namespace

ProblemsView::ProblemsView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Problems"))), m_limit(problemsAtFirst) {
    column().addWidget(m_text);
    refreshOn(workspace.document, &Document::shownRunChanged);
    connect(&workspace.document, &Document::analysisChanged, this, [this](bool another) {
        if (another) m_limit = problemsAtFirst;
        m_job.cancel();
        m_findings = {};
        m_investigated = false;
    });
}

void ProblemsView::investigate() {
    m_job.replace(
        [analysis = m_workspace.document.analysis(), limit = m_limit](const Progress& progress) {
            const Revision end = analysis.inferred();
            Findings findings{inputRules(end)};
            for (const Problem& problem : analysis.inferred().history().problems())
                if (!problem.sides.empty() && findings.sides.size() < limit)
                    findings.sides[&problem] = explainSides(end, problem.node, problem.sides);
            for (const auto& [symbol, sizes] : frozenSymbols(analysis, findings.rules)) {
                try {
                    if (const auto freed = previewFreeing(*analysis.model, symbol, sizes, progress))
                        findings.cures[symbol] = {sizes, freed->edits};
                } catch (const Error& error) {
                    findings.cures[symbol] = {sizes, {}, error.what()};
                }
            }
            return findings;
        },
        [this](Findings findings) {
            m_findings = std::move(findings);
            invalidate();
        },
        [this](const QString& cause) {
            emit m_workspace.requests.reportFailure(tr("Could not explain the problems"), cause);
        });
}

void ProblemsView::refresh() {
    if (!std::exchange(m_investigated, true)) investigate();
    Page page = newPage();
    page.within({}).heading(tr("Problems"));
    // The cure comes first, or a long list would push it out of sight.
    for (const auto& [symbol, cure] : m_findings.cures)
        if (cure.sizes.symbols.contains(symbol)) addCure(page, symbol);
    addProblems(page);
    const bool none = m_entries == 0;
    offerMore(page);
    if (none && m_findings.cures.empty()) page = newPage().within({});
    addAssumptions(page);
    offerMore(page);
    setCollapsed(page.empty());
    m_text->setPage(page);
}

bool ProblemsView::admit() {
    return ++m_entries <= m_limit;
}

void ProblemsView::offerMore(Page& page) {
    if (const std::size_t entries = std::exchange(m_entries, 0); entries > m_limit)
        page.paragraph().action(tr("%1 more…").arg(entries - m_limit), [this] {
            m_limit += problemsAtATime;
            m_investigated = false;
            invalidate();
        });
}

void ProblemsView::addProblems(Page& page) {
    const Analysis& analysis = m_workspace.document.analysis();
    addRunProblems(page, {}, analysis, m_workspace.document.run().get());
    if (const SubgraphPath& inside = m_workspace.cursor.subgraph(); !inside.empty())
        addRunProblems(page, inside, m_workspace.analysis(), m_workspace.run().get());
    for (const Problem::Kind kind : {Problem::Kind::Conflict, Problem::Kind::UnknownOperator, Problem::Kind::Warning})
        for (const HistoryPtr& history : analysis.histories)
            forEachGraph(
                Revision(history), [&](const Revision& graph, const SubgraphPath& path, const std::string& prefix) {
                    // InferShape reports these at the subgraph's node, where it can tell whether they matter.
                    if (history == analysis.histories.front() && !path.empty() && kind != Problem::Kind::Warning)
                        return;
                    for (const Problem& problem : graph.history().problems())
                        if (problem.kind == kind && admit()) addProblem(page, graph, path, prefix, problem);
                });
    page.within({});
    for (const std::string& warning : analysis.model->warnings)
        if (admit()) page.paragraph().text("! ", Tone::Notice).text(shortened(warning, 400));
}

void ProblemsView::addProblem(Page& page, const Revision& end, const SubgraphPath& path, const std::string& prefix,
                              const Problem& problem) {
    const bool isConflict = problem.kind == Problem::Kind::Conflict;
    page.within(path)
        .paragraph()
        .text(isConflict ? "✕ " : "! ", isConflict ? Tone::Bad : Tone::Notice)
        .text(shortened(prefix, 60), Tone::Muted);
    if (problem.node || problem.value)
        page.link(problem.node ? end.link(problem.node) : end.link(problem.value), Tone::Strong).line();
    page.text(shortened(problem.message, 400));
    if (m_findings.sides.contains(&problem)) addOrigins(page, m_findings.sides.at(&problem));
    if (!path.empty()) return;
    addPlaceInside(page, end, problem);
    if (problem.kind == Problem::Kind::UnknownOperator && canDefineShape(m_workspace, problem.node))
        page.line().action(tr("Define its shape…"),
                           [this, node = problem.node] { promptShapeRule(m_workspace, this, node); });
}

/// Links to the node in a subgraph that the problem's message names.
void ProblemsView::addPlaceInside(Page& page, const Revision& end, const Problem& problem) {
    if (!end.subgraph(SubgraphSite{problem.node})) return;
    std::optional<NodeAddress> place;
    forEachGraph(end, [&](const Revision& graph, const SubgraphPath& path, const std::string&) {
        if (path.empty() || path.front().owner != problem.node) return;
        for (const Problem& inner : graph.history().problems())
            if (inner.node && (!place || path.size() > place->path.size()) && problem.message.ends_with(inner.message))
                place = {path, inner.node};
    });
    if (place) page.line().within(place->path).link({.text = "Go there", .node = place->id}).within({});
}

void ProblemsView::addOrigins(Page& page, const std::vector<Derivation>& sides) {
    constexpr std::size_t mostOrigins = 3;
    const Revision end = m_workspace.document.analysis().inferred();
    for (const Derivation& side : sides) {
        if (side.links.empty()) continue;
        std::vector<ValueId> origins;
        for (std::size_t index = 0; index < side.links.size() && origins.size() <= mostOrigins; ++index) {
            const DerivationLink& link = side.links[index];
            const bool isEnd = index + 1 == side.links.size() || side.links[index + 1].depth <= link.depth;
            if (isEnd && link.place.value && std::ranges::count(origins, link.place.value) == 0)
                origins.push_back(link.place.value);
        }
        if (origins.empty()) continue;
        const bool isCopied = std::ranges::all_of(
            side.links, [&](const DerivationLink& link) { return link.size == side.links.front().size; });
        page.line(1)
            .text(shortened(side.links.front().equation, 60).section(" = ", 0, 0))
            .text(isCopied ? tr(" comes from ") : tr(" is computed from "), Tone::Muted);
        for (std::size_t index = 0; index < std::min(origins.size(), mostOrigins); ++index)
            page.text(index > 0 ? ", " : "", Tone::Muted).link(end.link(origins[index]));
        if (origins.size() > mostOrigins) page.text("…", Tone::Muted);
    }
}

void ProblemsView::addCure(Page& page, const std::string& symbol) {
    if (!m_findings.cures.contains(symbol)) return;
    const auto& [sizes, changes, refusal] = m_findings.cures.at(symbol);
    if (!refusal.empty()) {
        page.paragraph().text(tr("Cannot free %1: %2").arg(shortened(symbol, 40), shortened(refusal, 400)),
                              Tone::Muted);
        return;
    }
    const Edit edit{.kind = Edit::Kind::FreeSymbol,
                    .title = tr("free %1").arg(shortened(symbol, 40)),
                    .words = {qtText(symbol)},
                    .sizes = sizes};
    page.paragraph().action(tr("Free %1").arg(shortened(symbol, 40)),
                            [this, edit] { emit m_workspace.requests.edit(edit); });
    if (!changes.empty()) page.line().text(shortened(changes.front()), Tone::Muted);
    if (changes.size() > 1) page.text(tr(", and %1").arg(quantity(std::ssize(changes) - 1, "more edit")), Tone::Muted);
}

void ProblemsView::addRunProblems(Page& page, const SubgraphPath& path, const Analysis& analysis,
                                  const RunResult* run) {
    if (!run) return;
    page.within(path);
    const Revision end = analysis.end();
    const RunRecord& record = run->record;
    // The verdicts have the main graph's.
    if (!path.empty() && end.has(record.firstNan) && admit())
        page.paragraph().text(tr("✕ The first NaN is in "), Tone::Bad).link(end.link(record.firstNan));
    for (std::size_t index = 0; index < record.nodes.size(); ++index)
        if (record.nodes[index].state == NodeRun::State::Failed && end.has(NodeId(index)) && admit()) {
            page.paragraph().text("✕ ", Tone::Bad).link(end.link(NodeId(index)), Tone::Strong);
            page.line().text(tr("did not run: ") + shortened(record.nodes[index].message, 400));
        }
    const auto inferred = [&](ValueId value) { return end.has(value) ? end.fact(value) : Fact(); };
    for (const auto& [value, message] : shapeSurprises(*run->executor->graph(), record, inferred))
        if (admit())
            page.paragraph().text("✕ ", Tone::Bad).link(end.link(value), Tone::Strong).text(" " + shortened(message));
}

void ProblemsView::addAssumptions(Page& page) {
    const Revision end = m_workspace.document.analysis().inferred();
    if (!m_findings.rules.empty()) page.heading(tr("Assumptions"));
    for (const InputRule& rule : m_findings.rules) {
        if (!admit()) continue;
        page.paragraph().text(shortened(rule.text, 300));
        if (end.has(rule.node)) page.text(" ").link({.text = "why?", .node = rule.node});
        if (rule.fixes) addCure(page, rule.fixes->first);
    }
}

}  // namespace graphstep
