#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/cost.h"

#include <cmath>

namespace graphstep {
namespace {

using NamedCosts = std::vector<std::pair<std::string, Cost>>;

/// "3.63 G" or "44.6 MiB"; an expression as it is, unless that would fill the screen.
std::string figureText(const Dim& figure, bool bytes) {
    constexpr std::size_t longestExpression = 40;
    if (!figure.known()) return "?";
    if (!figure.constant())
        return figure.text().size() <= longestExpression
                   ? figure.text() + (bytes ? " B" : "")
                   : fmt::format("depends on {}", fmt::join(figure.symbols(), ", "));
    auto scaled = static_cast<double>(*figure.constant());
    std::string_view prefixes = bytes ? " KMGTPE" : " kMGTPE";
    for (; std::abs(scaled) >= 999.5; prefixes.remove_prefix(1)) scaled /= bytes ? 1024 : 1000;
    if (prefixes[0] == ' ') return fmt::format("{}{}", scaled, bytes ? " B" : "");
    return fmt::format("{:.3g} {}{}", scaled, prefixes[0], bytes ? "iB" : "");
}

std::string outermostGroup(const Node& node) {
    if (!node.scope.empty()) return node.scope.front();
    const std::size_t start = node.name.find_first_not_of('/');
    const std::size_t end = node.name.find('/', start);
    return end == std::string::npos ? std::string() : node.name.substr(start, end - start);
}

NamedCosts groupCosts(const Graph& graph, const ModelCost& cost) {
    NamedCosts groups;
    std::unordered_map<std::string, std::size_t> places;
    for (const NodeId id : graph.nodes()) {
        const auto [place, isNew] = places.emplace(outermostGroup(graph.node(id)), groups.size());
        if (isNew) groups.emplace_back(place->first.empty() ? "(no group)" : place->first, Cost());
        groups[place->second].second += cost.nodes[id.index()];
    }
    return groups.size() > 1 ? groups : NamedCosts();
}

void writeCost(JsonWriter& json, const Cost& cost) {
    writeDim(json.key("operations"), cost.operations);
    writeDim(json.key("parameters"), cost.parameters);
    writeDim(json.key("parameter_bytes"), cost.parameterBytes);
    writeDim(json.key("activation_bytes"), cost.activationBytes);
    json.field("incomplete_nodes", cost.incomplete);
}

void writeCosts(JsonWriter& json, std::string_view key, const NamedCosts& costs) {
    json.key(key).beginArray();
    for (const auto& [name, cost] : costs) {
        writeCost(json.beginObject().field("name", name), cost);
        json.end();
    }
    json.end();
}

void printCosts(Report& report, std::string_view title, const NamedCosts& costs) {
    Report::Table rows{{"", "operations", "parameters", "activations"}};
    for (const auto& [name, cost] : costs)
        rows.push_back({name, figureText(cost.operations, false), figureText(cost.parameters, false),
                        figureText(cost.activationBytes, true), cost.incomplete > 0 ? "incomplete" : ""});
    if (!costs.empty()) report.section(title, rows);
}

}  // namespace

void reportCost(const Invocation& call, Report& report, const Revision& inferred) {
    const Graph& graph = *inferred.history().base();
    const ModelCost cost = costOf(inferred);
    NamedCosts nodes;
    if (call.costByNode)
        for (const NodeId id : graph.nodes()) nodes.emplace_back(inferred.link(id).text, cost.nodes[id.index()]);
    if (call.json) {
        writeCost(report.json.key("cost").beginObject(), cost.total);
        writeDim(report.json.key("peak_bytes"), cost.peakBytes);
        writeCosts(report.json.end(), "group_costs", groupCosts(graph, cost));
        if (call.costByNode) writeCosts(report.json, "node_costs", nodes);
        return;
    }
    const Cost& total = cost.total;
    report.section("Cost of one run",
                   {{"operations", figureText(total.operations, false)},
                    {"parameters", fmt::format("{} ({})", figureText(total.parameters, false),
                                               figureText(total.parameterBytes, true))},
                    {"activations", figureText(total.activationBytes, true)},
                    {"peak memory",
                     figureText(cost.peakBytes, true) +
                         (cost.peakNode && cost.peakBytes.known() ? " at " + inferred.link(cost.peakNode).text : "")}});
    if (total.incomplete > 0)
        report.line("  These leave out what is not known of {}.", counted(total.incomplete, "node"));
    if (!total.activationBytes.constant()) report.line("  --dim or --shape turns them into numbers.");
    constexpr std::size_t mostGroupsUnasked = 24;
    if (const NamedCosts groups = groupCosts(graph, cost); call.costByNode || groups.size() <= mostGroupsUnasked)
        printCosts(report, "Cost by group", groups);
    printCosts(report, "Cost by node", nodes);
}

}  // namespace graphstep
