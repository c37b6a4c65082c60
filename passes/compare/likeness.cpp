#include "passes/compare/likeness.h"

#include "core/kernels/cast.h"
#include "passes/compare/arrangements.h"

#include <cmath>
#include <numeric>
#include <random>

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
    std::vector<std::pair<LayoutChange, Reals>> samples;
};

/// An unusual arrangement must fit clearly better, or unrelated numbers would pick one by chance.
std::pair<const LayoutChange*, double> bestArrangement(const Reals& sample, const SampledCandidate& candidate,
                                                       double limit) {
    constexpr double clearlyBetter = 0.25;
    std::pair<const LayoutChange*, double> best{nullptr, HUGE_VAL};
    for (const auto& [arrangement, other] : candidate.samples) {
        const double bar = best.first ? std::min(limit, best.second * clearlyBetter) : limit;
        if (const double distance = squaredDistance(sample, other, bar); distance < bar)
            best = {&arrangement, distance};
    }
    return best;
}

}  // namespace

std::vector<std::vector<Likeness>> nearestTensors(const ComparedSide& first, const std::vector<ValueId>& firsts,
                                                  const ComparedSide& second, const std::vector<ValueId>& seconds,
                                                  std::size_t most, bool usualLayoutsOnly, const Progress& progress) {
    std::map<std::int64_t, std::map<Extents, std::vector<SampledCandidate>>> candidates;
    for (const ValueId id : firsts) candidates[first.seen(id).statistics.count][first.seen(id).extents];
    for (const ValueId id : seconds) {
        progress.checkpoint();
        const auto shapes = candidates.find(second.seen(id).statistics.count);
        if (shapes == candidates.end()) continue;
        const Tensor tensor = second.realTensor(id);
        const Ints positions = samplePositions(tensor.count());
        for (auto& [extents, list] : shapes->second) {
            SampledCandidate& candidate = list.emplace_back(SampledCandidate{id});
            for (const LayoutChange& arrangement : arrangementsBetween(extents, tensor.extents(), usualLayoutsOnly))
                candidate.samples.emplace_back(arrangement,
                                               sampleOf(tensor, positionsAfter(positions, extents, arrangement)));
        }
    }

    std::vector<std::vector<Likeness>> result;
    for (const ValueId id : firsts) {
        progress.checkpoint();
        std::vector<Likeness>& nearest = result.emplace_back();
        const auto& list = candidates[first.seen(id).statistics.count][first.seen(id).extents];
        if (list.empty()) continue;
        const Tensor tensor = first.realTensor(id);
        const Reals sample = sampleOf(tensor, samplePositions(tensor.count()));
        for (const SampledCandidate& candidate : list) {
            const auto [arrangement, distance] =
                bestArrangement(sample, candidate, nearest.size() < most ? HUGE_VAL : nearest.back().distance);
            if (!arrangement) continue;
            nearest.insert(std::ranges::upper_bound(nearest, distance, {}, &Likeness::distance),
                           {id, candidate.id, *arrangement, distance});
            if (nearest.size() > most) nearest.pop_back();
        }
        const double spread = squaredSpread(sample);
        for (Likeness& each : nearest)
            if (each.distance > 0) each.distance = spread > 0 ? std::sqrt(each.distance / spread) : HUGE_VAL;
    }
    return result;
}

}  // namespace graphstep
