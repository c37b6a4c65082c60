#include "passes/compare/match_by_value.h"

#include "passes/analysis/lookup.h"
#include "passes/compare/arrangements.h"
#include "passes/compare/likeness.h"

#include <ranges>

namespace graphstep {
namespace {

// Distances, as Likeness measures them.
/// Closer than this, two tensors that agree show that what they were made from was right too.
constexpr double witnessDistance = 0.05;
/// Fewer elements resemble each other by chance.
constexpr std::int64_t fewestToResemble = 16;
constexpr std::size_t candidatesTried = 4;

/// What the matching has found out about one side's tensors, by value index.
struct SideMarks {
    explicit SideMarks(const ComparedSide& run)
        : side(run), paired(run.graph().valueCount()), agreeing(paired), witnesses(paired), exact(paired) {}

    template <class Predicate>
    std::vector<ValueId> unpairedReals(Predicate wanted) const {
        std::vector<ValueId> ids;
        for (const ValueId id : side.tensors())
            if (side.holdsReals(id) && !paired[id.index()] && wanted(id)) ids.push_back(id);
        return ids;
    }
    /// Copies are left out: they would compete with their originals for one counterpart.
    std::vector<ValueId> unpairedSuspects() const {
        const std::vector<bool> suspects =
            onlyExactClears ? side.suspects(exact, exact) : side.suspects(agreeing, witnesses);
        std::vector<bool> taken = paired;
        for (const ValueId id : side.tensors() | std::views::reverse)
            if (const ValueId source = side.copiedFrom(id); source && taken[id.index()]) taken[source.index()] = true;
        return unpairedReals([&](ValueId id) {
            return suspects[id.index()] && !taken[id.index()] && !side.copiedFrom(id) &&
                   side.graph().value(id).producer;
        });
    }

    const ComparedSide& side;
    std::vector<bool> paired;
    std::vector<bool> agreeing;
    std::vector<bool> witnesses;
    std::vector<bool> exact;  ///< Witnesses that differ by rounding alone.
    bool onlyExactClears = false;
};

/// Layers from the inputs, and the number of elements.
using GraphPlace = std::pair<int, std::int64_t>;

/// Of the tensors at each place, such as a convolution, its normalization and its activation, only the last: that is
/// the one that a fused operator gives too.
std::map<GraphPlace, std::vector<ValueId>> lastAtEachPlace(const SideMarks& marks, const std::vector<int>& depths) {
    const ComparedSide& side = marks.side;
    const auto placeOf = [&](ValueId id) { return GraphPlace(depths[id.index()], side.seen(id).statistics.count); };
    std::vector<bool> goesOn(side.graph().valueCount());
    for (const ValueId id : side.tensors() | std::views::reverse)
        for (const Use& use : side.uses(id))
            for (const ValueId next : side.graph().node(use.node).outputs)
                if (side.computed(next) && side.holdsReals(next) && placeOf(next) == placeOf(id) &&
                    (!side.copiedFrom(next) || goesOn[next.index()]))
                    goesOn[id.index()] = true;
    std::map<GraphPlace, std::vector<ValueId>> places;
    for (const ValueId id : marks.unpairedSuspects())
        if (!goesOn[id.index()]) places[placeOf(id)].push_back(id);
    return places;
}

class ValueMatcher {
public:
    ValueMatcher(const ComparedSide& first, const ComparedSide& second, const Tolerance& tolerance,
                 const Progress& progress)
        : m_first(first), m_second(second), m_tolerance(tolerance), m_progress(progress) {}

