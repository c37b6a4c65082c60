#include "passes/shape/subgraph_outcomes.h"

#include <fmt/format.h>

#include <set>

namespace graphstep {
namespace {

std::set<std::string> workingSites(const std::vector<SubgraphOutcome>& outcomes) {
    std::set<std::string> sites;
    for (const SubgraphOutcome& outcome : outcomes)
        if (outcome.conflict.empty()) sites.insert(outcome.site);
    return sites;
}

}  // namespace

std::vector<SubgraphOutcome> failingSubgraphs(const std::vector<SubgraphOutcome>& outcomes) {
    std::set<std::string> settled = workingSites(outcomes);
    std::vector<SubgraphOutcome> failing;
    for (const SubgraphOutcome& outcome : outcomes)
        if (settled.insert(outcome.site).second) failing.push_back(outcome);
    return failing;
}

void reportFailingSubgraphs(History& history, const std::vector<SubgraphOutcome>& outcomes,
                            const std::vector<SubgraphOutcome>& failingAtAnySize) {
    std::set<NodeId> blamed;
    for (const Problem& problem : history.problems())
        if (problem.kind == Problem::Kind::Conflict) blamed.insert(problem.node);
    std::set<std::string> settled = workingSites(outcomes);
    const auto report = [&](const SubgraphOutcome& outcome, Problem::Kind kind, std::string_view sizes) {
        if (blamed.contains(outcome.node) || !settled.insert(outcome.site).second) return;
        history.addProblem({.kind = kind,
                            .node = outcome.node,
                            .message = fmt::format("{} cannot {} {}: {}", outcome.title,
                                                   outcome.isBranch ? "be taken" : "run", sizes, outcome.conflict),
                            .step = history.firstVisit(outcome.node)});
    };
    for (const SubgraphOutcome& outcome : failingAtAnySize)
        report(outcome, Problem::Kind::Conflict, "at any input size");
    for (const SubgraphOutcome& outcome : outcomes) report(outcome, Problem::Kind::Warning, "at these sizes");
}

}  // namespace graphstep
