#include "passes/compare/output_pairs.h"

#include "core/kernels/cast.h"
#include "passes/compare/arrangements.h"
#include "passes/compare/likeness.h"
#include "passes/compare/running.h"

#include <unordered_map>

namespace graphstep {
namespace {

class OutputPairing {
public:
    OutputPairing(const ComparedSide& first, const ComparedSide& second)
        : m_first(first), m_second(second), m_firstTaken(first.graph().valueCount()),
          m_secondPlaces(second.graph().valueCount()) {
        for (const ValueId id : second.graph().outputs) ++m_secondPlaces[id.index()];
    }

    void byName() {
        for (const auto key : {+[](std::string_view name) { return name; }, +bareName}) {
            std::unordered_map<std::string_view, std::vector<ValueId>> named;
            for (const ValueId id : secondsLeft()) named[key(m_second.graph().value(id).name)].push_back(id);
            named.erase("");
            for (const ValueId id : firstsLeft())
                if (const auto found = named.find(key(m_first.graph().value(id).name));
                    found != named.end() && !found->second.empty()) {
                    add({id, found->second.front()});
                    found->second.erase(found->second.begin());
                }
        }
    }

    void byValue(double furthest, const Progress& progress) {
        const auto numbersAmong = [](const ComparedSide& side, std::vector<ValueId> ids) {
            std::erase_if(ids, [&](ValueId id) {
                return !side.computed(id) || side.seen(id).isSequence ||
                       !kernels::canCast(side.seen(id).dtype, DType::Float64);
            });
            return ids;
        };
        const std::vector<ValueId> seconds = numbersAmong(m_second, secondsLeft());
        using enum TensorDifference::Match;
        for (const Likeness& pair : nearestFirst(nearestTensors(m_first, numbersAmong(m_first, firstsLeft()), m_second,
                                                                seconds, seconds.size(), true, progress)))
            if (pair.distance <= furthest && !m_firstTaken[pair.first.index()] &&
                m_secondPlaces[pair.second.index()] > 0)
                add({pair.first, pair.second, pair.distance <= resemblingDistance ? Value : Position});
    }

    bool asManyLeft() const { return firstsLeft().size() == secondsLeft().size(); }

    void inOrder() {
        const std::vector<ValueId> firsts = firstsLeft();
        const std::vector<ValueId> seconds = secondsLeft();
        for (std::size_t index = 0; index < firsts.size(); ++index)
            add({firsts[index], seconds[index], TensorDifference::Match::Position});
    }

    OutputPairs take(bool withLeftovers) {
        if (!withLeftovers) return {std::move(m_pairs)};
        std::vector<bool> paired(m_secondPlaces.size());
        for (const OutputPair& pair : m_pairs) paired[pair.second.index()] = true;
        std::vector<ValueId> onlySecond = secondsLeft();
        std::erase_if(onlySecond, [&](ValueId id) { return bool(paired[id.index()]); });
        return {std::move(m_pairs), firstsLeft(), std::move(onlySecond)};
    }

private:
    void add(const OutputPair& pair) {
        m_firstTaken[pair.first.index()] = true;
        --m_secondPlaces[pair.second.index()];
        m_pairs.push_back(pair);
    }

    std::vector<ValueId> firstsLeft() const {
        std::vector<bool> taken = m_firstTaken;
        std::vector<ValueId> ids;
        for (const ValueId id : m_first.graph().outputs) {
            if (!taken[id.index()]) ids.push_back(id);
            taken[id.index()] = true;
        }
        return ids;
    }

    std::vector<ValueId> secondsLeft() const {
        std::vector<int> places = m_secondPlaces;
        std::vector<ValueId> ids;
        for (const ValueId id : m_second.graph().outputs)
            if (places[id.index()]-- > 0) ids.push_back(id);
        return ids;
    }

    const ComparedSide& m_first;
    const ComparedSide& m_second;
    std::vector<bool> m_firstTaken;
    /// A converter may merge equal outputs, and then lists one tensor twice.
    std::vector<int> m_secondPlaces;
    std::vector<OutputPair> m_pairs;
};

}  // namespace

OutputPairs pairOutputs(const ComparedSide& first, const ComparedSide& second, bool byValue, const Progress& progress) {
    const bool bothRan = !firstFailure(first.graph(), first.record()) && !firstFailure(second.graph(), second.record());
    OutputPairing pairing(first, second);
    pairing.byName();
    if (byValue || !pairing.asManyLeft()) pairing.byValue(bothRan ? HUGE_VAL : resemblingDistance, progress);
    if ((bothRan || !byValue) && pairing.asManyLeft()) pairing.inOrder();
    return pairing.take(bothRan);
}

std::vector<LayoutChange> changesOfOutput(int rank, const Layout& own, const Layout& others,
                                          const std::vector<LayoutChange>& inputChanges) {
    std::vector<LayoutChange> changes{{}};
    if (rank < 3) return changes;
    // A Transpose node gives its result a layout too, so only the layouts that runtimes ask for count.
    const auto standard = [&](const Layout& layout) {
        return layout == Layout::channelsFirst(rank) || layout == Layout::channelsLast(rank) || layout.blocked();
    };
    if (own.defined() && others.defined()) {
        if (own != others && own.convertibleTo(others) && standard(own) && standard(others))
            changes.push_back({own, others});
        return changes;
    }
    for (const LayoutChange& change : usualChanges(rank)) {
        const bool accounted = own.defined()      ? own == change.from
                               : others.defined() ? others == change.to
                                                  : std::ranges::count(inputChanges, change) > 0;
        if (change.changes() && accounted) changes.push_back(change);
    }
    return changes;
}

TensorDifference compareOutputs(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
                                const std::vector<LayoutChange>& changes) {
    TensorDifference difference = compareUnderChanges(actual, expected, tolerance, changes);
    if (difference.comparison.agrees() || actual.isSequence() || expected.isSequence()) return difference;
    for (const LayoutChange& arrangement : arrangementsBetween(expected.extents(), actual.extents())) {
        if (!arrangement.changes() || arrangement.permutation()->apply(expected.extents()) != actual.extents() ||
            !compareArranged(actual, expected, tolerance, arrangement).agrees())
            continue;
        difference.comparison.problem =
            fmt::format("the other has the same values transposed by ({}), which no change of layout explains",
                        fmt::join(arrangement.permutation()->order(), ", "));
        break;
    }
    return difference;
}

}  // namespace graphstep
