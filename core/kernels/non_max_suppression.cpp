#include "core/kernels/non_max_suppression.h"

#include <algorithm>
#include <cmath>

namespace graphstep::kernels {
namespace {

struct Rectangle {
    float top, left, bottom, right;

    float area() const { return (bottom - top) * (right - left); }
};

Rectangle rectangleOf(const float* box, bool centered) {
    if (centered) return {box[1] - box[3] / 2, box[0] - box[2] / 2, box[1] + box[3] / 2, box[0] + box[2] / 2};
    return {std::min(box[0], box[2]), std::min(box[1], box[3]), std::max(box[0], box[2]), std::max(box[1], box[3])};
}

float intersectionOverUnion(const Rectangle& a, const Rectangle& b) {
    const Rectangle both{std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
                         std::min(a.right, b.right)};
    if (both.bottom <= both.top || both.right <= both.left) return 0;
    return both.area() / (a.area() + b.area() - both.area());
}

}  // namespace

std::vector<KeptBox> nonMaxSuppression(const float* boxes, std::span<const float> scores, const NmsOptions& options) {
    struct Candidate : KeptBox {
        /// How many of the kept boxes its score already accounts for.
        std::size_t compared = 0;
    };
    const auto worse = [](const Candidate& a, const Candidate& b) {
        return a.score != b.score ? a.score < b.score : a.index > b.index;
    };
    std::vector<Candidate> heap;
    for (std::int64_t i = 0; i < std::ssize(scores); ++i)
        if (scores[i] > options.scoreThreshold) heap.push_back({{i, scores[i]}});
    std::ranges::make_heap(heap, worse);

    std::vector<KeptBox> kept;
    std::vector<Rectangle> keptRectangles;
    while (!heap.empty() && std::ssize(kept) < options.maxBoxes) {
        std::ranges::pop_heap(heap, worse);
        Candidate& best = heap.back();
        const Rectangle rectangle = rectangleOf(boxes + 4 * best.index, options.centered);
        const float before = best.score;
        for (; best.compared < kept.size() && best.score > options.scoreThreshold; ++best.compared) {
            if (!options.classes.empty() && options.classes[best.index] != options.classes[kept[best.compared].index])
                continue;
            const float iou = intersectionOverUnion(rectangle, keptRectangles[best.compared]);
            if (iou > options.iouThreshold)
                best.score = -HUGE_VALF;
            else if (options.sigma > 0)
                best.score *= std::exp(-0.5F / options.sigma * iou * iou);
        }
        if (best.score == before) {
            kept.push_back({best.index, best.score});
            keptRectangles.push_back(rectangle);
        }
        // With a lowered score it may no longer be the best.
        if (best.score != before && best.score > options.scoreThreshold)
            std::ranges::push_heap(heap, worse);
        else
            heap.pop_back();
    }
    return kept;
}

}  // namespace graphstep::kernels
