#include "passes/jobs/compare.h"

#include "core/ir/error.h"
#include "passes/accuracy/mixed_model.h"
#include "passes/compare/diff_text.h"
#include "passes/compare/running.h"

namespace graphstep {
namespace {

using SampleVisitor = std::function<void(CompletedInputs inputs, const std::string& name, const Progress& progress)>;

/// Reads one sample at a time. `name` is empty unless there is a folder.
void forEachSample(const GraphPtr& graph, const DiffTarget& target, const CompareRequest& request,
                   const Progress& progress, const SampleVisitor& visit) {
    if (request.samples.empty()) return visit(target.inputsFor(graph, request.inputs.value()), {}, progress);
    if (!target.graph) throw Error("saved tensors are of one run, so they cannot be compared on a folder of samples");
    const auto count = static_cast<double>(request.samples.size());
    for (double done = 0; const InputFiles& files : request.samples) {
        Progress part{progress.stop};
        if (progress.report) part.report = [&](double share) { progress.report((done + share) / count); };
        const std::string name = files.archive.filename().string();
        try {
            visit(target.inputsFor(graph, readInputs(files, *graph)), name, part);
        } catch (const Error& error) {
            throw Error("the sample {}: {}", name, error.what());
        }
        ++done;
    }
}

bool hasFinding(const ModelComparison& comparison) {
    return comparison.numbers && comparison.numbers->verdict() != NumericDiff::Verdict::Agree;
}

void noteSample(ModelComparison& comparison, NumericDiff numbers, CompletedInputs inputs, const std::string& name) {
    const bool agrees = numbers.verdict() == NumericDiff::Verdict::Agree;
    if (hasFinding(comparison) || (comparison.numbers && agrees)) return;
    comparison.sample = name;
    comparison.numbers = std::move(numbers);
    comparison.inputs = std::move(inputs);
}

/// Returns why the layers could not be measured, or nothing.
std::string measureLayers(ModelComparison& comparison, const DiffTarget& target, const CompareRequest& request,
                          bool comparesTensors, const Progress& progress) {
    try {
        AccuracyMeter meter(comparison.graph, target.graph, request.cacheBytes);
        forEachSample(comparison.graph, target, request, progress,
                      [&](CompletedInputs inputs, const std::string& name, const Progress& part) {
                          const bool compares = comparesTensors && !hasFinding(comparison);
                          NumericDiff numbers = meter.add(
                              inputs.tensors, compares ? std::optional(request.tolerance) : std::nullopt, part);
                          if (compares) noteSample(comparison, std::move(numbers), std::move(inputs), name);
                      });
        comparison.accuracy = meter.result();
        return {};
    } catch (const Error& error) {
        if (comparesTensors) comparison.numbers.reset();
        return error.what();
    }
}

void compareNumbers(ModelComparison& comparison, const DiffTarget& target, const CompareRequest& request,
                    const Progress& progress) {
    const bool isReduced =
        target.graph && request.matching == Matching::Automatic && hasLowerPrecision(*target.graph, *comparison.graph);
    std::string whyNoLayers = isReduced ? measureLayers(comparison, target, request, true, progress) : "";
    comparison.leadsWithAccuracy = comparison.accuracy.has_value();
    if (comparison.leadsWithAccuracy) return;
    forEachSample(comparison.graph, target, request, progress,
                  [&](CompletedInputs inputs, const std::string& name, const Progress& part) {
                      if (hasFinding(comparison)) return;
                      Executor first(comparison.graph, inputs.tensors, {request.cacheBytes});
                      noteSample(comparison, target.compare(first, request.tolerance, part, request.matching),
                                 std::move(inputs), name);
                  });
    NumericDiff& numbers = comparison.numbers.value();
    if (!isReduced && request.wantsLayers && target.graph && numbers.firstDivergence() && numbers.obstacle.empty())
        measureLayers(comparison, target, request, false, progress);
    if (!whyNoLayers.empty() && numbers.obstacle.empty())
        numbers.notes.push_back(fmt::format("The layers' own errors were not measured: {}.", whyNoLayers));
}

void addReproducer(ModelComparison& comparison, const Analysis& analysis, const std::vector<NodeId>& nodes) {
    try {
        if (nodes.empty()) throw Error("no node computes that tensor");
        Executor run(comparison.graph, comparison.inputs.tensors, {0});
        comparison.reproducer = reproducerFor(*analysis.model, analysis.inferred(), run, nodes);
    } catch (const Error& error) {
        comparison.noReproducer = error.what();
    }
}

}  // namespace

ModelComparison compareModel(const Analysis& analysis, const DiffTarget& target, const CompareRequest& request,
                             const Progress& progress) {
    const GraphPtr& written = analysis.model->graph;
    ModelComparison comparison{
        choosesSizes(analysis.options.infer) ? graphTakingInferredInputs(analysis.inferred()) : written, target.graph};
    if (target.graph) {
        comparison.changes = diffGraphs(*written, *target.graph, progress);
        if (comparison.changes.empty()) comparison.unchangedText = unchangedGraphsText(*written, *target.graph);
    }
    if (!request.inputs && request.samples.empty()) return comparison;
    try {
        compareNumbers(comparison, target, request, progress);
        if (request.wantsReproducer && comparison.numbers->firstDivergence())
            addReproducer(comparison, analysis, comparison.numbers->divergence.first);
    } catch (const Error& error) {
        comparison.numbers = NumericDiff{.obstacle = error.what()};
    }
    return comparison;
}

std::string sampleText(const ModelComparison& comparison) {
    return hasFinding(comparison) ? fmt::format("The first sample that does not agree is {}.", comparison.sample)
                                  : fmt::format("All samples agree. These figures are those of {}.", comparison.sample);
}

MixedComparison keepInFloat(const ModelComparison& comparison, const DiffTarget& target, const CompareRequest& request,
                            const std::vector<LayerId>& chosen, const Progress& progress) {
    MixedComparison mixed{layersToKeep(comparison.accuracy.value(), chosen)};
    mixed.model = mixedModel(*comparison.graph, target.model, *comparison.accuracy, mixed.kept, progress);
    AccuracyMeter meter(comparison.graph, mixed.model.graph, request.cacheBytes);
    forEachSample(comparison.graph, target, request, progress,
                  [&](const CompletedInputs& inputs, const std::string&, const Progress& part) {
                      meter.add(inputs.tensors, std::nullopt, part);
                  });
    mixed.accuracy = meter.result();
    return mixed;
}

}  // namespace graphstep
