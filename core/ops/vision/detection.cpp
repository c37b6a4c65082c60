#include "core/ops/vision/detection.h"

#include "core/kernels/non_max_suppression.h"
#include "core/ops/layers.h"

#include <array>
#include <cmath>

namespace graphstep {
namespace {

struct DetectedBox {
    double left = 0;
    double top = 0;
    double right = 0;
    double bottom = 0;

    static DetectedBox around(double x, double y, double width, double height) {
        return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
    }
    static DetectedBox at(const double* numbers, bool centered) {
        return centered ? around(numbers[0], numbers[1], numbers[2], numbers[3])
                        : DetectedBox{numbers[0], numbers[1], numbers[2], numbers[3]};
    }

    double width() const { return right - left; }
    double height() const { return bottom - top; }
    double iou(const DetectedBox& other) const {
        const double shared = std::max(0.0, std::min(right, other.right) - std::max(left, other.left)) *
                              std::max(0.0, std::min(bottom, other.bottom) - std::max(top, other.top));
        return shared > 0 ? shared / (width() * height() + other.width() * other.height() - shared) : 0;
    }
    DetectedBox moved(const double* offsets, const Reals& variances, double limit = -1) const {
        const auto growth = [&](int index) {
            const double logarithm = offsets[index] * variances[index];
            return std::exp(limit > 0 ? std::min(logarithm, limit) : logarithm);
        };
        return around((left + right) / 2 + offsets[0] * variances[0] * width(),
                      (top + bottom) / 2 + offsets[1] * variances[1] * height(), growth(2) * width(),
                      growth(3) * height());
    }
    void store(double* numbers, bool centered = false, bool clips = false) const {
        const auto own = centered ? std::array{(left + right) / 2, (top + bottom) / 2, width(), height()}
                                  : std::array{left, top, right, bottom};
        for (int index = 0; index < 4; ++index) numbers[index] = clips ? std::clamp(own[index], 0.0, 1.0) : own[index];
    }
};

/// A row that non-maximum suppression may keep.
struct BoxCandidate {
    std::int64_t row = 0;
    double score = 0;
    double label = 0;
    DetectedBox box;
    bool dropped = false;
};

/// Keeps the `limit` highest scores, in order, and marks those that non-maximum suppression drops.
void markSuppressed(std::vector<BoxCandidate>& candidates, std::int64_t limit, float iouThreshold, bool acrossClasses) {
    std::ranges::stable_sort(candidates, std::greater(), &BoxCandidate::score);
    if (limit >= 0 && limit < std::ssize(candidates)) candidates.resize(limit);
    std::vector<float> corners;
    Reals classes;
    for (BoxCandidate& candidate : candidates) {
        // In MXNet a box whose corners are reversed is empty.
        const DetectedBox& box = candidate.box;
        for (const double corner : {box.left, box.top, std::max(box.left, box.right), std::max(box.top, box.bottom)})
            corners.push_back(static_cast<float>(corner));
        classes.push_back(acrossClasses ? 0 : candidate.label);
        candidate.dropped = true;
    }
    const std::vector<float> equalScores(candidates.size(), 1);
    for (const kernels::KeptBox& kept : kernels::nonMaxSuppression(
             corners.data(), equalScores, {.maxBoxes = INT64_MAX, .iouThreshold = iouThreshold, .classes = classes}))
        candidates[kept.index].dropped = false;
}

void requireFourVariances(const Reals& variances) {
    if (variances.size() != 4) throw Error("there must be 4 variances, not {}", variances.size());
}

/// The number of anchors.
Size anchorCount(Inference& facts, const Port& anchors) {
    facts.setRank(anchors, 3, "the anchors are 1 × boxes × 4");
    facts.setShape(anchors, {1, anchors[1], 4}, "the anchors are 1 × boxes × 4");
    return anchors[1];
}

Tensor filledLikeOutput(const Execution& io, double value) {
    Tensor result = Tensor::allocate(DType::Float64, io.outputExtents());
    std::ranges::fill(result.writable<double>(), value);
    return result;
}

}  // namespace

void MultiBoxPrior::infer(Inference& facts) const {
    if (sizes.empty() || ratios.empty()) throw Error("it needs a size and a ratio");
    if (steps.size() != 2 || offsets.size() != 2) throw Error("its steps and its offsets must be pairs");
    const Port image = facts.input(0);
    facts.sameType(facts.ports());
    facts.setRank(image, 4, "the image is batch, channels, height and width");
    facts.setShape(facts.output(), {1, image[2] * image[3] * (std::ssize(sizes) + std::ssize(ratios) - 1), 4},
                   "each pixel has a box for each size and each further ratio");
}

void MultiBoxPrior::run(Execution& io) const {
    const auto height = static_cast<double>(io.input(0).extents()[2]);
    const auto width = static_cast<double>(io.input(0).extents()[3]);
    const bool stepsGiven = steps[0] > 0 && steps[1] > 0;
    const std::int64_t each = std::ssize(sizes) + std::ssize(ratios) - 1;
    Tensor result = filledLikeOutput(io, 0);
    for (std::int64_t index = 0; index < result.count() / 4; ++index) {
        const auto [row, column] = std::lldiv(index / each, io.input(0).extents()[3]);
        const std::int64_t further = index % each - std::ssize(sizes) + 1;
        const double size = sizes[further > 0 ? 0 : index % each];
        const double root = std::sqrt(ratios[std::max<std::int64_t>(further, 0)]);
        DetectedBox::around((static_cast<double>(column) + offsets[1]) * (stepsGiven ? steps[1] : 1 / width),
                            (static_cast<double>(row) + offsets[0]) * (stepsGiven ? steps[0] : 1 / height),
                            size * height / width * root, size / root)
            .store(&result.writable<double>()[4 * index], false, clips);
    }
    deliver(io, result);
}

void MultiBoxDetection::infer(Inference& facts) const {
    requireFourVariances(variances);
    const Port scores = facts.input(0);
    facts.sameType(facts.ports());
    facts.setRank(scores, 3, "the probabilities are batch, classes and anchors");
    facts.equate(scores[2], anchorCount(facts, facts.input(2)), "each anchor has its probabilities");
    facts.setShape(facts.input(1), {scores[0], scores[2] * 4}, "each anchor has four offsets");
    facts.setShape(facts.output(), {scores[0], scores[2], 6}, "each anchor may give a class, a score and a box");
}

void MultiBoxDetection::run(Execution& io) const {
    const std::int64_t classes = io.input(0).extents()[1];
    const std::int64_t count = io.input(0).extents()[2];
    const Reals scores = io.input(0).reals();
    const Reals offsets = io.input(1).reals();
    const Reals anchors = io.input(2).reals();
    Tensor result = filledLikeOutput(io, -1);
    for (std::int64_t image = 0; count > 0 && image < io.input(0).extents()[0]; ++image) {
        const auto storeRow = [&](std::size_t row, const BoxCandidate& candidate) {
            double* numbers = &result.writable<double>()[(image * count + row) * 6];
            numbers[0] = candidate.dropped ? -1 : candidate.label;
            numbers[1] = candidate.score;
            candidate.box.store(numbers + 2);
        };
        std::vector<BoxCandidate> found;
        for (std::int64_t anchor = 0; anchor < count; ++anchor) {
            BoxCandidate best{anchor, -1, -1};
            for (std::int64_t label = 1; label < classes; ++label)
                if (const double score = scores[(image * classes + label) * count + anchor]; score > best.score)
                    best = {anchor, score, static_cast<double>(label - 1)};
            if (best.label < 0 || best.score < scoreThreshold) continue;
            std::array<double, 4> corners{};
            DetectedBox::at(&anchors[4 * anchor], false)
                .moved(&offsets[(image * count + anchor) * 4], variances)
                .store(corners.data(), false, clips);
            best.box = DetectedBox::at(corners.data(), false);
            found.push_back(best);
            // A row past `maxBoxes` keeps what it held before sorting.
            best.dropped = true;
            storeRow(found.size() - 1, best);
        }
        if (iouThreshold > 0 && iouThreshold <= 1)
            markSuppressed(found, maxBoxes > 0 ? maxBoxes : -1, std::nextafter(static_cast<float>(iouThreshold), 0.0F),
                           acrossClasses);
        for (std::size_t row = 0; row < found.size(); ++row) storeRow(row, found[row]);
    }
    deliver(io, result);
}

void MultiBoxTarget::infer(Inference& facts) const {
    const Size count = anchorCount(facts, facts.input(0));
    const Port scores = facts.input(2);
    facts.setRank(facts.input(1), 3, "the labels are batch, objects and fields");
    facts.setRank(scores, 3, "the scores are batch, classes and anchors");
    facts.equate(scores[2], count, "each anchor has its scores");
    facts.equate(facts.input(1)[0], scores[0], "each image has its labels");
    for (int index = 0; index < 3; ++index) {
        facts.setType(facts.output(index), scores.dtype(), "targets have the scores' type");
        facts.setShape(facts.output(index), {scores[0], index < 2 ? count * 4 : count},
                       "each anchor has four offsets and a class");
    }
}

void BoxNms::infer(Inference& facts) const {
    if (boxColumn < 0 || scoreColumn < 0) throw Error("a column cannot be negative");
    const Ports ports{facts.input(0), facts.output()};
    facts.sameType(ports);
    facts.sameShape(ports, "dropped rows are filled, not removed");
    if (ports[0].rank().value_or(2) < 2) throw Error("the data needs rows of boxes");
    for (const Size& end : {Size(boxColumn) + 4, Size(scoreColumn) + 1, Size(classColumn) + 1})
        facts.requireAtMost(end, ports[0][-1], "a row must hold the box, the score and the class");
}

void BoxNms::run(Execution& io) const {
    const Reals data = io.input(0).reals();
    const std::int64_t width = io.input(0).extents().back();
    const std::int64_t matrix = width * io.input(0).extents().end()[-2];
    Tensor result = filledLikeOutput(io, -1);
    for (std::int64_t start = 0; start < std::ssize(data); start += matrix) {
        std::vector<BoxCandidate> candidates;
        for (std::int64_t row = start; row < start + matrix; row += width) {
            const double label = classColumn < 0 ? 0 : std::trunc(data[row + classColumn]);
            const bool isBackground = classColumn >= 0 && label == static_cast<double>(background);
            if (data[row + scoreColumn] > static_cast<float>(scoreThreshold) && !isBackground)
                candidates.push_back(
                    {row, data[row + scoreColumn], label, DetectedBox::at(&data[row + boxColumn], inputCentered)});
        }
        markSuppressed(candidates, maxBoxes, static_cast<float>(iouThreshold), acrossClasses);
        double* next = &result.writable<double>()[start];
        for (const BoxCandidate& candidate : candidates) {
            if (candidate.dropped) continue;
            std::copy_n(&data[candidate.row], width, next);
            // MXNet takes a negative first coordinate for a filler, and does not convert its row.
            if (inputCentered != outputCentered && next[boxColumn] >= 0)
                candidate.box.store(next + boxColumn, outputCentered);
            next += width;
        }
    }
    deliver(io, result);
}

void BoxIou::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    Sizes dims;
    for (const Port& boxes : facts.inputs()) {
        if (!boxes.rank()) return;
        facts.equate(boxes[-1], 4, "a box has four numbers");
        for (int axis = 0; axis + 1 < *boxes.rank(); ++axis) dims.push_back(boxes[axis]);
    }
    facts.setShape(facts.output(), dims, "there is a result for each pair of boxes");
}

