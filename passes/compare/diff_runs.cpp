#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "core/runtime/inputs.h"
#include "core/runtime/subgraph_entry.h"
#include "passes/compare/diff.h"
#include "passes/compare/diff_outputs.h"
#include "passes/compare/diff_text.h"
#include "passes/compare/match_by_name.h"
#include "passes/compare/match_by_value.h"
#include "passes/compare/running.h"
#include "passes/compare/same_inputs.h"
#include <set>

namespace graphstep {
namespace {

Strings valueNames(const Graph& graph, const std::vector<ValueId>& ids) {
    Strings names;
    for (const ValueId id : ids) names.push_back(graph.value(id).name);
    return names;
}

/// Takes out the tensors whose agreement proves nothing. An output among them leaves the comparison incomplete.
void dropInconclusive(NumericDiff& diff, const ComparedSide& side) {
    Strings nans;
    for (const TensorDifference& tensor : diff.tensors) {
        const std::string& name = side.graph().value(tensor.value).name;
        const TensorComparison& comparison = tensor.comparison;
        if (side.isOutput(tensor.value) && !comparison.conclusive() && diff.obstacle.empty())
            diff.obstacle = inconclusiveOutputText(name, comparison);
        else if (comparison.nans > 0 && (side.isOutput(tensor.value) || !comparison.conclusive()))
            nans.push_back(name);
    }
    if (!nans.empty())
        diff.notes.push_back(
            fmt::format("Elements that are NaN on both sides were not compared, in {}.", quotedNames(nans)));
    std::erase_if(diff.tensors, [](const TensorDifference& tensor) { return !tensor.comparison.conclusive(); });
}

void noteOutputLayouts(NumericDiff& diff, const ComparedSide& side) {
    std::map<std::pair<std::string, std::string>, Strings> byChange;
    for (const TensorDifference& tensor : diff.tensors)
        if (side.isOutput(tensor.value) && tensor.change.changes())
            byChange[{tensor.change.from.text(), tensor.change.to.text()}].push_back(
                side.graph().value(tensor.value).name);
    for (const auto& [change, names] : byChange)
        diff.notes.push_back(fmt::format("The other side gives the {} as {}, and this model as {}. The comparison "
                                         "allows for that.",
                                         namedAs("output", names), change.second, change.first));
}

void noteOutputPairs(NumericDiff& diff, const Graph& first, const Graph& second, const OutputPairs& outputs) {
    if (!outputs.onlySecond.empty())
        diff.notes.push_back(fmt::format("Only the second model has the {}.",
                                         namedAs("output", valueNames(second, outputs.onlySecond))));
    std::vector<ValueId> partners(first.valueCount());
    for (const OutputPair& pair : outputs.pairs) partners[pair.first.index()] = pair.second;
    std::vector<ValueId> inOwnOrder;
    for (const ValueId id : first.outputs)
        if (partners[id.index()]) inOwnOrder.push_back(partners[id.index()]);
    if (inOwnOrder.size() == second.outputs.size() && inOwnOrder != second.outputs)
        diff.notes.push_back(fmt::format("The second model lists its outputs in another order. In this model's order "
                                         "they are {}.",
                                         quotedNames(valueNames(second, inOwnOrder))));
}

/// The outputs that are not among `diff.tensors`.
std::vector<ValueId> outputsLeftOut(const NumericDiff& diff, const Graph& graph) {
    std::vector<bool> compared(graph.valueCount());
    for (const TensorDifference& tensor : diff.tensors) compared[tensor.value.index()] = true;
    std::vector<ValueId> ids = graph.outputs;
    std::erase_if(ids, [&](ValueId id) { return bool(compared[id.index()]); });
    return ids;
}

std::optional<Executor> firstEntryInto(Executor& outer, SubgraphSite site, const Progress& progress) {
    try {
        SubgraphEntry entry = enterSubgraph(outer, site, 0, progress);
        return std::optional<Executor>(std::in_place, entry.graph, std::vector<NamedTensor>(),
                                       RunOptions{.overrides = std::move(entry.operands)});
    } catch (const Error&) {
        return std::nullopt;  // It is not entered, or its node fails, which the outer comparison reports.
    }
}

void addSubgraphDiff(NumericDiff& diff, const Graph& outer, SubgraphSite site, const GraphPtr& graph,
                     NumericDiff inner) {
    const std::string prefix = subgraphPrefix(outer, site);
    std::vector<SubgraphDiff> deeper = std::exchange(inner.subgraphs, {});
    diff.subgraphs.push_back({{site}, prefix, graph, std::move(inner)});
    for (SubgraphDiff& each : deeper) {
        each.path.insert(each.path.begin(), site);
        each.prefix.insert(0, prefix);
        diff.subgraphs.push_back(std::move(each));
    }
}

NumericDiff diffExecutors(Executor& first, Executor& otherRun, SecondInputs inputs, const Tolerance& tolerance,
                          const Progress& progress, Matching matching);

void diffSubgraphsOfModels(NumericDiff& diff, Executor& first, Executor& second, const Tolerance& tolerance,
                           const Progress& progress, Matching matching) {
    const Graph& graph = *first.graph();
    std::map<std::string, SubgraphSite> others;
    for (const SubgraphSite site : subgraphSites(*second.graph()))
        others.emplace(subgraphPrefix(*second.graph(), site), site);
    std::set<NodeId> differing;
    for (const TensorDifference& tensor : diff.tensors)
        if (!tensor.comparison.agrees()) differing.insert(graph.value(tensor.value).producer);
    for (const SubgraphSite site : subgraphSites(graph)) {
        const auto counterpart = others.find(subgraphPrefix(graph, site));
        if (counterpart == others.end()) continue;
        std::optional<Executor> own = firstEntryInto(first, site, progress);
        std::optional<Executor> other = own ? firstEntryInto(second, counterpart->second, progress) : std::nullopt;
        if (!own || !other) continue;
        SecondInputs layouts{.firstLayouts = layoutsAsWritten(own->graph(), progress),
                             .secondLayouts = layoutsAsWritten(other->graph(), progress)};
        NumericDiff inner = diffExecutors(*own, *other, std::move(layouts), tolerance, progress, matching);
        if (!inner.firstDivergence() || differing.contains(site.owner))
            addSubgraphDiff(diff, graph, site, own->graph(), std::move(inner));
    }
}

/// Compares the saved tensors that have a nested tensor's full name, and takes them off the unmatched ones.
void diffSavedInSubgraphs(NumericDiff& diff, Executor& first, const std::vector<NamedTensor>& saved,
                          const Tolerance& tolerance, const Progress& progress) {
    if (diff.unmatchedSaved.empty()) return;
    for (const SubgraphSite site : subgraphSites(*first.graph())) {
        const std::string prefix = subgraphPrefix(*first.graph(), site);
        std::vector<NamedTensor> inside;
        for (const auto& [name, tensor] : saved)
            if (name.starts_with(prefix)) inside.push_back({name.substr(prefix.size()), tensor});
        std::optional<Executor> own = inside.empty() ? std::nullopt : firstEntryInto(first, site, progress);
        if (!own) continue;
        NumericDiff inner = diffRuns(*own, inside, tolerance, progress);
        const std::set<std::string> unmatched(inner.unmatchedSaved.begin(), inner.unmatchedSaved.end());
        std::erase_if(diff.unmatchedSaved, [&](const std::string& name) {
            return name.starts_with(prefix) && !unmatched.contains(name.substr(prefix.size()));
        });
        addSubgraphDiff(diff, *first.graph(), site, own->graph(), std::move(inner));
    }
}

bool comparedNothing(const NumericDiff& diff) {
    return diff.tensors.empty() &&
           std::ranges::all_of(diff.subgraphs, [](const SubgraphDiff& inner) { return inner.diff.tensors.empty(); });
}

NumericDiff diffRecords(Executor& first, const RunRecord& ownRecord, Executor& otherRun, const RunRecord& otherRecord,
                        SecondInputs inputs, const Tolerance& tolerance, const Progress& progress, Matching matching) {
    const Graph& graph = *first.graph();
    const GraphPtr& second = otherRun.graph();
    const ComparedSide own(first, ownRecord, std::move(inputs.firstLayouts), progress);
    const ComparedSide other(otherRun, otherRecord, std::move(inputs.secondLayouts), progress);
    const bool byName = matching == Matching::Automatic ? namesCorrespond(graph, *second) : matching == Matching::Names;
    const OutputPairs outputs =
        inputs.startsInside && byName ? OutputPairs() : pairOutputs(own, other, !byName, progress);
    NumericDiff diff = byName ? matchByName(own, other, outputs.pairs, inputs.changes,
                                            matching == Matching::Names || inputs.startsInside, tolerance, progress)
                              : matchByValue(own, other, outputs.pairs, inputs.changes, tolerance, progress);
    diff.notes.insert(diff.notes.begin(), inputs.notes.begin(), inputs.notes.end());
    if (inputs.startsInside)
        diff.notes.emplace_back("The second model starts at a tensor inside this one, so only that part is compared.");
    else
        diff.missingOutputs = valueNames(graph, outputs.onlyFirst);
    noteOutputPairs(diff, graph, *second, outputs);
    noteOutputLayouts(diff, own);

    if (const auto failure = firstFailure(graph, ownRecord))
        diff.obstacle = *failure;
    else if (const auto otherFailure = firstFailure(*second, otherRecord))
        diff.obstacle = "in the second model, " + *otherFailure;
    else if (const auto left = outputsLeftOut(diff, graph);
             !left.empty() && !inputs.startsInside && diff.missingOutputs.empty())
        diff.obstacle = fmt::format("a model gave no tensor for the {}", namedAs("output", valueNames(graph, left)));
    dropInconclusive(diff, own);
    if (diff.tensors.empty() && diff.obstacle.empty())
        diff.obstacle = byName ? "the models have no tensor of the same name that holds numbers"
                               : "no tensor of one model could be matched with one of the other";
    if (byName) diffSubgraphsOfModels(diff, first, otherRun, tolerance, progress, matching);
    return diff;
}

NumericDiff diffExecutors(Executor& first, Executor& otherRun, SecondInputs inputs, const Tolerance& tolerance,
                          const Progress& progress, Matching matching) {
    const RunRecord ownRecord = runForComparison(first, progress);
    return diffRecords(first, ownRecord, otherRun, runForComparison(otherRun, progress), std::move(inputs), tolerance,
                       progress, matching);
}

RunRecord recordOfOutputs(const ModelOutputs& outputs) {
    RunRecord record{.nodes = std::vector<NodeRun>(outputs.graph->nodeCount())};
    record.values.resize(outputs.graph->valueCount());
    for (const auto& [id, tensor] : outputs.tensors) record.values[id.index()] = observe(tensor);
    return record;
}

}  // namespace

NumericDiff diffOutputs(ModelOutputs first, ModelOutputs second, SecondInputs inputs, const Tolerance& tolerance,
                        const Progress& progress) {
    const RunRecord ownRecord = recordOfOutputs(first);
    const RunRecord otherRecord = recordOfOutputs(second);
    Executor own(first.graph, {}, {.overrides = std::move(first.tensors)});
    Executor other(second.graph, {}, {.overrides = std::move(second.tensors)});
    return diffRecords(own, ownRecord, other, otherRecord, std::move(inputs), tolerance, progress, Matching::Values);
}

const TensorDifference* NumericDiff::firstDivergence() const {
    const auto found =
        std::ranges::find_if(tensors, [](const TensorDifference& each) { return !each.comparison.agrees(); });
    return found == tensors.end() ? nullptr : &*found;
}

const SubgraphDiff* NumericDiff::divergingSubgraph(const Graph& first) const {
    const SubgraphDiff* found = nullptr;
    // Each subgraph comes before those inside it.
    for (const SubgraphDiff& inner : subgraphs) {
        const SubgraphPath around = found ? found->path : SubgraphPath();
        if (!inner.diff.firstDivergence() || inner.path.size() <= around.size() ||
            !std::equal(around.begin(), around.end(), inner.path.begin()))
            continue;
        const TensorDifference* outer = found ? found->diff.firstDivergence() : firstDivergence();
        if (!outer || (found ? *found->graph : first).value(outer->value).producer == inner.path[around.size()].owner)
            found = &inner;
    }
    return found;
}

NumericDiff::Verdict NumericDiff::verdict() const {
    const auto differs = [](const SubgraphDiff& inner) { return inner.diff.firstDivergence() != nullptr; };
    if (firstDivergence() || !missingOutputs.empty() || std::ranges::any_of(subgraphs, differs)) return Verdict::Differ;
    return obstacle.empty() && !comparedNothing(*this) ? Verdict::Agree : Verdict::Incomplete;
}

NumericDiff diffRuns(Executor& first, const GraphPtr& second, const Tolerance& tolerance, const Progress& progress,
                     Matching matching) {
    SecondInputs inputs;
    std::optional<Executor> executor;
    try {
        inputs = sameInputsFor(second, first, progress);
        executor.emplace(second, std::move(inputs.tensors));
    } catch (const Error& error) {
        return {.obstacle = fmt::format("the second model cannot take the same inputs: {}", error.what())};
    }
    return diffExecutors(first, *executor, std::move(inputs), tolerance, progress, matching);
}

NumericDiff diffRuns(Executor& first, const std::vector<NamedTensor>& saved, const Tolerance& tolerance,
                     const Progress& progress) {
    const Graph& graph = *first.graph();
    const RunRecord record = runForComparison(first, progress);
    const ComparedSide own(first, record, layoutsAsWritten(first.graph(), progress), progress);
    NumericDiff diff = matchSaved(own, saved, tolerance, progress);
    diffSavedInSubgraphs(diff, first, saved, tolerance, progress);
    noteOutputLayouts(diff, own);

    const std::vector<const NamedTensor*> held = savedNamesakes(graph, saved);
    std::vector<ValueId> replaced = graph.inputs;
    std::erase_if(replaced, [&](ValueId id) {
        return !held[id.index()] || !own.computed(id) ||
               compareTensors(held[id.index()]->tensor, own.tensor(id), tolerance).agrees();
    });
    if (!replaced.empty())
        diff.notes.push_back(fmt::format("The file holds other values for the {} than were given. The given ones were "
                                         "used.",
                                         namedAs("input", valueNames(graph, replaced))));

    const Strings left = valueNames(graph, outputsLeftOut(diff, graph));
    if (const auto failure = firstFailure(graph, record))
        diff.obstacle = *failure;
    else if (comparedNothing(diff))
        diff.obstacle = "none of the saved tensors has the name of one that the model computes";
    else if (!left.empty() && !diff.unmatchedSaved.empty())  // It may have been saved under another name.
        diff.obstacle = fmt::format("no saved tensor has the name of the {}", namedAs("output", left));
    else if (!left.empty())
        diff.notes.push_back(fmt::format("Not in the file, and so not compared: the {}.", namedAs("output", left)));
    dropInconclusive(diff, own);
    if (comparedNothing(diff) && diff.obstacle.empty())
        diff.obstacle = "the saved tensors are empty or hold no finite numbers, as are this model's";
    return diff;
}

bool holdsSavedTensors(const std::filesystem::path& path) {
    return path.extension() == ".npz" || path.extension() == ".npy" || path.extension() == ".safetensors";
}

DiffTarget::DiffTarget(const std::filesystem::path& file, const LoadOptions& load, const Progress& progress)
    : path(file), model(holdsSavedTensors(file) ? Model() : loadModel(file, load, progress)), graph(model.graph),
      saved(graph ? std::vector<NamedTensor>() : readTensors(file)) {}

CompletedInputs DiffTarget::inputsFor(const GraphPtr& first, std::vector<NamedTensor> given) const {
    if (graph) return inputsForBoth(first, std::move(given), graph);
    std::vector<bool> isGiven(first->valueCount());
    for (const ValueId id : findInputs(*first, given))
        if (id) isGiven[id.index()] = true;
    const std::vector<const NamedTensor*> held = savedNamesakes(*first, saved);
    for (const ValueId id : first->inputs)
        if (held[id.index()] && !isGiven[id.index()])
            given.push_back({first->value(id).name, held[id.index()]->tensor});
    // Another runtime cannot have had our drawn inputs, so every tensor would differ.
    if (given.empty() && !first->inputs.empty())
        throw Error("{} does not hold the input '{}'; give the inputs of that run with --inputs, or load them in the "
                    "window",
                    path.filename().string(), first->value(first->inputs.front()).name);
    return completeInputs(first, std::move(given));
}

NumericDiff DiffTarget::compare(Executor& first, const Tolerance& tolerance, const Progress& progress,
                                Matching matching) const {
    return graph ? diffRuns(first, graph, tolerance, progress, matching) : diffRuns(first, saved, tolerance, progress);
}

}  // namespace graphstep
