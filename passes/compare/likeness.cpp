#include "passes/compare/likeness.h"

#include "core/kernels/cast.h"
#include "passes/compare/arrangements.h"

#include <cmath>
#include <numeric>
#include <random>
#include <ranges>

namespace graphstep {
namespace {

constexpr std::int64_t sampledElements = 256;
/// Masks, infinities and NaNs all become this: far from any activation, and equal to each other.
constexpr double extraordinary = 1e30;

Ints samplePositions(std::int64_t count) {
    Ints positions(std::min(count, sampledElements));
    std::iota(positions.begin(), positions.end(), 0);
    if (count <= sampledElements) return positions;
    std::mt19937_64 random(count);
    for (std::int64_t& position : positions) position = static_cast<std::int64_t>(random() % count);
    return positions;
}

Reals sampleOf(const Tensor& tensor, const Ints& positions) {
    Reals sample(positions.size());
    for (std::size_t index = 0; index < positions.size(); ++index) {
        kernels::convert(tensor.dtype(), &tensor.bytes()[positions[index] * byteSize(tensor.dtype())], DType::Float64,
                         &sample[index], 1);
        if (!(std::abs(sample[index]) < extraordinary)) sample[index] = extraordinary;
    }
    return sample;
}

/// A little of the size counts too, so that a tensor of equal elements has some.
double squaredSpread(Reals sample) {
    std::erase(sample, extraordinary);
    if (sample.empty()) return 0;
    const double mean = std::reduce(sample.begin(), sample.end()) / static_cast<double>(sample.size());
    double sum = 0;
    for (const double each : sample) sum += (each - mean) * (each - mean) + 1e-4 * each * each;
    return sum;
}

/// Gives up, with what it has so far, beyond `limit`.
double squaredDistance(const Reals& one, const Reals& other, double limit) {
    double sum = 0;
    for (std::size_t index = 0; index < one.size() && sum <= limit; ++index)
        sum += (one[index] - other[index]) * (one[index] - other[index]);
    return sum;
}

/// A tensor of the second model, sampled where a tensor of the first would be under each arrangement.
struct SampledCandidate {
    ValueId id;
    std::vector<std::pair<const LayoutChange*, Reals>> samples;
};

/// A weighted sum of the elements, so tensors that agree have nearly the same.
double checksumOf(const Reals& sample) {
    std::minstd_rand random;
    double sum = 0;
    for (const double each : sample) {
        const double weight = static_cast<double>(random()) / std::minstd_rand::max() - 0.5;
        // Large elements are damped, or their rounding would drown the rest.
        sum += weight * (each == extraordinary ? 1 : std::asinh(each));
    }
    return sum;
}

/// The second model's tensors that may hold the elements of the first's with certain extents.
class CandidateGroup {
public:
    explicit CandidateGroup(const Extents& extents)
        : m_extents(extents), m_positions(samplePositions(elementCount(extents))) {}

    void expectQuery() { ++m_queries; }
    bool empty() const { return m_candidates.empty(); }
    const Ints& positions() const { return m_positions; }
    const SampledCandidate& operator[](std::size_t index) const { return m_candidates[index]; }

    void add(ValueId id, const Tensor& tensor, bool usualLayoutsOnly) {
        const auto [entry, isNew] = m_arrangements.try_emplace(tensor.extents());
        if (isNew)
            for (const LayoutChange& arrangement : arrangementsBetween(m_extents, tensor.extents(), usualLayoutsOnly))
                entry->second.emplace_back(arrangement, positionsAfter(m_positions, m_extents, arrangement));
        if (entry->second.empty()) return;
        SampledCandidate& candidate = m_candidates.emplace_back(SampledCandidate{id});
        for (const auto& [arrangement, positions] : entry->second)
            candidate.samples.emplace_back(&arrangement, sampleOf(tensor, positions));
    }

    /// The indices of the candidates worth trying for the next tensor of the first model, ascending.
    std::vector<std::size_t> shortlist(const Reals& sample) {
        std::vector<std::size_t> indices;
        const std::size_t query = m_answered++;
        if (m_candidates.size() <= 6 * reach) {
            indices.resize(m_candidates.size());
            std::iota(indices.begin(), indices.end(), 0);
            return indices;
        }
        if (m_byChecksum.empty()) sortByChecksum();
        const auto around = [](std::size_t middle, std::size_t size) {
            return std::views::iota(std::min(size, middle - std::min(middle, reach)), std::min(size, middle + reach));
        };
        const auto nearest = std::ranges::lower_bound(m_byChecksum, std::pair(checksumOf(sample), std::size_t{0}));
        for (const std::size_t at : around(nearest - m_byChecksum.begin(), m_byChecksum.size()))
            indices.push_back(m_byChecksum[at].second);
        // A tensor with an error has another checksum, but converters keep the order of the layers.
        for (const std::size_t middle : {query * m_candidates.size() / m_queries, m_lastResembling})
            for (const std::size_t index : around(middle, m_candidates.size())) indices.push_back(index);
        std::ranges::sort(indices);
        indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
        return indices;
    }