    NumericDiff match(const std::vector<OutputPair>& outputs, const std::vector<LayoutChange>& inputChanges) && {
        for (const OutputPair& pair : outputs) addOutputs(pair, inputChanges);
        const bool anOutputDiffers = std::ranges::any_of(
            m_pairs, [](const auto& entry) { return !entry.second.difference.comparison.agrees(); });
        pairAgreeing();
        pairResembling();
        // A position alone proves nothing unless the results are known to differ.
        if (anOutputDiffers) pairByPosition(HUGE_VAL);
        // Later layers may shrink an error until it is within the tolerance.
        m_first.onlyExactClears = m_second.onlyExactClears = true;
        pairByPosition(resemblingDistance);
        return outcome();
    }

private:
    struct Pair {
        ValueId second;
        TensorDifference difference;
    };

    std::vector<std::vector<Likeness>> nearest(const std::vector<ValueId>& firsts, const std::vector<ValueId>& seconds,
                                               std::size_t most) const {
        return nearestTensors(m_first.side, firsts, m_second.side, seconds, most, false, m_progress);
    }

    Tolerance toleranceFor(ValueId first, ValueId second) const {
        Tolerance tolerance = m_tolerance;
        // Rounding to a quantized value is no fault of one node.
        tolerance.absolute += std::max(m_first.side.quantizationStep(first), m_second.side.quantizationStep(second));
        return tolerance;
    }

    TensorComparison compare(const Likeness& pair) const {
        return compareArranged(m_second.side.realTensor(pair.second), m_first.side.realTensor(pair.first),
                               toleranceFor(pair.first, pair.second), pair.arrangement);
    }

    void add(const Likeness& pair, TensorComparison comparison, TensorDifference::Match match) {
        const bool agrees = comparison.agrees();
        for (const auto& [marks, id] : {std::pair(&m_first, pair.first), std::pair(&m_second, pair.second)}) {
            marks->paired[id.index()] = true;
            if (!agrees) continue;
            marks->agreeing[id.index()] = true;
            const kernels::Statistics& numbers = marks->side.seen(id).statistics;
            if (!(pair.distance < witnessDistance && numbers.deviation > 0)) continue;
            marks->witnesses[id.index()] = true;
            if (differsByRounding(comparison, numbers)) marks->exact[id.index()] = true;
        }
        m_pairs[pair.first] = {pair.second,
                               {pair.first, std::move(comparison), pair.arrangement,
                                m_second.side.graph().value(pair.second).name, match}};
    }

    /// One to one, the nearest first. What is further than `resemblingDistance` rests on its position.
    void addNearest(const std::vector<std::vector<Likeness>>& candidates, double furthest) {
        for (const Likeness& pair : nearestFirst(candidates)) {
            m_progress.checkpoint();
            if (pair.distance > furthest || m_first.paired[pair.first.index()] || m_second.paired[pair.second.index()])
                continue;
            using enum TensorDifference::Match;
            add(pair, compare(pair), pair.distance <= resemblingDistance ? Value : Position);
        }
    }

    void addOutputs(const OutputPair& pair, const std::vector<LayoutChange>& inputChanges) {
        m_progress.checkpoint();
        if (!m_first.side.computed(pair.first) || !m_second.side.computed(pair.second)) return;
        const Tensor own = m_first.side.realTensor(pair.first);
        Tensor other = m_second.side.realTensor(pair.second);
        const std::vector<LayoutChange> changes = changesOfOutput(own.rank(), m_first.side.layout(pair.first),
                                                                  m_second.side.layout(pair.second), inputChanges);
        // Converters add and drop axes of size 1.
        if (!own.isSequence() && !other.isSequence() && own.extents() != other.extents() &&
            withoutUnitAxes(own.extents()) == withoutUnitAxes(other.extents()) &&
            (own.rank() != other.rank() || changes.size() == 1))
            other = other.reshaped(own.extents());
        TensorDifference found = compareOutputs(other, own, toleranceFor(pair.first, pair.second), changes);
        const double deviation = m_first.side.seen(pair.first).statistics.deviation;
        const auto& difference = found.comparison.difference;
        const double distance = difference && deviation > 0 ? difference->rootMeanSquare / deviation : HUGE_VAL;
        add({pair.first, pair.second, found.change, distance}, std::move(found.comparison), pair.match);
    }

