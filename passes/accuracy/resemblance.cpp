#include "passes/accuracy/resemblance.h"

#include "core/ops/layers.h"
#include "passes/accuracy/precision.h"
#include "passes/compare/arrangements.h"

#include <numeric>
#include <random>

namespace graphstep::accuracy {
namespace {

Resemblance resemblanceAt(std::span<const float> second, const Ints& secondPositions, std::span<const float> first,
                          const Ints& firstPositions) {
    double count = 0;
    double sums[2]{};
    double squares[2]{};
    double product = 0;
    double errors = 0;
    std::size_t alike = 0;
    for (std::size_t index = 0; index < firstPositions.size(); ++index) {
        const float exact = first[firstPositions[index]];
        const float got = second[secondPositions[index]];
        if (!std::isfinite(got) || !(std::abs(exact) < largestFloat16 / 8)) {
            const bool overflowed = std::isinf(got) && got * exact > 0 && std::abs(exact) > largestFloat16 / 2;
            const bool isAlike =
                overflowed || kernels::isSameMask(got, exact) || (std::isnan(got) && std::isnan(exact));
            alike += isAlike ? 1 : 0;
            if (isAlike || !std::isfinite(got) || !std::isfinite(exact)) continue;
        }
        const double pair[]{exact, got};
        ++count;
        for (const int side : {0, 1}) {
            sums[side] += pair[side];
            squares[side] += pair[side] * pair[side];
        }
        product += pair[0] * pair[1];
        errors += (pair[0] - pair[1]) * (pair[0] - pair[1]);
    }
    if (count == 0) return {.distance = alike > 0 ? 0 : HUGE_VAL};
    const auto variance = [&](int side) { return std::max(0.0, squares[side] - sums[side] * sums[side] / count); };
    // A little of the size counts too, so that a tensor of equal elements has some spread.
    const double spread = variance(0) + 1e-4 * squares[0];
    const double lengths = std::sqrt(variance(0) * variance(1));
    return {.distance = errors == 0  ? 0
                        : spread > 0 ? std::sqrt(errors / spread)
                                     : HUGE_VAL,
            .correlation = lengths > 0 ? (product - sums[0] * sums[1] / count) / lengths : 0};
}

}  // namespace

const Ints& Sampler::positionsAmong(std::int64_t count) {
    constexpr std::int64_t mostSampled = 1024;
    const auto [entry, isNew] = m_positions.try_emplace(count);
    Ints& positions = entry->second;
    if (!isNew) return positions;
    positions.resize(std::min(count, mostSampled));
    std::iota(positions.begin(), positions.end(), 0);
    std::mt19937_64 random(count);
    if (count > mostSampled)
        std::ranges::generate(positions, [&] { return static_cast<std::int64_t>(random() % count); });
    std::ranges::sort(positions);
    return positions;
}

Resemblance Sampler::resemblance(const Tensor& second, const Tensor& first) {
    constexpr double closeEnough = 0.1;
    // An unusual order must fit clearly better, or unrelated numbers would pick one by chance.
    constexpr double clearlyNearer = 0.5;
    constexpr double clearlyMoreCorrelated = 0.3;
    if (second.count() != first.count()) return {};
    const Ints& positions = positionsAmong(first.count());
    const auto [entry, isNew] = m_arrangements.try_emplace({first.extents(), second.extents()});
    if (isNew)
        for (const LayoutChange& arrangement : arrangementsBetween(first.extents(), second.extents()))
            entry->second.emplace_back(arrangement, positionsAfter(positions, first.extents(), arrangement));
    std::optional<Resemblance> best;
    for (const auto& [arrangement, moved] : entry->second) {
        Resemblance tried = resemblanceAt(second.elements<float>(), moved, first.elements<float>(), positions);
        tried.arrangement = arrangement;
        if (!best || tried.distance < clearlyNearer * best->distance ||
            tried.correlation > std::max(0.0, best->correlation) + clearlyMoreCorrelated)
            best = tried;
        if (best->distance < closeEnough) break;
    }
    return best.value_or(Resemblance());
}

double Sampler::typicalMagnitude(const Tensor& reals) {
    std::vector<float> magnitudes;
    for (const std::int64_t position : positionsAmong(reals.count()))
        if (const float magnitude = std::abs(reals.elements<float>()[position]); magnitude > 0)
            magnitudes.push_back(magnitude);
    const auto middle = magnitudes.begin() + std::ssize(magnitudes) / 2;
    std::ranges::nth_element(magnitudes, middle);
    return magnitudes.empty() ? 0 : *middle;
}

Tensor arranged(const Tensor& first, const LayoutChange& arrangement, const Extents& second) {
    return (arrangement.changes() ? relaid(first, arrangement) : first).reshaped(second);
}

Tensor unarranged(const Tensor& second, const LayoutChange& arrangement, const Extents& first) {
    if (!arrangement.changes()) return second.reshaped(first);
    return relaid(second.reshaped(arrangement.permutation()->apply(first)), arrangement.inverse());
}

}  // namespace graphstep::accuracy
