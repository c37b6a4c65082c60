#include "passes/simplify.h"

#include "core/ir/dialect.h"
#include "core/ir/dim/quantity_text.h"
#include "passes/simplify/rules.h"

#include <charconv>

namespace graphstep {
namespace {

using namespace simplifying;

/// No model comes near it. It only bounds the time if two rules should ever undo each other.
constexpr int maxRounds = 100;

class SubgraphsStep final : public Explanation {
public:
    StepText describe(const Revision& after) const override {
        const NodeId owner = after.history().step(after.step()).node;
        StepText text{Sentence() << "Simplified the subgraphs of " << after.link(owner)};
        for (const auto& [site, inner] : after.history().subgraphs())
            if (site.owner == owner && inner->lastStep() != StepId(0))
                text.detail << fmt::format("Its {} took {}. ", subgraphName(after.node(owner), site.index),
                                           counted(inner->lastStep().index(), "step"));
        text.detail << "Each subgraph has its own list of steps.";
        return text;
    }
};

/// Simplifies one graph, and then its subgraphs.
class GraphSimplifier {
public:
    GraphSimplifier(const Revision& start, std::vector<Fact> given, Ledger& ledger, std::string prefix)
        : m_graph(start, std::move(given), ledger.progress), m_ledger(ledger), m_prefix(std::move(prefix)) {}

    HistoryPtr run() {
        applyRules();
        if (simplifySubgraphs()) {
            m_graph.inferAgain();
            applyRules();
        }
        m_graph.dropUnreadCaptures();
        return m_graph.edits().sharedHistory();
    }

private:
    StepId lastStep() const { return m_graph.now().step(); }

    void applyRules() {
        for (int round = 0; round < maxRounds && !m_ledger.isFull(); ++round) {
            const StepId before = lastStep();
            sweep();
            // A smaller graph may tell more, such as the size of a NonZero that became a constant.
            if (lastStep() == before && !m_graph.inferAgain()) return;
        }
    }

    void sweep() {
        for (const Rule& rule : allRules()) {
            if (m_ledger.skipped.contains(std::string(rule.id))) continue;
            RuleContext context(m_graph, rule, m_ledger, m_prefix);
            for (int round = 0; round < maxRounds; ++round) {
                const StepId before = lastStep();
                rule.apply(context);
                if (!rule.changesFacts || lastStep() == before) break;
                m_graph.inferAgain();
            }
        }
    }

    /// Returns whether any has changed.
    bool simplifySubgraphs() {
        m_graph.inferAgain();
        const StepId before = lastStep();
        for (const NodeId id : std::vector(m_graph.order())) {
            const int count = static_cast<int>(m_graph.node(id).source->regions().size());
            std::vector<std::pair<int, Graph>> edited;
            for (int index = 0; index < count && m_graph.now().has(id); ++index)
                if (const Revision end = simplifySubgraph({id, index}); end && end.step() != StepId(0))
                    edited.emplace_back(index, *end.graph());
            if (!edited.empty()) m_graph.setSubgraphs(id, edited, std::make_shared<SubgraphsStep>());
        }
        return lastStep() != before;
    }

    Revision simplifySubgraph(SubgraphSite site) {
        const Revision start = m_graph.facts().subgraph(site);
        if (!start) return {};
        // What a compiler has fused into one node must keep the form that its runtime expects.
        const Operator* op = m_graph.op(site.owner);
        const HistoryPtr history = op && op->category() == Category::Control
                                       ? GraphSimplifier(start, m_graph.facts().within(site), m_ledger,
                                                         m_prefix + subgraphPrefix(m_graph.now(), site))
                                             .run()
                                       : unchanged(start);
        m_graph.edits().history().setSubgraph(site, history);
        return Revision(history);
    }

    WorkingGraph m_graph;
    Ledger& m_ledger;
    std::string m_prefix;
};

HistoryPtr simplified(const Revision& inferred, std::set<std::string> skipped, std::size_t maxRewrites,
                      const Progress& progress) {
    Ledger ledger{std::move(skipped), maxRewrites, progress};
    std::vector<Fact> given(inferred.history().valueCount());
    for (std::size_t index = 0; index < given.size(); ++index) given[index] = inferred.fact(ValueId(index));
    return GraphSimplifier(inferred, std::move(given), ledger, {}).run();
}

std::optional<std::size_t> stepNumberIn(const std::string& text) {
    std::size_t number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

HistoryPtr simplify(const Revision& inferred, const SimplifyOptions& options, const Progress& progress) {
    if (!options.enabled) return unchanged(inferred);
    std::set<std::string> named;
    if (!options.inlinesCalls) named.emplace("inline-calls");
    std::vector<std::size_t> numbered;
    for (const std::string& entry : options.skipped) {
        if (const auto number = stepNumberIn(entry)) {
            numbered.push_back(*number);
            continue;
        }
        ruleNamed(std::string_view(entry).substr(0, entry.find(':')));
        named.insert(entry);
    }
    if (!numbered.empty()) {
        const HistoryPtr whole = simplified(inferred, named, SIZE_MAX, progress);
        for (const std::size_t number : numbered) {
            if (number == 0 || number > whole->lastStep().index())
                throw Error("Simplify has no step {}; it takes {}", number, counted(whole->lastStep().index(), "step"));
            const Rewrite* rewrite = rewriteOf(whole->step(StepId(number)));
            if (!rewrite)
                throw Error("step {} of Simplify stands for rewrites in subgraphs; skip those by name", number);
            named.insert(rewrite->key());
        }
    }
    return simplified(inferred, std::move(named), options.maxRewrites, progress);
}

}  // namespace graphstep
