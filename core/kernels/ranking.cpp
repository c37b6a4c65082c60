#include "core/kernels/ranking.h"

#include "core/kernels/threads.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace graphstep::kernels {
namespace {

struct Rectangle {
    float top, left, bottom, right;

    float area() const { return (bottom - top) * (right - left); }
};

Rectangle rectangleOf(const float* box, bool centred) {
    if (centred) return {box[1] - box[3] / 2, box[0] - box[2] / 2, box[1] + box[3] / 2, box[0] + box[2] / 2};
    return {std::min(box[0], box[2]), std::min(box[1], box[3]), std::max(box[0], box[2]), std::max(box[1], box[3])};
}

float intersectionOverUnion(const Rectangle& a, const Rectangle& b) {
    const Rectangle both{std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
                         std::min(a.right, b.right)};
    if (both.bottom <= both.top || both.right <= both.left) return 0;
    return both.area() / (a.area() + b.area() - both.area());
}

}  // namespace

std::vector<std::uint64_t> orderKeys(const View& input) {
    constexpr std::uint64_t signBit = std::uint64_t{1} << 63;
    std::vector<std::uint64_t> keys(input.count());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        if (input.dtype == DType::Float64) {
            const double value = input.as<double>()[i];
            const auto bits = std::bit_cast<std::uint64_t>(value);
            keys[i] = std::isnan(value) ? ~std::uint64_t{0} : value < 0 ? ~bits : bits | signBit;
        } else {
            keys[i] = input.as<std::uint64_t>()[i] ^ (input.dtype == DType::Int64 ? signBit : 0);
        }
    }
    return keys;
}

void topPositions(const View& input, int axis, bool largest, const Target& positions) {
    if (positions.count() == 0) return;
    const std::vector<std::uint64_t> keys = orderKeys(input);
    const std::int64_t extent = input.extents[axis];
    const std::int64_t kept = positions.extents[axis];
    const std::int64_t inner = View{input.dtype, input.extents.subspan(axis + 1)}.count();
    parallelFor(input.count() / extent, 4096 / extent + 1, [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::pair<std::uint64_t, std::int64_t>> entries(extent);
        for (std::int64_t line = begin; line < end; ++line) {
            const std::uint64_t* from = keys.data() + line / inner * extent * inner + line % inner;
            for (std::int64_t i = 0; i < extent; ++i) entries[i] = {largest ? ~from[i * inner] : from[i * inner], i};
            std::partial_sort(entries.begin(), entries.begin() + kept, entries.end());
            std::int64_t* to = positions.as<std::int64_t>() + line / inner * kept * inner + line % inner;
            for (std::int64_t i = 0; i < kept; ++i) to[i * inner] = entries[i].second;
        }
    });
}

std::vector<std::int64_t> suppressOverlaps(const float* boxes, std::span<const float> scores, const Suppression& rule) {
    std::vector<std::int64_t> waiting;
    for (std::int64_t i = 0; i < std::ssize(scores); ++i)
        if (scores[i] > rule.scoreAbove) waiting.push_back(i);
    const auto worse = [&](std::int64_t a, std::int64_t b) {
        return scores[a] != scores[b] ? scores[a] < scores[b] : a > b;
    };
    std::ranges::make_heap(waiting, worse);

    std::vector<std::int64_t> kept;
    std::vector<Rectangle> keptBoxes;
    for (; !waiting.empty() && std::ssize(kept) < rule.mostKept; waiting.pop_back()) {
        std::ranges::pop_heap(waiting, worse);
        const Rectangle box = rectangleOf(boxes + 4 * waiting.back(), rule.centred);
        const auto hides = [&](const Rectangle& other) {
            return intersectionOverUnion(box, other) > rule.overlapAbove;
        };
        if (std::ranges::any_of(keptBoxes, hides)) continue;
        kept.push_back(waiting.back());
        keptBoxes.push_back(box);
    }
    return kept;
}

std::vector<std::int64_t> weakenOverlaps(const float* boxes, std::span<float> scores, const Suppression& rule,
                                         float sigma) {
    std::vector<std::int64_t> waiting;
    for (std::int64_t i = 0; i < std::ssize(scores); ++i)
        if (scores[i] > rule.scoreAbove) waiting.push_back(i);
    std::vector<std::int64_t> kept;
    while (!waiting.empty() && std::ssize(kept) < rule.mostKept) {
        const std::int64_t best = *std::ranges::max_element(waiting, {}, [&](std::int64_t i) { return scores[i]; });
        kept.push_back(best);
        std::erase(waiting, best);
        const Rectangle box = rectangleOf(boxes + 4 * best, rule.centred);
        for (const std::int64_t other : waiting) {
            const float overlap = intersectionOverUnion(box, rectangleOf(boxes + 4 * other, rule.centred));
            scores[other] =
                overlap > rule.overlapAbove ? -HUGE_VALF : scores[other] * std::exp(-0.5F / sigma * overlap * overlap);
        }
        std::erase_if(waiting, [&](std::int64_t i) { return !(scores[i] > rule.scoreAbove); });
    }
    return kept;
}

}  // namespace graphstep::kernels
