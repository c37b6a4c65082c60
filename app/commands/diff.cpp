#include "passes/compare/diff.h"
#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"
#include "passes/compare/diff_text.h"
#include "passes/jobs/input_files.h"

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
    json.key("tensors").beginObject();
    for (const TensorDifference& tensor : diff.tensors) {
        json.key(distinct(graph.value(tensor.value).name)).beginObject().field("agrees", tensor.comparison.agrees());
        if (const auto& difference = tensor.comparison.difference)
            json.field("largest", difference->largest)
                .field("rms", difference->rootMeanSquare)
                .field("cosine", difference->cosine);
        if (tensor.change.changes()) json.field("layout", tensor.change.to.text());
        json.field("counterpart", tensor.counterpart).field("matched_by", matchName(tensor.match)).end();
    }
    json.end().key("first_divergence");
    const TensorDifference* first = diff.firstDivergence();
    (first ? json.value(graph.value(first->value).name) : json.null()).key("not_compared");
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
        if (sentence.kind == DiffSentence::Kind::Count) report.table(differingRows(graph, diff));
    }
}

}  // namespace

ExitStatus diffCommand(const Invocation& call, Report& report) {
    const InferredModel opened(call.setup);
    const GraphPtr graph = sizedGraph(opened.model, call.setup.infer);
    const DiffTarget other(call.other, {.rules = call.setup.load.rules});
    std::vector<NamedTensor> given = readInputs(call.setup.inputs, *graph);

    const auto changes = other.graph ? diffGraphs(*opened.model.graph, *other.graph) : std::vector<GraphChange>();
    if (other.graph && changes.empty()) report.heading(unchangedGraphsText(*opened.model.graph, *other.graph));
    reportChanges(call, report, changes);
    Executor run(graph, reportSeededInputs(call, report, other.inputsFor(graph, std::move(given))));
    const NumericDiff diff = other.compare(run, call.tolerance, {}, call.matching);
    if (call.json)
        writeDifferences(report.json, *graph, diff);
    else
        printDifferences(report, *graph, diff);

    if (diff.verdict() == NumericDiff::Verdict::Incomplete)
        throw Error("cannot compare with {}: {}", call.other.string(), diff.obstacle);
    if (!diff.divergence.first.empty() && !call.output.empty())
        reportExport(
            call, report,
            writeReproducer(call.output, reproducerFor(opened.model, opened.inferred, run, diff.divergence.first)));
    return diff.verdict() == NumericDiff::Verdict::Differ ? ExitStatus::Finding : ExitStatus::Done;
}

}  // namespace graphstep
