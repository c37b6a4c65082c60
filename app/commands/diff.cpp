#include "passes/diff.h"
#include "app/commands/common.h"
#include "app/commands/input_files.h"
#include "app/commands/subcommands.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "passes/lookup.h"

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
    Strings own;
    for (const NodeId node : diff.parting.first) own.push_back(nodeTitle(graph, node));
    json.key("parting").beginObject().field("first", own).field("second", diff.parting.second).end();
}

/// TFLite's converter joins the names of all that it fused, which would make a row several lines long.
std::string firstOfFused(const std::string& name) {
    const std::size_t end = name.find(';');
    return end == std::string::npos ? name : name.substr(0, end + 1) + "…";
}

void printDifferences(Report& report, const Graph& graph, const NumericDiff& diff) {
    constexpr std::size_t mostRows = 12;
    const TensorDifference* first = diff.firstDivergence();
    for (const std::string& note : diff.notes) report.heading(note);
    if (!diff.obstacle.empty())
        report.heading(fmt::format("{} compared: {}", diff.tensors.empty() ? "No numbers were" : "Not everything was",
                                   diff.obstacle));
    double largest = 0;
    Report::Table rows{{"tensor", "largest error", "cosine"}};
    if (diff.matchedByValue) rows[0].emplace_back("against");
    std::size_t differing = 0;
    for (const TensorDifference& tensor : diff.tensors) {
        const auto& difference = tensor.comparison.difference;
        if (difference) largest = std::max(largest, difference->largest);
        if (tensor.comparison.agrees() || ++differing > mostRows) continue;
        rows.push_back({firstOfFused(graph.value(tensor.value).name),
                        difference ? fmt::format("{:.3g}", difference->largest) : tensor.comparison.problem,
                        difference ? fmt::format("{:.6f}", difference->cosine) : ""});
        if (diff.matchedByValue) rows.back().push_back(firstOfFused(tensor.counterpart));
    }
    const std::string compared =
        counted(diff.tensors.size(), "tensor") + (diff.matchedByValue ? " matched by value and position" : "");
    if (!first) {
        if (!diff.tensors.empty())
            report.heading(fmt::format("Compared {}: they agree within {:.2g}.", compared, largest));
        return;
    }
    report.section(fmt::format("Compared {}, of which {} differ{}", compared, differing,
                               differing > mostRows ? ", starting with" : ""),
                   rows);
    const Value& value = graph.value(first->value);
    const Node& producer = graph.node(value.producer);
    const bool oneName = producer.name.empty() || producer.name == value.name;
    report.heading(fmt::format("The first divergence is {}{}: {}.", oneName ? "" : value.name + ", from ",
                               nodeTitle(graph, value.producer), first->comparison.problem));
    if (diff.matchedByValue) report.heading(partingText(graph, diff));
}

/// The saved tensors' own inputs, where the flags give none. Random ones would make every tensor differ.
std::vector<NamedTensor> inputsOfSavedRun(const Invocation& call, const Graph& graph,
                                          const std::vector<NamedTensor>& saved) {
    std::vector<NamedTensor> inputs = readInputs(call.setup.inputs, graph);
    const bool anyGiven = !inputs.empty();
    for (const ValueId id : graph.inputs) {
        const std::string& name = graph.value(id).name;
        const auto held = std::ranges::find(saved, name, &NamedTensor::name);
        if (held != saved.end() && std::ranges::count(inputs, name, &NamedTensor::name) == 0) inputs.push_back(*held);
    }
    if (!anyGiven && inputs.empty() && !graph.inputs.empty())
        throw Error("{} does not hold the input '{}'; give the inputs of that run with --inputs", call.other.string(),
                    graph.value(graph.inputs.front()).name);
    return inputs;
}

}  // namespace

ExitStatus diffCommand(const Invocation& call, Report& report) {
    const InferredModel opened(call.setup);
    const GraphPtr graph = sizedGraph(opened.model, call.setup.infer);
    const bool againstSaved = holdsSavedTensors(call.other);
    const std::vector<NamedTensor> saved = againstSaved ? readTensors(call.other) : std::vector<NamedTensor>();
    const GraphPtr other = againstSaved ? nullptr : loadModel(call.other, {.rules = call.setup.load.rules}).graph;
    auto given = againstSaved ? inputsOfSavedRun(call, *graph, saved) : readInputs(call.setup.inputs, *graph);

    const auto changes = other ? diffGraphs(*opened.model.graph, *other) : std::vector<GraphChange>();
    if (other && changes.empty()) report.heading("The graphs and their weights are the same.");
    reportChanges(call, report, changes);
    Executor run(graph, reportSeededInputs(call, report,
                                           other ? inputsForBoth(graph, std::move(given), other)
                                                 : completeInputs(*graph, std::move(given))));
    const NumericDiff diff =
        other ? diffRuns(run, other, call.tolerance, {}, call.matching) : diffRuns(run, saved, call.tolerance);
    if (againstSaved && diff.tensors.empty())
        throw Error("cannot compare with {}: {}", call.other.string(), diff.obstacle);
    if (call.json)
        writeDifferences(report.json, *graph, diff);
    else
        printDifferences(report, *graph, diff);

    const TensorDifference* first = diff.firstDivergence();
    if (first && !call.output.empty())
        reportExport(
            call, report,
            writeReproducer(call.output, reproducerFor(opened.model, opened.inferred, run, diff.parting.first)));
    return first ? ExitStatus::Finding : ExitStatus::Done;
}

}  // namespace graphstep
