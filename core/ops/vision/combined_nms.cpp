#include "core/ops/vision/combined_nms.h"

#include "core/kernels/ranking.h"
#include "core/ops/layers.h"
#include "core/ops/movement.h"

namespace graphstep {
namespace {

struct ScoredBox {
    float score = 0;
    std::int64_t label = 0;
    const float* corners = nullptr;
};

}  // namespace

void CombinedNms::infer(Inference& facts) const {
    const Port boxes = facts.input(0);
    const Port scores = facts.input(1);
    facts.setRank(scores, 3, "scores come as image × box × class");
    facts.setShape(boxes, {scores[0], scores[1], {}, 4}, "each box is four numbers and has scores");
    facts.requireBroadcastsTo(boxes[2], scores[2], "each class has its own box, or all share one");
    Size length = soleInteger(facts.operand(most), "the most boxes");
    if (limitedByClasses)
        length = min(length, soleInteger(facts.operand(mostPerClass), "the most boxes of a class") * scores[2]);
    for (int index = 0; index < 4; ++index)
        facts.setType(facts.output(index), index < 3 ? DType::Float32 : DType::Int32, "the results have fixed types");
    constexpr std::string_view reason = "each image's list is filled up";
    facts.setShape(facts.output(0), {scores[0], length, 4}, reason);
    for (const int index : {1, 2}) facts.setShape(facts.output(index), {scores[0], length}, reason);
    facts.setShape(facts.output(3), {scores[0]}, "each image has a count");
}

void CombinedNms::run(Execution& io) const {
    const auto number = [&](const Operand& operand) {
        return static_cast<float>(requireOneElement(io.operand(operand), "a threshold").reals()[0]);
    };
    const kernels::NmsOptions options{
        requireOneElement(io.operand(mostPerClass), "the most boxes of a class").integers()[0],
        number(overlapThreshold), number(scoreThreshold)};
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
