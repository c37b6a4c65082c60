#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/layers.h"
#include "passes/compare/running.h"
#include "passes/diff.h"
#include "passes/extract.h"

#include <unordered_map>

namespace graphstep {
namespace {

/// No change first. Names of axes do not matter here, only where the channels go.
std::vector<LayoutChange> usualChanges(int rank, const Layout& own = {}, const Layout& others = {}) {
    std::vector<LayoutChange> changes{{}};
    if (own != others && own.rank() == rank && own.convertibleTo(others)) changes.push_back({own, others});
    if (const Layout first = Layout::channelsFirst(rank); rank > 2 && first.defined()) {
        changes.push_back({first, Layout::channelsLast(rank)});
        changes.push_back({Layout::channelsLast(rank), first});
    }
    return changes;
}

bool changesInto(const Tensor& tensor, const LayoutChange& change, const Shape& wanted) {
    Shape shape(tensor.extents().begin(), tensor.extents().end());
    try {
        if (change.changes()) shape = change.apply(shape);
    } catch (const Error&) {
        return false;  // A block does not divide the axis.
    }
    return std::ranges::equal(shape, wanted,
                              [](const Dim& size, const Dim& dim) { return !dim.constant() || size == dim; });
}

/// Under the first layout in which the two agree; failing that, the first in which their shapes do.
TensorDifference compareInAnyLayout(const Value& own, const Tensor& expected, const Layout& layout,
                                    const Tensor& actual, const Tolerance& tolerance) {
    std::optional<TensorDifference> closest;
    for (const LayoutChange& change : usualChanges(expected.rank(), own.storedLayout, layout)) {
        if (!changesInto(expected, change, Shape(actual.extents().begin(), actual.extents().end()))) continue;
        TensorDifference tried{{}, compareTensors(actual, expected, tolerance, change), change};
        if (tried.comparison.agrees()) return tried;
        if (!closest) closest = std::move(tried);
    }
    return closest ? *closest : TensorDifference{{}, compareTensors(actual, expected, tolerance)};
}

/// `counterpart` gives the other side's tensor and its layout, or no tensor.
NumericDiff compareAlong(Executor& first, const std::function<std::pair<Tensor, Layout>(ValueId)>& counterpart,
                         const Tolerance& tolerance, const Progress& progress) {
    const Graph& graph = *first.graph();
    const RunRecord record = first.run({}, progress);
    NumericDiff diff{.obstacle = firstFailure(graph, record).value_or("")};
    const Topology topology(graph);
    for (const NodeId node : topology.order()) {
        for (const ValueId id : graph.node(node).outputs) {
            progress.checkpoint();
            if (!id || !record.values[id.index()]) continue;
            const auto [actual, layout] = counterpart(id);
            if (!actual) continue;
            diff.tensors.push_back(
                compareInAnyLayout(graph.value(id), first.tensor(id, progress), layout, actual, tolerance));
            diff.tensors.back().value = id;
        }
    }
    return diff;
}

std::unordered_map<ValueId, ValueId> pairTensors(const Graph& first, const Graph& second) {
    std::unordered_map<std::string_view, ValueId> byName;
    for (const ValueId id : second.values()) byName.emplace(second.value(id).name, id);
    std::unordered_map<ValueId, ValueId> partners;
    for (const ValueId id : first.values())
        if (const auto found = byName.find(first.value(id).name); found != byName.end()) partners[id] = found->second;
    for (const auto ends : {&Graph::inputs, &Graph::outputs}) {
        if ((first.*ends).size() != (second.*ends).size()) continue;
        for (std::size_t index = 0; index < (first.*ends).size(); ++index)
            if (!first.findValue(second.value((second.*ends)[index]).name))
                partners.emplace((first.*ends)[index], (second.*ends)[index]);
    }
    return partners;
}

std::vector<NamedTensor> sameInputsFor(const Graph& second, Executor& first,
                                       const std::unordered_map<ValueId, ValueId>& partners, const Progress& progress) {
    std::unordered_map<ValueId, ValueId> sources;
    for (const auto& [own, partner] : partners) sources[partner] = own;
    std::vector<NamedTensor> inputs;
    for (const ValueId id : second.inputs) {
        const Value& input = second.value(id);
        if (!sources.contains(id))
            throw Error("the second model's input '{}' has no counterpart in the first", input.name);
        const Value& own = first.graph()->value(sources[id]);
        Tensor tensor = first.tensor(sources[id], progress);
        std::vector<LayoutChange> changes = usualChanges(tensor.rank(), own.storedLayout, input.storedLayout);
        // Layouts that both files record beat a shape that happens to fit.
        if (changes.size() > 1 && changes[1] == LayoutChange{own.storedLayout, input.storedLayout})
            std::swap(changes[0], changes[1]);
        const auto fitting = std::ranges::find_if(changes, [&](const LayoutChange& change) {
            return !input.stored.shape || changesInto(tensor, change, *input.stored.shape);
        });
        inputs.push_back({input.name, fitting == changes.end() ? tensor : relaid(tensor, *fitting)});
    }
    return inputs;
}

}  // namespace

const TensorDifference* NumericDiff::firstDivergence() const {
    const auto found =
        std::ranges::find_if(tensors, [](const TensorDifference& each) { return !each.comparison.agrees(); });
    return found == tensors.end() ? nullptr : &*found;
}

NumericDiff diffRuns(Executor& first, const GraphPtr& second, const Tolerance& tolerance, const Progress& progress) {
    const auto partners = pairTensors(*first.graph(), *second);
    std::optional<Executor> other;
    try {
        other.emplace(second, sameInputsFor(*second, first, partners, progress));
    } catch (const Error& error) {
        return {.obstacle = error.what()};
    }
    const RunRecord record = other->run({}, progress);
    const auto counterpart = [&](ValueId id) -> std::pair<Tensor, Layout> {
        const auto partner = partners.find(id);
        if (partner == partners.end() || !record.values[partner->second.index()]) return {};
        return {other->tensor(partner->second, progress), second->value(partner->second).storedLayout};
    };
    NumericDiff diff = compareAlong(first, counterpart, tolerance, progress);
    if (const auto failure = firstFailure(*second, record); failure && diff.obstacle.empty())
        diff.obstacle = "in the second model, " + *failure;
    if (diff.tensors.empty() && diff.obstacle.empty()) diff.obstacle = "the models compute no tensor of the same name";
    return diff;
}

NumericDiff diffRuns(Executor& first, const std::vector<NamedTensor>& saved, const Tolerance& tolerance,
                     const Progress& progress) {
    std::unordered_map<std::string_view, Tensor> byName;
    for (const NamedTensor& each : saved) byName.emplace(each.name, each.tensor);
    const auto counterpart = [&](ValueId id) -> std::pair<Tensor, Layout> {
        const auto found = byName.find(first.graph()->value(id).name);
        return {found == byName.end() ? Tensor() : found->second, {}};
    };
    NumericDiff diff = compareAlong(first, counterpart, tolerance, progress);
    if (diff.tensors.empty() && diff.obstacle.empty())
        diff.obstacle = "none of the saved tensors has the name of one that the model computes";
    return diff;
}

bool holdsSavedTensors(const std::filesystem::path& path) {
    return path.extension() == ".npz" || path.extension() == ".npy" || path.extension() == ".safetensors";
}

Reproducer reproducerFor(const Model& original, const Revision& revision, Executor& run, NodeId node) {
    std::vector<ValueId> operands;
    std::vector<NamedTensor> inputs;
    for (const ValueId id : revision.node(node).inputs) {
        if (!id || revision.value(id).weight || std::ranges::count(operands, id) > 0) continue;
        operands.push_back(id);
        inputs.push_back({revision.value(id).name, run.tensor(id)});
    }
    std::vector<ValueId> results = revision.node(node).outputs;
    std::erase(results, ValueId());
    Model model = extractPart(original, revision, operands, results);

    // The sizes of this run say more than expressions over inputs that the part no longer has.
    Graph graph = *model.graph;
    for (std::size_t index = 0; index < operands.size(); ++index)
        if (const Tensor& tensor = inputs[index].tensor; !tensor.isSequence())
            graph.value(operands[index]).stored = Fact::of(tensor.dtype(), tensor.extents());
    for (const ValueId id : results)
        if (auto& shape = graph.value(id).stored.shape)
            std::ranges::replace_if(*shape, [](const Dim& dim) { return !dim.constant(); }, Dim());
    model.graph = std::make_shared<const Graph>(std::move(graph));
    return {std::move(model), std::move(inputs)};
}

ExportReport writeReproducer(const std::filesystem::path& path, const Reproducer& reproducer) {
    ExportReport written = exportModel(reproducer.model, path);
    written.files.push_back(std::filesystem::path(path).replace_extension(".inputs.npz"));
    writeTensors(written.files.back(), reproducer.inputs);
    return written;
}

}  // namespace graphstep
