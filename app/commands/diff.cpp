#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"
#include "passes/compare/diff_text.h"

#include "app/commands/accuracy_report.h"
#include "core/formats/destination.h"
#include "passes/accuracy/accuracy_text.h"
#include "passes/jobs/compare.h"
#include <cmath>
#include <ranges>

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

/// What qualifies a report that leads with the accuracy.
void printRemarks(Report& report, const ModelComparison& comparison) {
    Strings remarks;
    for (const auto& [kind, text] : diffSentences(*comparison.graph, comparison.numbers.value()))
        if (kind == DiffSentence::Kind::MissingOutput || kind == DiffSentence::Kind::NotCompared ||
            kind == DiffSentence::Kind::Note)
            remarks.push_back(text);
    if (!comparison.inputs.seeded.empty())
        remarks.emplace_back("Random inputs need not fit the model's ranges. Give real samples with --inputs.");
    if (!remarks.empty()) report.heading(remarks.front());
    for (const std::string& remark : remarks | std::views::drop(1)) report.line("{}", remark);
}

void reportComparison(const Invocation& call, Report& report, const ModelComparison& comparison) {
    const bool leadsWithAccuracy = comparison.leadsWithAccuracy && !call.json;
    if (leadsWithAccuracy) printAccuracy(report, *comparison.graph, comparison.accuracy.value(), call.all);
    if (!comparison.unchangedText.empty()) report.heading(comparison.unchangedText);
    if (!leadsWithAccuracy) reportChanges(call, report, comparison.changes);
    reportSeededInputs(call, report, comparison.inputs);
    if (leadsWithAccuracy) return printRemarks(report, comparison);
    if (!call.json && !comparison.sample.empty()) report.heading(sampleText(comparison));
    if (!call.json) return printDifferences(report, *comparison.graph, comparison.numbers.value());
    if (!comparison.sample.empty()) report.json.field("sample", comparison.sample);
    if (comparison.accuracy)
        writeAccuracy(report.json, *comparison.graph, *comparison.second, *comparison.accuracy);
    else
        report.json.key("layers").beginArray().end();
    writeDifferences(report.json, *comparison.graph, comparison.numbers.value());
}

std::vector<LayerId> layersChosenBy(const Invocation& call, const ModelComparison& comparison) {
    if (!comparison.accuracy) throw Error("no layers were measured, so none can be kept in float");
    std::vector<LayerId> chosen = comparison.accuracy->ranked();
    chosen.resize(std::min(chosen.size(), call.worstKeptInFloat));
    for (const std::string& name : call.keptInFloat)
        chosen.push_back(layerNamed(*comparison.graph, *comparison.accuracy, name));
    if (call.keepsFaultyInFloat) std::ranges::copy(comparison.accuracy->faulty(), std::back_inserter(chosen));
    if (chosen.empty()) throw Error("no layer has a large error; name one with --keep-float, or use --keep-worst");
    return chosen;
}

}  // namespace

ExitStatus diffCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call);
    const DiffTarget other(call.other, {.rules = call.setup.load.rules});
    const bool mixes = !call.keptInFloat.empty() || call.worstKeptInFloat > 0 || call.keepsFaultyInFloat;
    if (mixes) requireNotPartOf(*analysis.model, call.output);
    CompareRequest request{{},
                           call.tolerance,
                           call.matching,
                           !call.output.empty() && !mixes,
                           call.json || mixes,
                           samplesOf(call.setup.inputs),
                           call.memory};
    if (request.samples.empty()) request.inputs = readInputs(call.setup.inputs, *analysis.model->graph);
    const ModelComparison comparison = compareModel(analysis, other, request, call.begin("Comparing"));
    const NumericDiff& diff = comparison.numbers.value();
    reportComparison(call, report, comparison);

    if (diff.verdict() == NumericDiff::Verdict::Incomplete)
        throw Error("cannot compare with {}: {}", call.other.string(), diff.obstacle);
    if (mixes) {
        const MixedComparison mixed = keepInFloat(comparison, other, request, layersChosenBy(call, comparison),
                                                  call.begin("Keeping layers in float"));
        call.json ? writeMixed(report.json, comparison, mixed) : printMixed(report, comparison, mixed);
        if (!call.output.empty()) reportExport(call, report, exportModel(mixed.model, call.output));
    }
    if (comparison.reproducer) reportExport(call, report, writeReproducer(call.output, *comparison.reproducer));
    if (!comparison.noReproducer.empty() && !diff.divergence.first.empty()) throw Error("{}", comparison.noReproducer);
    return diff.verdict() == NumericDiff::Verdict::Differ ? ExitStatus::Finding : ExitStatus::Done;
}

}  // namespace graphstep
