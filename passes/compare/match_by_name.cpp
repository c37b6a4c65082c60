#include "passes/compare/match_by_name.h"

#include "passes/compare/arrangements.h"

#include "core/ir/dialect.h"
#include "core/ops/quantization/quantize_linear.h"
#include <cmath>
#include <ranges>
#include <unordered_map>

namespace graphstep {
namespace {

/// The other side's tensor for one of ours. No tensor if there is none.
struct Counterpart {
    Tensor tensor;
    Layout layout;
    std::string name;
    std::optional<Quantization> quantization;
    TensorDifference::Match match = TensorDifference::Match::Name;
};

/// Quantized values on one scale are compared as they are. So are saved integers, whose scale is taken to be ours.
void bringToOneScale(Tensor& own, const std::optional<Quantization>& ownScale, Counterpart& other,
                     Tolerance& tolerance) {
    const std::optional<Quantization>& otherScale = other.quantization;
    const bool rescaled = ownScale && otherScale &&
                          (ownScale->scale != otherScale->scale || ownScale->zeroPoint != otherScale->zeroPoint);
    if (!rescaled && isFloat(own.dtype()) == isFloat(other.tensor.dtype())) return;
    for (const auto& [tensor, scale] : {std::pair(&own, &ownScale), std::pair(&other.tensor, &otherScale)}) {
        if (!*scale) continue;
        *tensor = dequantizedValues(*tensor, **scale);
        tolerance.absolute += observe((*scale)->scale).statistics.max;
    }
}

std::vector<TensorDifference> compareAlong(const ComparedSide& side,
                                           const std::function<Counterpart(ValueId)>& counterpart,
                                           const std::vector<LayoutChange>& inputChanges, const Tolerance& tolerance,
                                           const Progress& progress) {
    std::vector<TensorDifference> tensors;
    for (const ValueId id : side.results()) {
        progress.checkpoint();
        Counterpart other = counterpart(id);
        if (!other.tensor) continue;
        Tensor own = side.tensor(id);
        Tolerance allowed = tolerance;
        bringToOneScale(own, side.quantization(id), other, allowed);
        TensorDifference& difference = tensors.emplace_back(
            side.isOutput(id) ? compareOutputs(other.tensor, own, allowed,
                                               changesOfOutput(own.rank(), side.layout(id), other.layout, inputChanges))
                              : compareUnderChanges(other.tensor, own, allowed,
                                                    usualChanges(own.rank(), side.layout(id), other.layout)));
        difference.value = id;
        difference.counterpart = other.name;
        difference.match = other.match;
    }
    return tensors;
}

void partAtFirstDivergence(NumericDiff& diff, const Graph& graph) {
    if (const TensorDifference* divergence = diff.firstDivergence())
        if (const NodeId producer = graph.value(divergence->value).producer) diff.divergence.first = {producer};
}

std::unordered_map<ValueId, ValueId> namesakes(const Graph& first, const Graph& second) {
    std::unordered_map<std::string_view, ValueId> byName;
    for (const ValueId id : second.values()) byName.emplace(second.value(id).name, id);
    std::unordered_map<ValueId, ValueId> partners;
    for (const ValueId id : first.values())
        if (const auto found = byName.find(first.value(id).name); found != byName.end()) partners[id] = found->second;
    return partners;
}

/// Tells the differing namesakes that may show a fault from those that only share a name.
class NamesakeReview {
public:
    NamesakeReview(const ComparedSide& first, const ComparedSide& second,
                   const std::unordered_map<ValueId, ValueId>& partners, const std::vector<TensorDifference>& tensors,
                   const Tolerance& tolerance)
        : m_first(first), m_second(second), m_partners(partners), m_tolerance(tolerance),
          m_comparisons(first.graph().valueCount()), m_reachesDiffering(m_comparisons.size()),
          m_reachesWeak(m_reachesDiffering), m_excused(m_reachesDiffering) {
        for (const TensorDifference& tensor : tensors) m_comparisons[tensor.value.index()] = &tensor.comparison;
        for (const ValueId id : first.results() | std::views::reverse) follow(id);
    }

    /// By value index.
    std::vector<bool> excused() && {
        for (const ValueId id : m_first.results()) {
            const TensorComparison* comparison = m_comparisons[id.index()];
            if (!comparison || comparison->agrees() || m_first.isOutput(id)) continue;
            const bool mayBeFault =
                m_reachesDiffering[id.index()] ||
                (m_reachesWeak[id.index()] && comparison->difference && madeAlike(id) && !onlyReordered(id));
            m_excused[id.index()] = !mayBeFault;
        }
        return std::move(m_excused);
    }

private:
    /// Whether its agreement shows that what it was made from was right too.
    bool isWitness(ValueId id) const {
        const TensorComparison* comparison = m_comparisons[id.index()];
        return comparison && m_first.holdsReals(id) && !isSaturated(m_first.seen(id).statistics) &&
               differsByRounding(*comparison, m_first.seen(id).statistics);
    }

    void follow(ValueId id) {
        const TensorComparison* comparison = m_comparisons[id.index()];
        if (isWitness(id)) return;
        bool differing = m_first.isOutput(id) && !(comparison && comparison->agrees() && comparison->conclusive());
        bool weak = m_first.isOutput(id);
        for (const Use& use : m_first.uses(id))
            for (const ValueId result : m_first.graph().node(use.node).outputs) {
                if (!result) continue;
                differing = differing || !m_first.computed(result) || m_reachesDiffering[result.index()];
                weak = weak || m_reachesWeak[result.index()];
            }
        // Equal sizes and indices pass no error on, but they can hide one.
        m_reachesDiffering[id.index()] = differing && !(comparison && comparison->agrees() && !m_first.holdsReals(id));
        m_reachesWeak[id.index()] = weak || differing;
    }