void BoxIou::run(Execution& io) const {
    const Reals left = io.input(0).reals();
    const Reals right = io.input(1).reals();
    Tensor result = filledLikeOutput(io, 0);
    double* next = result.writable<double>().data();
    for (std::size_t a = 0; a < left.size(); a += 4)
        for (std::size_t b = 0; b < right.size(); b += 4)
            *next++ = DetectedBox::at(&left[a], centered).iou(DetectedBox::at(&right[b], centered));
    deliver(io, result);
}

void BoxDecode::infer(Inference& facts) const {
    requireFourVariances(variances);
    const Port offsets = facts.input(0);
    facts.sameType(facts.ports());
    facts.setRank(offsets, 3, "the offsets are batch × boxes × 4");
    facts.setShape(offsets, {offsets[0], anchorCount(facts, facts.input(1)), 4}, "each anchor has four offsets");
    facts.sameShape({offsets, facts.output()}, "four offsets give a box");
}

void BoxDecode::run(Execution& io) const {
    const Reals offsets = io.input(0).reals();
    const Reals anchors = io.input(1).reals();
    Tensor result = filledLikeOutput(io, 0);
    for (std::size_t at = 0; at < offsets.size(); at += 4)
        DetectedBox::at(&anchors[at % anchors.size()], centeredAnchors)
            .moved(&offsets[at], variances, limit)
            .store(&result.writable<double>()[at]);
    deliver(io, result);
}

void RegionProposal::infer(Inference& facts) const {
    const Port scores = facts.input(0);
    facts.sameType(facts.ports());
    facts.setRank(scores, 4, "the scores are a channels-first image");
    facts.setShape(facts.input(1), {scores[0], scores[1] * 2, scores[2], scores[3]},
                   "each anchor has two scores and four offsets");
    facts.setShape(facts.input(2), {scores[0], 3}, "each image has a height, a width and a scale");
    facts.setShape(facts.output(0), {scores[0] * count, 5}, "each region is an image's number and a box");
    facts.setShape(facts.output(1), {scores[0] * count, 1}, "each region has a score");
}

}  // namespace graphstep
