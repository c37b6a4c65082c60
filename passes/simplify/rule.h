#pragma once

#include "passes/simplify/rewrite.h"
#include "passes/simplify/working_graph.h"

namespace graphstep::simplifying {

class RuleContext;

struct Rule {
    std::string_view id;       ///< For `--skip`.
    std::string_view summary;  ///< One sentence, for the table of rules.
    /// One sweep over the graph.
    void (*apply)(RuleContext& context) = nullptr;
    /// What it adds has no proved facts until the graph is inferred again.
    bool changesFacts = false;
};

/// What the graphs of one run of Simplify share.
struct Ledger {
    std::set<std::string> skipped;
    std::size_t maxRewrites = SIZE_MAX;
    Progress progress;
    std::size_t rewrites = 0;
    std::int64_t growth = 0;  ///< Bytes of weights, net.

    bool isFull() const { return rewrites >= maxRewrites; }
};

/// What a rewrite must achieve to be worth making.
enum class Gain {
    FewerNodes,
    NoMoreNodes,  ///< For a rule that makes progress in some other way, such as a constant in place of a computation.
    Any,
};

/// One rule at work on one graph.
class RuleContext {
public:
    enum class Direction { Forward, Backward };

    RuleContext(WorkingGraph& graph, const Rule& rule, Ledger& ledger, std::string prefix)
        : graph(graph), m_rule(rule), m_ledger(ledger), m_prefix(std::move(prefix)) {}

    /// Visits each node that may be rewritten. An Error from `visit` means that the rule does not apply there.
    void forEachNode(const std::function<void(NodeId)>& visit, Direction direction = Direction::Forward);
    /// Erases what the patch leaves without a reader, and makes it a step. Returns false, with nothing changed, if the
    /// user skips it, if it gains too little, or if it would inflate the file.
    bool commit(Patch& patch, NodeId about, Gain gain, Sentence title, Sentence reason);
    /// Opens a step for edits that are no Patch, unless the user skips it.
    bool beginStep(ValueId about, Sentence title, Sentence reason);
    /// How many more bytes of weights one rewrite may add than it removes.
    std::int64_t allowedGrowth() const;
    Sentence::Part link(NodeId id) const { return graph.now().link(id); }
    Sentence::Part link(ValueId id) const { return graph.now().link(id); }

    WorkingGraph& graph;

private:
    /// Null if it is skipped.
    std::shared_ptr<Rewrite> rewriteAt(ValueId tensor, Sentence title, Sentence reason) const;

    const Rule& m_rule;
    Ledger& m_ledger;
    std::string m_prefix;
};

/// "Merged relu1 and clip1"
inline Sentence mergedTitle(const RuleContext& context, NodeId first, NodeId second) {
    return Sentence() << "Merged " << context.link(first) << " and " << context.link(second);
}

/// A rule that looks at one node at a time.
template <void (*visit)(RuleContext&, NodeId), RuleContext::Direction direction = RuleContext::Direction::Forward>
void atEachNode(RuleContext& context) {
    context.forEachNode([&](NodeId id) { visit(context, id); }, direction);
}

}  // namespace graphstep::simplifying
