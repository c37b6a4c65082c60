#include "core/ops/vision/non_max_suppression.h"

#include "core/kernels/non_max_suppression.h"
#include "core/ops/layers.h"
#include "core/ops/movement.h"

#include <limits>

namespace graphstep {
namespace {

struct ScoredBox {
    float score = 0;
    std::int64_t label = 0;
    const float* corners = nullptr;
};

}  // namespace

void NonMaxSuppression::infer(Inference& facts) const {
    const Port boxes = facts.input(0);
    const Port scores = facts.input(1);
    const Port result = facts.output();
    facts.setType(result, DType::Int64, "positions are integers");
    facts.setRank(result, 2, "the selected boxes form a matrix");
    facts.equate(result[1], 3, "a selected box is a batch index, a class and a box");
    leaveToData(facts, result[0], "boxes", "the boxes' overlaps decide how many are kept");
    facts.setRank(boxes, 3, "boxes come as batch × box × 4");
    facts.setRank(scores, 3, "scores come as batch × class × box");
    facts.equate(boxes[2], 4, "a box is four numbers");
    facts.equate(boxes[0], scores[0], "boxes and scores share the batch");
    facts.equate(boxes[1], scores[2], "each box has a score in each class");
}

void NonMaxSuppression::run(Execution& io) const {
    const auto number = [&](const Operand& operand, std::string_view what, double otherwise) {
        const Tensor& given = io.operand(operand);
        return given.count() == 0 ? otherwise : requireOneElement(given, what).reals()[0];
    };
    const Tensor boxes = io.input(0).cast(DType::Float32);
    const Tensor scores = io.input(1).cast(DType::Float32);
    const std::int64_t classes = scores.extents()[1];
    const std::int64_t count = scores.extents()[2];
    const double maxBoxes = number(maxBoxesPerClass, "the max number of boxes per class", 0);
    const kernels::NmsOptions options{
        maxBoxes > 0 ? static_cast<std::int64_t>(std::min<double>(maxBoxes, count)) : 0,
        static_cast<float>(number(iouThreshold, "the IoU threshold", 0)),
        static_cast<float>(number(scoreThreshold, "the score threshold", -std::numeric_limits<double>::infinity())),
        centered};
    Ints picks;
    for (std::int64_t line = 0; line * count < scores.count(); ++line) {
        const float* itemBoxes = boxes.elements<float>().data() + line / classes * count * 4;
        for (const kernels::KeptBox& box :
             kernels::nonMaxSuppression(itemBoxes, scores.elements<float>().subspan(line * count, count), options))
            picks.insert(picks.end(), {line / classes, line % classes, box.index});
    }
    io.setOutput(0, Tensor::of({std::ssize(picks) / 3, 3}, picks));
}

void SingleClassNms::infer(Inference& facts) const {
    const Port scores = facts.input(1);
    const Port count = facts.output(givesScores ? 2 : 1);
    facts.setRank(scores, 1, "the scores are a list");
    facts.setShape(facts.input(0), {scores[0], 4}, "each box is four numbers and has a score");
    for (const Port& port : {facts.output(), count}) facts.setType(port, DType::Int32, "positions are integers");
    facts.setShape(count, {}, "a count is one number");
    if (givesScores) facts.sameType({scores, facts.output(1)});
    const Size length =
        padded ? soleInteger(facts.operand(maxBoxes), "the max number of boxes") : facts.dataDependent("boxes");
    for (const Port& list : {facts.output(), givesScores ? facts.output(1) : Port()}) {
        facts.setRank(list, 1, "the selected boxes are a list");
        if (padded || !list[0].known())
            facts.equate(list[0], length,
                         padded ? "the list is padded to the limit" : "the boxes' overlaps decide how many are kept");
    }
}

void SingleClassNms::run(Execution& io) const {
    const auto number = [&](const Operand& operand, std::string_view what, double otherwise) {
        return static_cast<float>(operand.present() ? requireOneElement(io.operand(operand), what).reals()[0]
                                                    : otherwise);
    };
    const std::int64_t limit = requireOneElement(io.operand(maxBoxes), "the max number of boxes").integers()[0];
    kernels::NmsOptions options{
        limit, number(iouThreshold, "the IoU threshold", 0),
        number(scoreThreshold, "the score threshold", -std::numeric_limits<double>::infinity())};
    const Tensor boxes = io.input(0).cast(DType::Float32);
    const Tensor scores = io.input(1).cast(DType::Float32);
    options.sigma = number(sigma, "sigma", 0);
    if (options.sigma > 0 && !dropsWhenSoft) options.iouThreshold = std::numeric_limits<float>::infinity();
    const auto kept = kernels::nonMaxSuppression(boxes.elements<float>().data(), scores.elements<float>(), options);
    Tensor positions = Tensor::zeros(DType::Int32, {padded ? limit : std::ssize(kept)});
    Tensor keptScores = Tensor::zeros(DType::Float32, positions.extents());
    for (std::size_t i = 0; i < kept.size(); ++i) {
        positions.writable<std::int32_t>()[i] = static_cast<std::int32_t>(kept[i].index);
        keptScores.writable<float>()[i] = kept[i].score;
    }
    io.setOutput(0, positions);
    if (givesScores) io.setOutput(1, keptScores.cast(io.input(1).dtype()));
    io.setOutput(givesScores ? 2 : 1, Tensor::scalar(static_cast<std::int32_t>(kept.size())));
}

void CombinedNms::infer(Inference& facts) const {
    const Port boxes = facts.input(0);
    const Port scores = facts.input(1);
    facts.setRank(scores, 3, "scores come as image × box × class");
    facts.setShape(boxes, {scores[0], scores[1], {}, 4}, "each box is four numbers and has scores");
    facts.requireBroadcastsTo(boxes[2], scores[2], "each class has its own box, or all share one");
    Size length = soleInteger(facts.operand(maxBoxes), "the max number of boxes");
    if (limitedByClasses)
        length =
            min(length, soleInteger(facts.operand(maxBoxesPerClass), "the max number of boxes per class") * scores[2]);
    for (int index = 0; index < 4; ++index)
        facts.setType(facts.output(index), index < 3 ? DType::Float32 : DType::Int32, "the results have fixed types");
    constexpr std::string_view reason = "each image's list is padded to the limit";
    facts.setShape(facts.output(0), {scores[0], length, 4}, reason);
    for (const int index : {1, 2}) facts.setShape(facts.output(index), {scores[0], length}, reason);
    facts.setShape(facts.output(3), {scores[0]}, "each image has a count");
}

void CombinedNms::run(Execution& io) const {
    const auto number = [&](const Operand& operand) {
        return static_cast<float>(requireOneElement(io.operand(operand), "a threshold").reals()[0]);
    };
    const kernels::NmsOptions options{
        requireOneElement(io.operand(maxBoxesPerClass), "the max number of boxes per class").integers()[0],
        number(iouThreshold), number(scoreThreshold)};
    const Tensor boxes = transposed(io.input(0).cast(DType::Float32), {0, 2, 1, 3});
    const Tensor scores = transposed(io.input(1).cast(DType::Float32), {0, 2, 1});
    const std::int64_t classes = scores.extents()[1];
    const std::int64_t count = scores.extents()[2];
    const std::int64_t variants = boxes.extents()[1];
    Tensor keptBoxes = Tensor::zeros(DType::Float32, io.outputExtents(0));
    const std::int64_t length = keptBoxes.extents()[1];
    Tensor keptScores = Tensor::zeros(DType::Float32, {scores.extents()[0], length});
    Tensor keptClasses = Tensor::zeros(DType::Float32, keptScores.extents());
    Tensor counts = Tensor::zeros(DType::Int32, {scores.extents()[0]});
    for (std::int64_t image = 0; image < counts.count() && scores.count() > 0; ++image) {
        std::vector<ScoredBox> found;
        for (std::int64_t label = 0; label < classes; ++label) {
            const float* corners = boxes.elements<float>().data() + (image * variants + label % variants) * count * 4;
            const auto own = scores.elements<float>().subspan((image * classes + label) * count, count);
            for (const kernels::KeptBox& box : kernels::nonMaxSuppression(corners, own, options))
                found.push_back({box.score, label, corners + 4 * box.index});
        }
        std::ranges::stable_sort(found, std::greater(), &ScoredBox::score);
        found.resize(std::min(std::ssize(found), length));
        counts.writable<std::int32_t>()[image] = static_cast<std::int32_t>(found.size());
        for (std::int64_t place = image * length; const ScoredBox& box : found) {
            std::transform(box.corners, box.corners + 4, &keptBoxes.writable<float>()[4 * place],
                           [&](float corner) { return clips ? std::clamp(corner, 0.0F, 1.0F) : corner; });
            keptScores.writable<float>()[place] = box.score;
            keptClasses.writable<float>()[place++] = static_cast<float>(box.label);
        }
    }
    for (int index = 0; const Tensor& result : {keptBoxes, keptScores, keptClasses, counts})
        io.setOutput(index++, result);
}

}  // namespace graphstep
