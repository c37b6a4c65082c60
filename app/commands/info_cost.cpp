#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/ir/dim/quantity_text.h"
#include "passes/analysis/cost.h"
#include "passes/inputs/example_sizes.h"

namespace graphstep {
namespace {

using NamedCosts = std::vector<std::pair<std::string, Cost>>;

/// An expression is shown unless it would fill the screen.
std::string figureText(const Dim& figure, bool bytes) {
    constexpr std::size_t longestExpression = 40;
    if (figure.text().size() > longestExpression)
        return fmt::format("depends on {}", fmt::join(figure.symbols(), ", "));
    return bytes ? bytesText(figure) : countText(figure);
}

/// People want numbers, so open sizes get the values that `run` would choose. Nothing if the model rejects those.
std::optional<Revision> atExampleSizes(const Revision& inferred, InferOptions options, std::string& title) {
    const auto isOpen = [&](ValueId id) { return inferred.fact(id).shape && !inferred.fact(id).extents(); };
    if (std::ranges::none_of(inferred.inputs(), isOpen)) return std::nullopt;
    options.symbols.clear();
    Strings chosen;
    const ExampleSizes sizes(inferred);
    for (const ValueId input : inferred.inputs()) {
        const auto extents = sizes.extents(inferred.fact(input));
        if (!extents) continue;
        options.shapes[inferred.value(input).name] = Shape(extents->begin(), extents->end());
        if (isOpen(input)) chosen.push_back(fmt::format("{} {}", inferred.value(input).name, extentsText(*extents)));
    }
    Revision example(inferShape(inferred.history().base(), options));
    if (example.history().hasConflict()) return std::nullopt;
    title += fmt::format(", for {} (--dim and --shape choose other sizes)", fmt::join(chosen, ", "));
    return example;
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
    std::string title = "Cost of one run";
    const Revision sized = call.json ? inferred : atExampleSizes(inferred, call.setup.infer, title).value_or(inferred);
    const ModelCost cost = costOf(sized);
    NamedCosts nodes;
    if (call.costByNode)
        forEachGraph(sized, [&](const Revision& each, const SubgraphPath& path, const std::string& prefix) {
            const ModelCost own = path.empty() ? cost : costOf(each);
            for (const NodeId id : each.history().base()->nodes())
                nodes.emplace_back(prefix + each.link(id).text, own.nodes[id.index()]);
        });
    if (call.json) {
        writeCost(report.json.key("cost").beginObject(), cost.total);
        writeDim(report.json.key("peak_bytes"), cost.peakBytes);
        writeCosts(report.json.end(), "group_costs", groupCosts(graph, cost));
        if (call.costByNode) writeCosts(report.json, "node_costs", nodes);
        return;
    }
    const Cost& total = cost.total;
    report.section(
        title, {{"operations", figureText(total.operations, false)},
                {"parameters",
                 fmt::format("{} ({})", figureText(total.parameters, false), figureText(total.parameterBytes, true))},
                {"activations", figureText(total.activationBytes, true)},
                {"peak memory",
                 figureText(cost.peakBytes, true) +
                     (cost.peakNode && cost.peakBytes.known() ? " at " + inferred.link(cost.peakNode).text : "")}});
    if (total.incomplete > 0)
        report.line("  These leave out what is not known of {}.", counted(total.incomplete, "node"));
    constexpr std::size_t mostGroupsUnasked = 24;
    if (const NamedCosts groups = groupCosts(graph, cost); call.costByNode || groups.size() <= mostGroupsUnasked)
        printCosts(report, "Cost by group", groups);
    printCosts(report, "Cost by node", nodes);
}

}  // namespace graphstep
