#include "passes/inputs/complete_inputs.h"

#include "core/base/memory.h"
#include "core/kernels/cast.h"
#include "core/runtime/executor.h"
#include "passes/infer_shape.h"
#include "passes/inputs/drawn_values.h"
#include "passes/inputs/index_limits.h"
#include "passes/inputs/memory_check.h"
#include "passes/inputs/size_search.h"

namespace graphstep {
namespace {

/// The graph with the sizes of the given tensors in its inputs' shapes.
GraphPtr takingGivenSizes(const GraphPtr& original, const CheckedInputs& given) {
    if (given.tensors.empty()) return original;
    auto graph = std::make_shared<Graph>(*original);
    for (const ValueId id : graph->inputs)
        if (std::optional<Shape>& shape = graph->value(id).stored.shape)
            for (Dim& dim : *shape) dim = atSizes(dim, given.symbols);
    const std::vector<ValueId> ids = findInputs(*graph, given.tensors);
    for (std::size_t index = 0; index < ids.size(); ++index) {
        const Tensor& tensor = given.tensors[index].tensor;
        Value& value = graph->value(ids[index]);
        if (!tensor || tensor.isSequence() || value.producer) continue;
        value.stored = Fact::of(tensor.dtype(), tensor.extents());
        if (value.weight) value.weight = Weight::holding(tensor);
    }
    return graph;
}

std::vector<InputToDraw> inputsToDraw(const Revision& inferred, const ExampleSizes& sizes,
                                      const std::vector<NamedTensor>& given) {
    const Graph& graph = *inferred.history().base();
    std::vector<bool> isGiven(graph.valueCount());
    for (const ValueId id : findInputs(graph, given)) isGiven[id.index()] = true;
    if (std::ranges::all_of(graph.inputs, [&](ValueId id) { return isGiven[id.index()]; })) return {};

    const auto limits = indexLimits(inferred);
    std::vector<InputToDraw> inputs;
    std::int64_t seed = 0;
    for (const ValueId id : graph.inputs) {
        ++seed;
        const Value& value = graph.value(id);
        if (isGiven[id.index()] || !value.stored.shape) continue;
        const DType dtype = value.stored.dtype == DType::Unknown ? DType::Float32 : value.stored.dtype;
        if (!kernels::canCast(DType::Float64, dtype)) continue;
        InputToDraw input{value.name, dtype, {}, seed};
        // A conflict withdraws sizes, so what the file says comes first.
        const Shape learned = inferred.fact(id).shape.value_or(Shape());
        for (const Dim& declared : *value.stored.shape) {
            const std::size_t axis = input.extents.size();
            const Dim size = sizes(declared.known() || axis >= learned.size() ? declared : learned[axis]);
            input.extents.push_back(size.constant().value_or(1));
        }
        if (limits.contains(id)) input.tableRows = limits.at(id);
        inputs.push_back(std::move(input));
    }
    return inputs;
}

/// What is wrong with a trial run. Less is better.
struct Shortcomings {
    std::size_t missing = 0;  ///< Results that could not be computed.
    double notFinite = 0;     ///< The share of NaN and infinite elements, summed over the results.

    auto operator<=>(const Shortcomings&) const = default;
};

/// Finds the recipe on which the model does best.
class RecipeSearch {
public:
    RecipeSearch(const GraphPtr& graph, const std::vector<NamedTensor>& given, const std::vector<InputToDraw>& inputs,
                 const DrawOptions& options, const Progress& progress)
        : m_graph(graph), m_given(given), m_inputs(inputs), m_options(options), m_progress{progress.stop} {}

