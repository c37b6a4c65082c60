#include "app/commands/accuracy_report.h"

#include "passes/accuracy/accuracy_text.h"
#include "passes/accuracy/causes.h"
#include "passes/compare/diff_text.h"

#include <cmath>

namespace graphstep {
namespace {

double maxErrorOf(const kernels::Noise& noise) {
    return noise.broken > 0 ? HUGE_VAL : noise.maxError;
}

void writeOutputs(JsonWriter& json, const Graph& first, const Accuracy& accuracy) {
    json.field("health", healthId(accuracy.health())).key("outputs").beginArray();
    for (const OutputAccuracy& output : accuracy.outputs) {
        json.beginObject().field("name", first.value(output.value).name);
        if (output.holdsReals)
            json.field("sqnr_db", decibelsOf(output.noise))
                .field("largest", maxErrorOf(output.noise))
                .field("cosine", cosineOf(output.noise));
        json.field("changed", output.changed).field("compared", output.compared).end();
    }
    json.end();
}

/// Scoped names differ at the end.
std::string lastPartOf(const std::string& text) {
    constexpr std::size_t longest = 52;
    if (text.size() <= longest) return text;
    std::size_t start = text.size() - longest;
    while ((text[start] & 0xC0) == 0x80) ++start;
    return "…" + text.substr(start);
}

/// A decoder has an output for each cache, so the worst few stand for all.
void printOutputs(Report& report, const Graph& first, const Accuracy& accuracy) {
    constexpr std::size_t mostRows = 4;
    std::vector<OutputAccuracy> outputs = accuracy.outputs;
    if (outputs.size() > mostRows)
        std::stable_sort(outputs.begin() + 1, outputs.end(), [](const OutputAccuracy& a, const OutputAccuracy& b) {
            return decibelsOf(a.noise) < decibelsOf(b.noise);
        });
    Report::Table rows{{"output", "SQNR (dB)", "max error", "cosine", "top class"}};
    for (const OutputAccuracy& output : std::span(outputs).first(std::min(outputs.size(), mostRows))) {
        rows.push_back({lastPartOf(firstOfFused(first.value(output.value).name)), "", "", "", topClassText(output)});
        if (!output.holdsReals) continue;
        rows.back()[1] = decibelsText(decibelsOf(output.noise));
        rows.back()[2] = fmt::format("{:.3g}", maxErrorOf(output.noise));
        rows.back()[3] =
            output.noise.broken > 0 || output.noise.count == 0 ? "" : fmt::format("{:.6f}", cosineOf(output.noise));
    }
    report.table(rows);
    if (outputs.size() > mostRows)
        report.line("  and {} with less error", counted(outputs.size() - mostRows, "more output"));
}

}  // namespace

void writeAccuracy(JsonWriter& json, const Graph& first, const Graph& second, const Accuracy& accuracy) {
    writeOutputs(json, first, accuracy);
    json.field("samples", accuracy.samples).key("layers").beginArray();
    for (const LayerId id : accuracy.ranked()) {
        const PairedLayer& layer = accuracy[id];
        const Cause cause = causeOf(layer);
        json.beginObject().field("nodes", nodeNamesOf(first, layer)).field("tensor", first.value(layer.first).name);
        json.field("counterpart", second.value(layer.second).name).field("own_sqnr_db", layer.ownDecibels());
        json.field("sqnr_db", layer.accumulatedDecibels());
        json.field("clipped", layer.clippedShare()).field("weights_sqnr_db", layer.weightDecibels());
        json.field("faulty", layer.isFaulty()).field("cause", cause.id()).field("explanation", cause.sentence).end();
    }
    Strings unmeasured;
    for (const NodeId node : accuracy.unmeasured) unmeasured.push_back(first.node(node).label());
    json.end().field("unmeasured_nodes", unmeasured);
}

void printAccuracy(Report& report, const Graph& first, const Accuracy& accuracy, bool listsAll) {
    constexpr std::size_t mostLayers = 5;
    report.heading(accuracy.samples > 1 ? fmt::format("Outputs, over {} samples", accuracy.samples) : "Outputs");
    printOutputs(report, first, accuracy);
    report.heading(healthText(first, accuracy));
    const std::vector<LayerId> ranked = accuracy.ranked();
    const auto listed = std::span(ranked).first(listsAll ? ranked.size() : std::min(ranked.size(), mostLayers));
    if (listed.empty()) return;
    report.heading(listed.size() < ranked.size()
                       ? fmt::format("The worst {} of {} layers, by SQNR in dB (--all lists every layer)",
                                     listed.size(), ranked.size())
                       : "Layers, the worst first, by SQNR in dB");
    Report::Table rows{{"", "layer", "own", "total", "weights", "clipped"}};
    Report::Table causes;
    for (const LayerId id : listed) {
        const PairedLayer& layer = accuracy[id];
        const std::string number = std::to_string(rows.size());
        rows.push_back({number, lastPartOf(layerTitle(first, layer)), decibelsText(layer.ownDecibels()),
                        decibelsText(layer.accumulatedDecibels()), decibelsText(layer.weightDecibels()),
                        shareText(layer.clippedShare())});
        if ((layer.isFaulty() || id == listed.front()) && causeOf(layer).kind != Cause::Kind::None)
            causes.push_back({number, causeOf(layer).sentence});
    }
    report.table(rows);
    report.section(causes.size() == 1 ? "Likely cause" : "Likely causes", causes);
    if (!accuracy.unmeasured.empty()) report.heading(unmeasuredText(first, accuracy));
}

void writeMixed(JsonWriter& json, const ModelComparison& comparison, const MixedComparison& mixed) {
    Strings nodes;
    for (const LayerId id : mixed.kept)
        std::ranges::move(nodeNamesOf(*comparison.graph, comparison.accuracy.value()[id]), std::back_inserter(nodes));
    writeOutputs(json.key("mixed").beginObject().field("nodes", nodes), *comparison.graph, mixed.accuracy);
    json.end();
}

void printMixed(Report& report, const ModelComparison& comparison, const MixedComparison& mixed) {
    report.heading(keptText(*comparison.graph, comparison.accuracy.value(), mixed.kept));
    printOutputs(report, *comparison.graph, mixed.accuracy);
    report.heading(healthText(*comparison.graph, mixed.accuracy));
}

}  // namespace graphstep