    void noteResembling(std::size_t index) { m_lastResembling = index; }

private:
    /// How many candidates are tried on each side of a likely one.
    static constexpr std::size_t reach = 16;

    void sortByChecksum() {
        for (std::size_t index = 0; index < m_candidates.size(); ++index)
            for (const auto& [arrangement, sample] : m_candidates[index].samples)
                m_byChecksum.emplace_back(checksumOf(sample), index);
        std::ranges::sort(m_byChecksum);
    }

    Extents m_extents;
    Ints m_positions;
    /// By a candidate's extents: each arrangement, and where it puts the sampled elements.
    std::map<Extents, std::vector<std::pair<LayoutChange, Ints>>> m_arrangements;
    std::vector<SampledCandidate> m_candidates;
    std::vector<std::pair<double, std::size_t>> m_byChecksum;
    std::size_t m_queries = 0;
    std::size_t m_answered = 0;
    std::size_t m_lastResembling = 0;
};

/// An unusual arrangement must fit clearly better, or unrelated numbers would pick one by chance.
std::pair<const LayoutChange*, double> bestArrangement(const Reals& sample, const SampledCandidate& candidate,
                                                       double limit) {
    constexpr double clearlyBetter = 0.25;
    std::pair<const LayoutChange*, double> best{nullptr, HUGE_VAL};
    for (const auto& [arrangement, other] : candidate.samples) {
        const double bar = best.first ? std::min(limit, best.second * clearlyBetter) : limit;
        if (const double distance = squaredDistance(sample, other, bar); distance < bar) best = {arrangement, distance};
    }
    return best;
}

std::vector<Likeness> nearestInGroup(ValueId id, const Tensor& tensor, CandidateGroup& group, std::size_t most) {
    const Reals sample = sampleOf(tensor, group.positions());
    std::vector<Likeness> nearest;
    std::size_t best = 0;
    for (const std::size_t index : group.shortlist(sample)) {
        const auto [arrangement, distance] =
            bestArrangement(sample, group[index], nearest.size() < most ? HUGE_VAL : nearest.back().distance);
        if (!arrangement) continue;
        const auto place = std::ranges::upper_bound(nearest, distance, {}, &Likeness::distance);
        if (place == nearest.begin()) best = index;
        nearest.insert(place, {id, group[index].id, *arrangement, distance});
        if (nearest.size() > most) nearest.pop_back();
    }
    const double spread = squaredSpread(sample);
    for (Likeness& each : nearest)
        if (each.distance > 0) each.distance = spread > 0 ? std::sqrt(each.distance / spread) : HUGE_VAL;
    if (!nearest.empty() && nearest.front().distance <= resemblingDistance) group.noteResembling(best);
    return nearest;
}

}  // namespace

std::vector<std::vector<Likeness>> nearestTensors(const ComparedSide& first, const std::vector<ValueId>& firsts,
                                                  const ComparedSide& second, const std::vector<ValueId>& seconds,
                                                  std::size_t most, bool usualLayoutsOnly, const Progress& progress) {
    std::map<std::int64_t, std::map<Extents, CandidateGroup>> groups;
    const auto groupOf = [&](ValueId id) -> CandidateGroup& {
        const Observation& seen = first.seen(id);
        return groups[seen.statistics.count].try_emplace(seen.extents, seen.extents).first->second;
    };
    for (const ValueId id : firsts) groupOf(id).expectQuery();
    for (const ValueId id : seconds) {
        progress.checkpoint();
        const auto shapes = groups.find(second.seen(id).statistics.count);
        if (shapes == groups.end()) continue;
        const Tensor tensor = second.realTensor(id);
        for (auto& [extents, group] : shapes->second) group.add(id, tensor, usualLayoutsOnly);
    }

    std::vector<std::vector<Likeness>> result;
    for (const ValueId id : firsts) {
        progress.checkpoint();
        CandidateGroup& group = groupOf(id);
        result.push_back(group.empty() ? std::vector<Likeness>()
                                       : nearestInGroup(id, first.realTensor(id), group, most));
    }
    return result;
}

std::vector<Likeness> nearestFirst(const std::vector<std::vector<Likeness>>& candidates) {
    std::vector<Likeness> all;
    for (const auto& list : candidates) all.insert(all.end(), list.begin(), list.end());
    std::ranges::stable_sort(all, {}, [](const Likeness& each) {
        return std::pair(std::min(each.distance, resemblingDistance), each.second.index());
    });
    return all;
}

}  // namespace graphstep