    /// Many to one, since either side may hold a tensor twice.
    void pairAgreeing() {
        std::vector<ValueId> seconds = m_second.side.tensors();
        std::erase_if(seconds, [&](ValueId id) { return !m_second.side.holdsReals(id); });
        const auto any = [](ValueId) { return true; };
        for (const auto& candidates : nearest(m_first.unpairedReals(any), seconds, candidatesTried)) {
            for (const Likeness& pair : candidates) {
                m_progress.checkpoint();
                // Tiny numbers agree with any others.
                if (pair.distance > resemblingDistance) break;
                if (TensorComparison comparison = compare(pair); comparison.agrees()) {
                    add(pair, std::move(comparison), TensorDifference::Match::Value);
                    break;
                }
            }
        }
    }

    void pairResembling() {
        std::vector<ValueId> firsts = m_first.unpairedSuspects();
        std::erase_if(firsts, [&](ValueId id) { return m_first.side.seen(id).statistics.count < fewestToResemble; });
        addNearest(nearest(firsts, m_second.unpairedSuspects(), candidatesTried), resemblingDistance);
    }

    void pairByPosition(double furthest) {
        const auto ownDepths = m_first.side.layerDepths(std::vector(m_first.paired.size(), -1));
        // Counting on from each pair allows for a converter that merged or added a layer earlier.
        std::vector known(m_second.paired.size(), -1);
        for (const auto& [id, pair] : m_pairs)
            if (pair.difference.match == TensorDifference::Match::Value)
                known[pair.second.index()] = ownDepths[id.index()];
        const auto others = lastAtEachPlace(m_second, m_second.side.layerDepths(std::move(known)));
        for (const auto& [place, firsts] : lastAtEachPlace(m_first, ownDepths))
            if (const auto seconds = others.find(place);
                seconds != others.end() && seconds->second.size() == firsts.size())
                addNearest(nearest(firsts, seconds->second, firsts.size()), furthest);
    }

    NumericDiff outcome() {
        NumericDiff diff{.matchedByValue = true};
        for (const ValueId id : m_first.side.results())
            if (const auto pair = m_pairs.find(id); pair != m_pairs.end())
                diff.tensors.push_back(pair->second.difference);
        if (const TensorDifference* divergence = diff.firstDivergence()) {
            diff.divergence.first = m_first.side.nodesSince(m_first.agreeing, divergence->value);
            for (const NodeId node : m_second.side.nodesSince(m_second.agreeing, m_pairs[divergence->value].second))
                diff.divergence.second.push_back(nodeTitle(m_second.side.graph(), node));
        } else if (const ValueId output = saturatedOutput()) {
            diff.notes.push_back(fmt::format(
                "The output '{}' is saturated, which can hide a fault before it. Other inputs may show more.",
                m_first.side.graph().value(output).name));
        }
        return diff;
    }

    ValueId saturatedOutput() const {
        const ComparedSide& side = m_first.side;
        const auto found = std::ranges::find_if(side.graph().outputs, [&](ValueId id) {
            return m_first.agreeing[id.index()] && side.holdsReals(id) && isSaturated(side.seen(id).statistics);
        });
        return found == side.graph().outputs.end() ? ValueId() : *found;
    }

    SideMarks m_first;
    SideMarks m_second;
    Tolerance m_tolerance;
    const Progress& m_progress;
    std::map<ValueId, Pair> m_pairs;
};

}  // namespace

NumericDiff matchByValue(const ComparedSide& first, const ComparedSide& second, const std::vector<OutputPair>& outputs,
                         const std::vector<LayoutChange>& inputChanges, const Tolerance& tolerance,
                         const Progress& progress) {
    return ValueMatcher(first, second, tolerance, progress).match(outputs, inputChanges);
}

}  // namespace graphstep