    /// Both are computed from the same activations.
    bool madeAlike(ValueId id) const {
        const NodeId others = m_second.graph().value(m_partners.at(id)).producer;
        if (!others) return false;
        const auto& otherInputs = m_second.graph().node(others).inputs;
        bool any = false;
        for (const ValueId input : m_first.graph().node(m_first.graph().value(id).producer).inputs) {
            if (!input || !m_first.holdsReals(input)) continue;
            const auto partner = m_partners.find(input);
            if (m_excused[input.index()] || partner == m_partners.end() ||
                std::ranges::count(otherInputs, partner->second) == 0)
                return false;
            any = true;
        }
        return any || m_first.holdsReals(id);
    }

    bool onlyReordered(ValueId id) const {
        const auto sorted = [](const Tensor& tensor) {
            Reals values = tensor.reals();
            std::erase_if(values, [](double value) { return std::isnan(value); });
            std::ranges::sort(values);
            return Tensor::list(values);
        };
        return compareTensors(sorted(m_second.realTensor(m_partners.at(id))), sorted(m_first.realTensor(id)),
                              m_tolerance)
            .agrees();
    }

    const ComparedSide& m_first;
    const ComparedSide& m_second;
    const std::unordered_map<ValueId, ValueId>& m_partners;
    Tolerance m_tolerance;
    std::vector<const TensorComparison*> m_comparisons;
    /// A path with no witness on it leads to an output that does not agree, or to one that may hide an error.
    std::vector<bool> m_reachesDiffering;
    std::vector<bool> m_reachesWeak;
    std::vector<bool> m_excused;
};

}  // namespace

bool namesCorrespond(const Graph& first, const Graph& second) {
    // Across formats even a shared name may stand before a fused activation on one side and after it on the other.
    if (first.dialect != second.dialect) return false;
    const auto computedIn = [](const Graph& graph) {
        return std::ranges::count_if(graph.values(), [&](ValueId id) { return bool(graph.value(id).producer); });
    };
    const auto shared = std::ranges::count_if(namesakes(first, second), [&](const auto& pair) {
        const Value& own = first.value(pair.first);
        const Value& other = second.value(pair.second);
        // Quantizing is a conversion too, after which numbered names have shifted.
        const bool requantized = !own.quantization != !other.quantization;
        return own.producer && other.producer && !requantized;
    });
    return 2 * shared >= std::min(computedIn(first), computedIn(second));
}

NumericDiff matchByName(const ComparedSide& first, const ComparedSide& second, const std::vector<OutputPair>& outputs,
                        const std::vector<LayoutChange>& inputChanges, bool strict, const Tolerance& tolerance,
                        const Progress& progress) {
    auto partners = namesakes(first.graph(), second.graph());
    std::unordered_map<ValueId, TensorDifference::Match> matches;
    for (const OutputPair& pair : outputs) {
        partners[pair.first] = pair.second;
        matches[pair.first] = pair.match;
    }
    const auto counterpart = [&](ValueId id) -> Counterpart {
        const auto partner = partners.find(id);
        if (partner == partners.end() || !second.computed(partner->second)) return {};
        const ValueId other = partner->second;
        return {second.tensor(other), second.layout(other), second.graph().value(other).name,
                second.quantization(other), matches.contains(id) ? matches.at(id) : TensorDifference::Match::Name};
    };
    NumericDiff diff{.tensors = compareAlong(first, counterpart, inputChanges, tolerance, progress)};
    if (!strict && diff.firstDivergence()) {
        const std::vector<bool> excused = NamesakeReview(first, second, partners, diff.tensors, tolerance).excused();
        for (const TensorDifference& tensor : diff.tensors)
            if (excused[tensor.value.index()]) diff.reusedNames.push_back(tensor.counterpart);
        std::erase_if(diff.tensors, [&](const TensorDifference& tensor) { return excused[tensor.value.index()]; });
    }
    partAtFirstDivergence(diff, first.graph());
    return diff;
}

std::vector<const NamedTensor*> savedNamesakes(const Graph& graph, const std::vector<NamedTensor>& saved) {
    std::unordered_map<std::string_view, const NamedTensor*> byName;
    for (const NamedTensor& each : saved) byName.emplace(each.name, &each);
    if (traitsOf(graph.dialect).numbersFirstOutputs)
        for (const NamedTensor& each : saved) byName.emplace(bareName(each.name), &each);
    std::vector<const NamedTensor*> found(graph.valueCount());
    for (const ValueId id : graph.values())
        if (const auto entry = byName.find(graph.value(id).name); entry != byName.end())
            found[id.index()] = entry->second;
    return found;
}

NumericDiff matchSaved(const ComparedSide& first, const std::vector<NamedTensor>& saved, const Tolerance& tolerance,
                       const Progress& progress) {
    const Graph& graph = first.graph();
    const std::vector<const NamedTensor*> held = savedNamesakes(graph, saved);
    const auto counterpart = [&](ValueId id) {
        const NamedTensor* found = held[id.index()];
        return found ? Counterpart{found->tensor, {}, found->name} : Counterpart();
    };
    NumericDiff diff{.tensors = compareAlong(first, counterpart, {}, tolerance, progress)};
    partAtFirstDivergence(diff, graph);

    std::vector<bool> matched(saved.size());
    for (const ValueId id : graph.values())
        if (const Value& value = graph.value(id);
            held[id.index()] && (value.producer || value.kind == Value::Kind::Input || first.isOutput(id)))
            matched[held[id.index()] - saved.data()] = true;
    for (std::size_t index = 0; index < saved.size(); ++index)
        if (!matched[index]) diff.unmatchedSaved.push_back(saved[index].name);
    return diff;
}

}  // namespace graphstep
