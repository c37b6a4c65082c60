#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"
#include "passes/compare/diff_text.h"

#include "passes/jobs/compare.h"
#include <cmath>

namespace graphstep {
namespace {

void reportChanges(const Invocation& call, Report& report, const std::vector<GraphChange>& changes) {
    Report::Table rows;
    if (call.json) report.json.key("changes").beginArray();
    for (const GraphChange& change : changes) {
        using enum GraphChange::Kind;
        const char* kind = change.kind == Added ? "added" : change.kind == Removed ? "removed" : "changed";
        if (call.json)
            report.json.beginObject()
                .field("kind", kind)
                .field("name", change.name)
                .field("detail", change.detail)
                .end();
        rows.push_back({kind, change.name, change.detail});
    }
    if (call.json) report.json.end();
    report.section("Changes", rows);
}

const char* matchName(TensorDifference::Match match) {
    using enum TensorDifference::Match;
    return match == Name ? "name" : match == Value ? "value" : "position";
}

const char* verdictName(NumericDiff::Verdict verdict) {
    using enum NumericDiff::Verdict;
    return verdict == Agree ? "agree" : verdict == Differ ? "differ" : "incomplete";
}

void writeDifferences(JsonWriter& json, const Graph& graph, const NumericDiff& diff) {
    DistinctKeys distinct;
    const auto write = [&](const TensorDifference& tensor, const std::string& name) {
        json.key(distinct(name)).beginObject().field("agrees", tensor.comparison.agrees());
        if (const auto& difference = tensor.comparison.difference)
            json.field("largest", difference->largest)
                .field("rms", difference->rootMeanSquare)
                .field("cosine", difference->cosine);
        if (tensor.change.changes()) json.field("layout", tensor.change.to.text());
        json.field("counterpart", tensor.counterpart).field("matched_by", matchName(tensor.match)).end();
    };
    json.key("tensors").beginObject();
    for (const TensorDifference& tensor : diff.tensors) write(tensor, graph.value(tensor.value).name);
    for (const SubgraphDiff& inner : diff.subgraphs)
        for (const TensorDifference& tensor : inner.diff.tensors)
            write(tensor, inner.prefix + inner.graph->value(tensor.value).name);
    json.end().key("first_divergence");
    const TensorDifference* first = diff.firstDivergence();
    (first ? json.value(graph.value(first->value).name) : json.null()).key("first_nested_divergence");
    const SubgraphDiff* inner = diff.divergingSubgraph(graph);
    (inner ? json.value(inner->prefix + inner->graph->value(inner->diff.firstDivergence()->value).name) : json.null())
        .key("not_compared");
    (diff.obstacle.empty() ? json.null() : json.value(diff.obstacle)).field("input_notes", diff.notes);
    json.field("verdict", verdictName(diff.verdict())).field("missing_outputs", diff.missingOutputs);
    json.field("unmatched_saved", diff.unmatchedSaved).field("reused_names", diff.reusedNames);
    Strings own;
    for (const NodeId node : diff.divergence.first) own.push_back(nodeTitle(graph, node));
    json.key("parting").beginObject().field("first", own).field("second", diff.divergence.second).end();
}

/// TFLite's converter joins the names of all that it fused, which would make a row several lines long.
std::string firstOfFused(const std::string& name) {
    const std::size_t end = name.find(';');
    return end == std::string::npos ? name : name.substr(0, end + 1) + "…";
}

Report::Table differingRows(const Graph& graph, const NumericDiff& diff) {
    constexpr std::size_t mostRows = 12;
    Report::Table rows{{"tensor", "largest error", "cosine"}};
    if (diff.matchedByValue) rows[0].emplace_back("against");
    std::size_t differing = 0;
    for (const TensorDifference& tensor : diff.tensors) {
        const auto& difference = tensor.comparison.difference;
        if (tensor.comparison.agrees() || ++differing > mostRows) continue;
        rows.push_back(
            {firstOfFused(graph.value(tensor.value).name),
             difference ? fmt::format("{:.3g}", difference->largest) : tensor.comparison.problem,
             difference && !std::isnan(difference->cosine) ? fmt::format("{:.6f}", difference->cosine) : ""});
        if (diff.matchedByValue) rows.back().push_back(firstOfFused(tensor.counterpart));
    }
    if (differing > mostRows) rows.push_back({fmt::format("and {} more", differing - mostRows)});
    return rows;
}

void printDifferences(Report& report, const Graph& graph, const NumericDiff& diff) {
    for (const DiffSentence& sentence : diffSentences(graph, diff)) {
        report.heading(sentence.text);
        if (sentence.kind == DiffSentence::Kind::Count && diff.firstDivergence())
            report.table(differingRows(graph, diff));
    }
}

}  // namespace

ExitStatus diffCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call);
    const DiffTarget other(call.other, {.rules = call.setup.load.rules});
    const ModelComparison comparison = compareModel(
        analysis, other,
        {readInputs(call.setup.inputs, *analysis.model->graph), call.tolerance, call.matching, !call.output.empty()},
        call.begin("Comparing"));
    const NumericDiff& diff = comparison.numbers.value();
    if (!comparison.unchangedText.empty()) report.heading(comparison.unchangedText);
    reportChanges(call, report, comparison.changes);
    reportSeededInputs(call, report, comparison.inputs);
    if (call.json)
        writeDifferences(report.json, *comparison.graph, diff);
    else
        printDifferences(report, *comparison.graph, diff);

    if (diff.verdict() == NumericDiff::Verdict::Incomplete)
        throw Error("cannot compare with {}: {}", call.other.string(), diff.obstacle);
    if (comparison.reproducer) reportExport(call, report, writeReproducer(call.output, *comparison.reproducer));
    if (!comparison.noReproducer.empty() && !diff.divergence.first.empty()) throw Error("{}", comparison.noReproducer);
    return diff.verdict() == NumericDiff::Verdict::Differ ? ExitStatus::Finding : ExitStatus::Done;
}

}  // namespace graphstep
