#include "app/commands/common.h"
#include "app/commands/subcommands.h"

#include <map>
#include <ranges>
#include <set>

namespace graphstep {
namespace {

struct OperatorCensus {
    std::map<std::string, int> counts;
    std::map<std::string, int> nested;  ///< In the subgraphs, at any depth.
    std::size_t nestedNodes = 0;
    /// Each with its domain, and without.
    std::map<std::string, std::string> unknown;
};

OperatorCensus censusOf(const Graph& main) {
    OperatorCensus census;
    const auto count = [&](const Graph& graph, const SubgraphPath& path, const std::string&) {
        for (const NodeId id : graph.nodes()) {
            const Node& node = graph.node(id);
            const bool isUnknown = node.meaning.status == Meaning::Status::Unknown;
            ++(path.empty() ? census.counts : census.nested)[node.source->type];
            census.nestedNodes += path.empty() ? 0 : 1;
            if (isUnknown) census.unknown.emplace(node.source->qualifiedType(), node.source->type);
        }
    };
    count(main, {}, {});
    forEachSubgraph(main, count);
    return census;
}

Report::Table operatorRows(const std::map<std::string, int>& counts,
                           const std::map<std::string, std::string>& unknown) {
    std::vector<std::pair<std::string, int>> commonestFirst(counts.begin(), counts.end());
    std::ranges::stable_sort(commonestFirst, [](const auto& a, const auto& b) { return a.second > b.second; });
    Report::Table rows;
    for (const auto& [type, count] : commonestFirst) {
        const auto found = std::ranges::find(unknown, type, &std::pair<const std::string, std::string>::second);
        rows.push_back({found == unknown.end() ? type : found->first, std::to_string(count),
                        found == unknown.end() ? "" : "unknown"});
    }
    return rows;
}

void writeEnds(JsonWriter& json, std::string_view key, const Revision& inferred, const std::vector<ValueId>& values) {
    json.key(key).beginArray();
    for (const ValueId id : values) {
        writeFact(json.beginObject().field("name", inferred.value(id).name), inferred.fact(id));
        json.end();
    }
    json.end();
}

Report::Table endRows(const Revision& inferred, const std::vector<ValueId>& values) {
    Report::Table rows;
    for (const ValueId id : values)
        rows.push_back(
            {inferred.value(id).name, std::string(nameOf(inferred.fact(id).dtype)), inferred.fact(id).displayShape()});
    return rows;
}

void writeSummary(JsonWriter& json, const Analysis& analysis, const OperatorCensus& census) {
    const Graph& graph = *analysis.model->graph;
    json.field("format", analysis.model->format).field("dialect", graph.dialect).field("nodes", graph.nodes().size());
    DistinctKeys distinct;
    json.key("metadata").beginObject();
    for (const auto& [name, text] : analysis.model->metadata) json.field(distinct(name), text);
    json.end();
    writeEnds(json, "inputs", analysis.inferred(), graph.inputs);
    writeEnds(json, "outputs", analysis.inferred(), graph.outputs);
    json.key("operators").beginObject();
    for (const auto& [type, count] : census.counts) json.field(type, count);
    json.end().key("nested_operators").beginObject();
    for (const auto& [type, count] : census.nested) json.field(type, count);
    const auto unknown = std::views::keys(census.unknown);
    json.end().field("unknown_operators", Strings(unknown.begin(), unknown.end()));
    if (const ModelParts& parts = analysis.model->parts; !parts.open.empty())
        json.key("parts")
            .beginObject()
            .field("kind", parts.kind)
            .field("open", parts.open)
            .field("names", parts.names)
            .end();
}

void printSummary(Report& report, const Analysis& analysis, const OperatorCensus& census) {
    const Graph& graph = *analysis.model->graph;
    report.line("{}: {}, {}{}", analysis.model->path.string(), analysis.model->format,
                counted(graph.nodes().size(), "node"),
                census.nestedNodes > 0 ? fmt::format(", and {} in subgraphs", census.nestedNodes) : "");
    Report::Table rows;
    constexpr std::size_t longestNote = 200;
    for (const auto& [name, text] : analysis.model->metadata)
        rows.push_back({name, text.size() <= longestNote ? text : fmt::format("({} bytes)", text.size())});
    if (const ModelParts& parts = analysis.model->parts; parts.names.size() > 1)
        rows.push_back({parts.kind, fmt::format("{} (of {})", parts.open, fmt::join(parts.names, ", "))});
    report.table(rows);
    report.section("Inputs", endRows(analysis.inferred(), graph.inputs));
    report.section("Outputs", endRows(analysis.inferred(), graph.outputs));
    report.section("Operators", operatorRows(census.counts, census.unknown));
    report.section("Operators in subgraphs", operatorRows(census.nested, census.unknown));
}

}  // namespace

ExitStatus infoCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call);
    useNotation(call, report, analysis);
    const OperatorCensus census = censusOf(*analysis.model->graph);
    if (call.json)
        writeSummary(report.json, analysis, census);
    else
        printSummary(report, analysis, census);
    reportCost(call, report, analysis.inferred());
    // A summary checks nothing, so conflicts are listed without being a finding.
    reportProblems(call, report, analysis);
    return ExitStatus::Done;
}

}  // namespace graphstep
