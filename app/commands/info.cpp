#include "app/commands/common.h"
#include "app/commands/subcommands.h"

#include <map>
#include <set>

namespace graphstep {
namespace {

struct OperatorCensus {
    std::map<std::string, int> counts;
    std::set<std::string> unknown;
};

OperatorCensus censusOf(const Graph& graph) {
    OperatorCensus census;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        ++census.counts[node.source->type];
        if (node.meaning.status == Meaning::Status::Unknown) census.unknown.insert(node.source->type);
    }
    return census;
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
            {inferred.value(id).name, std::string(nameOf(inferred.fact(id).dtype)), inferred.fact(id).shapeText()});
    return rows;
}

void writeSummary(JsonWriter& json, const InferredModel& opened, const OperatorCensus& census) {
    const Graph& graph = *opened.model.graph;
    json.field("format", opened.model.format).field("dialect", graph.dialect).field("nodes", graph.nodes().size());
    DistinctKeys distinct;
    json.key("metadata").beginObject();
    for (const auto& [name, text] : opened.model.metadata) json.field(distinct(name), text);
    json.end();
    writeEnds(json, "inputs", opened.inferred, graph.inputs);
    writeEnds(json, "outputs", opened.inferred, graph.outputs);
    json.key("operators").beginObject();
    for (const auto& [type, count] : census.counts) json.field(type, count);
    json.end().field("unknown_operators", Strings(census.unknown.begin(), census.unknown.end()));
}

void printSummary(Report& report, const InferredModel& opened, const OperatorCensus& census) {
    const Graph& graph = *opened.model.graph;
    report.line("{}: {}, {}", opened.model.path.string(), opened.model.format, counted(graph.nodes().size(), "node"));
    Report::Table rows;
    constexpr std::size_t longestNote = 200;
    for (const auto& [name, text] : opened.model.metadata)
        rows.push_back({name, text.size() <= longestNote ? text : fmt::format("({} bytes)", text.size())});
    report.table(rows);
    report.section("Inputs", endRows(opened.inferred, graph.inputs));
    report.section("Outputs", endRows(opened.inferred, graph.outputs));

    std::vector<std::pair<std::string, int>> commonestFirst(census.counts.begin(), census.counts.end());
    std::ranges::stable_sort(commonestFirst, [](const auto& a, const auto& b) { return a.second > b.second; });
    rows.clear();
    for (const auto& [type, count] : commonestFirst)
        rows.push_back({type, std::to_string(count), census.unknown.contains(type) ? "unknown" : ""});
    report.section("Operators", rows);
}

}  // namespace

ExitStatus infoCommand(const Invocation& call, Report& report) {
    const InferredModel opened(call.setup);
    const OperatorCensus census = censusOf(*opened.model.graph);
    if (call.json)
        writeSummary(report.json, opened, census);
    else
        printSummary(report, opened, census);
    reportCost(call, report, opened.inferred);
    // A summary checks nothing, so conflicts are listed without being a finding.
    reportProblems(call, report, opened.model, {opened.inferred});
    return ExitStatus::Done;
}

}  // namespace graphstep
