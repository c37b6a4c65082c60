#include "passes/compare/same_inputs.h"

#include "core/ir/error.h"
#include "core/ops/layers.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/runtime/inputs.h"
#include "core/runtime/quantization.h"
#include "passes/compare/arrangements.h"
#include "passes/compare/diff.h"
#include "passes/compare/running.h"

namespace graphstep {
namespace {

/// What one model says of its inputs.
struct InputSide {
    InputSide(const GraphPtr& model, const Progress& progress)
        : graph(*model), topology(graph), layouts(layoutsAsWritten(model, progress)) {}

    std::optional<Quantization> quantization(ValueId id) const { return quantizationOf(graph, topology, id); }

    const Graph& graph;
    Topology topology;
    std::vector<Layout> layouts;
};

/// How many axes are fixed at one size by both models, once the first one's are reordered.
int sizesInCommon(const Shape& own, const LayoutChange& change, const Shape& wanted) {
    if (!changesInto(own, change, wanted)) return 0;
    const Shape changed = change.changes() ? change.apply(own) : own;
    int count = 0;
    for (std::size_t axis = 0; axis < wanted.size(); ++axis)
        count += wanted[axis].constant() && changed[axis] == wanted[axis] ? 1 : 0;
    return count;
}

/// The changes that turn one shape into the other. Layouts that both models state come before a shape that happens to
/// fit.
std::vector<LayoutChange> changesBetween(const std::optional<Shape>& own, const Layout& ownLayout,
                                         const std::optional<Shape>& wanted, const Layout& wantedLayout) {
    if (!own) return {LayoutChange()};
    std::vector<LayoutChange> changes = usualChanges(static_cast<int>(own->size()), ownLayout, wantedLayout);
    if (changes.size() > 1 && changes[1] == LayoutChange{ownLayout, wantedLayout}) std::swap(changes[0], changes[1]);
    std::erase_if(changes, [&](const LayoutChange& change) { return wanted && !changesInto(*own, change, *wanted); });
    return changes;
}

std::vector<InputLink> linkInputs(const InputSide& first, const InputSide& second) {
    constexpr std::size_t mostInputs = 10'000;
    if (const std::size_t count = std::max(first.graph.inputs.size(), second.graph.inputs.size()); count > mostInputs)
        throw Error("a model has {} inputs; the limit for running two on the same inputs is {}", count, mostInputs);
    std::vector<InputLink> links;
    std::vector<ValueId> spare = first.graph.inputs;
    for (const ValueId id : second.graph.inputs) {
        const std::string& name = second.graph.value(id).name;
        const auto alike = std::ranges::find(spare, bareName(name),
                                             [&](ValueId own) { return bareName(first.graph.value(own).name); });
        // A part that was cut out starts at a tensor inside the whole.
        const ValueId own = alike != spare.end() ? *alike : first.graph.findValue(name);
        std::erase(spare, own);
        links.push_back({own, id});
    }
    for (InputLink& link : links) {
        if (link.first) continue;
        const Value& input = second.graph.value(link.second);
        std::vector<ValueId> fitting = spare;
        std::erase_if(fitting, [&](ValueId own) {
            return changesBetween(first.graph.value(own).stored.shape, {}, input.stored.shape, {}).empty();
        });
        if (fitting.empty()) fitting = spare;
        if (fitting.empty()) throw Error("the second model's input '{}' has no counterpart in the first", input.name);
        link = {fitting.front(), link.second, fitting.size() > 1};
        std::erase(spare, link.first);
    }
    return links;
}

std::optional<LayoutChange> changeAlong(const InputLink& link, const std::optional<Shape>& own, const InputSide& first,
                                        const InputSide& second) {
    const std::optional<Shape>& declared = first.graph.value(link.first).stored.shape;
    const std::optional<Shape>& wanted = second.graph.value(link.second).stored.shape;
    const std::vector<LayoutChange> changes =
        changesBetween(own, first.layouts[link.first.index()], wanted, second.layouts[link.second.index()]);
    if (changes.empty()) return std::nullopt;
    if (!declared || !wanted || declared->size() != own->size()) return changes.front();
    // A converter may turn the batch into channels to borrow an operator, so fixed sizes say more than layouts do.
    return std::ranges::max(changes, {},
                            [&](const LayoutChange& change) { return sizesInCommon(*declared, change, *wanted); });
}

Shape shapeOfTensor(const Tensor& tensor) {
    return {tensor.extents().begin(), tensor.extents().end()};
}

/// The first model's input, with the second's sizes where its own are open.
Fact factForBoth(const InputLink& link, const InputSide& first, const InputSide& second) {
    Fact fact = first.graph.value(link.first).stored;
    const std::optional<Shape>& others = second.graph.value(link.second).stored.shape;
    if (!others || fact.sequence) return fact;
    if (!fact.shape) fact.shape = Shape(others->size());
    const auto change = changeAlong(link, fact.shape, first, second);
    if (!change || (change->changes() && !change->permutation())) return fact;
    const Shape sizes = change->changes() ? change->inverse().apply(*others) : *others;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        if (sizes[axis].constant()) (*fact.shape)[axis] = sizes[axis];
    return fact;
}

}  // namespace

CompletedInputs inputsForBoth(const GraphPtr& first, std::vector<NamedTensor> given, const GraphPtr& second) {
    const InputSide own(first, {});
    const InputSide other(second, {});
    std::vector<InputLink> links;
    try {
        links = linkInputs(own, other);
    } catch (const Error&) {
        return completeInputs(first, std::move(given));  // The comparison reports it.
    }
    std::erase_if(links, [&](const InputLink& link) {
        return std::ranges::count(given, first->value(link.first).name, &NamedTensor::name) > 0;
    });
    const auto narrowed = std::make_shared<Graph>(*first);
    for (const InputLink& link : links) narrowed->value(link.first).stored = factForBoth(link, own, other);
    CompletedInputs inputs = completeInputs(narrowed, std::move(given));
    for (const InputLink& link : links) {
        const auto drawn = std::ranges::find(inputs.tensors, first->value(link.first).name, &NamedTensor::name);
        const auto quantization = other.quantization(link.second);
        if (drawn == inputs.tensors.end() || !quantization || quantization->scale.count() != 1 ||
            !isFloat(drawn->tensor.dtype()))
            continue;
        const DType stored = second->value(link.second).stored.dtype;
        drawn->tensor = dequantizedValues(quantizedValues(drawn->tensor, *quantization, stored), *quantization)
                            .cast(drawn->tensor.dtype());
    }
    return inputs;
}

SecondInputs sameInputsFor(const GraphPtr& second, Executor& first, const Progress& progress) {
    const InputSide own(first.graph(), progress);
    const InputSide other(second, progress);
    SecondInputs result{.firstLayouts = own.layouts, .secondLayouts = other.layouts, .links = linkInputs(own, other)};
    for (const InputLink& link : result.links) {
        const Value& input = second->value(link.second);
        const std::string& ownName = own.graph.value(link.first).name;
        Tensor tensor = first.tensor(link.first, progress);
        const Value& source = own.graph.value(link.first);
        // An input with a default is a node's output too.
        result.startsInside |= source.producer && !findInput(own.graph, source.name);
        if (tensor.isSequence()) {
            result.tensors.push_back({input.name, std::move(tensor)});
            continue;
        }
        Strings how;
        if (link.guessed) how.emplace_back("matched only by their order");
        // A model that takes the same integers and states no scale for them gets them as they are.
        const bool takesAsTheyAre = input.stored.dtype == tensor.dtype() && !other.quantization(link.second);
        if (const auto quantization = own.quantization(link.first); quantization && !takesAsTheyAre)
            tensor = dequantizedValues(tensor, *quantization);
        if (const auto change = changeAlong(link, shapeOfTensor(tensor), own, other); change && change->changes()) {
            tensor = relaid(tensor, *change);
            result.changes.push_back(*change);
            how.push_back("as " + change->to.text());
        }
        if (const auto quantization = other.quantization(link.second); quantization && isFloat(tensor.dtype())) {
            const Tensor reals = std::exchange(tensor, quantizedValues(tensor, *quantization, input.stored.dtype));
            const bool fits = compareTensors(dequantizedValues(tensor, *quantization), reals,
                                             {0, observe(quantization->scale).statistics.max})
                                  .agrees();
            how.emplace_back(fits ? "quantized" : "quantized, which cuts off values beyond its range");
        }
        if (ownName == input.name && !how.empty())
            result.notes.push_back(fmt::format("The second model takes '{}' {}.", ownName, fmt::join(how, ", ")));
        else if (ownName != input.name)
            result.notes.push_back(fmt::format("The second model takes '{}' for its input '{}'{}{}.", ownName,
                                               input.name, how.empty() ? "" : ", ", fmt::join(how, ", ")));
        result.tensors.push_back({input.name, std::move(tensor)});
    }
    return result;
}

}  // namespace graphstep