    CompletedInputs complete() {
        using enum Recipe::Integers;
        const auto drawsFloats = [](const InputToDraw& input) { return isFloat(input.dtype) && !input.tableRows; };
        const Shortcomings usual = m_least = trial(m_best);
        if (!std::ranges::all_of(m_inputs, drawsFloats))
            for (const Recipe::Integers integers : {Ones, Zeros, ZeroOrOne}) consider({.integers = integers});
        if (std::ranges::any_of(m_inputs, drawsFloats) && m_least.notFinite > 0) {
            const Recipe::Integers integers = m_best.integers;
            consider({Distribution::Uniform, 0.1, 0.9, integers});
            consider({Distribution::Normal, 0, 0.01, integers});
            consider({Distribution::Uniform, 1.1, 2, integers});
            consider({Distribution::Uniform, -0.9, -0.1, integers});
        }
        CompletedInputs result{drawn(m_best)};
        for (const InputToDraw& input : m_inputs) result.seeded.push_back(input.name);
        if (m_least < usual)
            result.note = fmt::format("The usual values {}, so these have {}.",
                                      m_least.missing < usual.missing ? "make the model fail" : "give NaN or infinity",
                                      m_best.text());
        return result;
    }

    /// Whether the model fails on what complete() gave.
    bool fails() const { return m_least.missing > 0; }

private:
    std::vector<NamedTensor> drawn(const Recipe& recipe) const {
        std::vector<NamedTensor> tensors = m_given;
        for (const InputToDraw& input : m_inputs) tensors.push_back({input.name, input.draw(recipe)});
        return tensors;
    }

    Shortcomings trial(const Recipe& recipe) const {
        const std::vector<ValueId>& wanted = m_options.wanted.empty() ? m_graph->outputs : m_options.wanted;
        const RunRecord record = Executor(m_graph, drawn(recipe), {.watchAll = false}).run(wanted, m_progress);
        Shortcomings found;
        for (const ValueId id : wanted) {
            const std::optional<Observation>& seen = record.values[id.index()];
            if (!seen) {
                found.missing += m_graph->value(id).producer ? 1 : 0;
            } else if (const kernels::Statistics& numbers = seen->statistics;
                       m_options.keepsOutputsFinite && numbers.count > 0) {
                found.notFinite +=
                    static_cast<double>(numbers.nans + numbers.infinities()) / static_cast<double>(numbers.count);
            }
        }
        return found;
    }

    void consider(const Recipe& recipe) {
        if (m_least == Shortcomings()) return;
        if (const Shortcomings found = trial(recipe); found < m_least) {
            m_least = found;
            m_best = recipe;
        }
    }

    const GraphPtr& m_graph;
    const std::vector<NamedTensor>& m_given;
    const std::vector<InputToDraw>& m_inputs;
    const DrawOptions& m_options;
    Progress m_progress;
    Recipe m_best;
    Shortcomings m_least;
};

}  // namespace

CompletedInputs completeInputs(const GraphPtr& graph, std::vector<NamedTensor> given, const DrawOptions& options,
                               const Progress& progress) {
    CheckedInputs checked = checkInputs(*graph, std::move(given));
    const Revision inferred(inferShape(takingGivenSizes(graph, checked), {}, {progress.stop}));
    const ExampleSizes sizes(inferred);
    requireRunFits(inferred, sizes, options.wanted, tensorMemoryLimit());
    const std::vector<InputToDraw> inputs = inputsToDraw(inferred, sizes, checked.tensors);
    if (inputs.empty()) return {std::move(checked.tensors)};
    RecipeSearch usual(graph, checked.tensors, inputs, options, progress);
    CompletedInputs completed = usual.complete();
    // A branch can need sizes that no input rule states. After a conflict, no size would help.
    if (!usual.fails() || inferred.history().hasConflict()) return completed;
    for (SymbolSizes& other : fallbackSizes(inferred, sizes.bySymbol())) {
        const std::vector<InputToDraw> resized =
            inputsToDraw(inferred, ExampleSizes(std::move(other)), checked.tensors);
        RecipeSearch search(graph, checked.tensors, resized, options, progress);
        CompletedInputs retried = search.complete();
        if (search.fails()) continue;
        retried.note.insert(0, retried.note.empty() ? "" : " ");
        retried.note.insert(0, "The model fails at the example sizes, so these have other sizes.");
        return retried;
    }
    return completed;
}

}  // namespace graphstep
