#include "core/ops/vision/detection_postprocess.h"

#include "core/kernels/non_max_suppression.h"
#include "core/ops/rules.h"

#include <cmath>

namespace graphstep {
namespace {

struct LabeledBox {
    std::int64_t box = 0;
    std::int64_t label = 0;
    float score = 0;
};

std::vector<float> decodedCorners(const DetectionPostProcess& op, const Tensor& offsets, const Tensor& anchors) {
    std::vector<float> corners(anchors.count());
    for (std::int64_t box = 0; box < anchors.extents()[0]; ++box) {
        const float* offset = &offsets.elements<float>()[box * offsets.extents()[2]];
        const float* anchor = &anchors.elements<float>()[box * 4];
        for (const int axis : {0, 1}) {
            const auto center = static_cast<float>(offset[axis] / op.divisors[axis] * anchor[2 + axis] + anchor[axis]);
            const auto half =
                static_cast<float>(std::exp(offset[2 + axis] / op.divisors[2 + axis]) * anchor[2 + axis] / 2);
            corners[box * 4 + axis] = center - half;
            corners[box * 4 + 2 + axis] = center + half;
        }
    }
    return corners;
}

/// Of equal scores, the earlier stays first.
void keepBestBoxes(std::vector<LabeledBox>& boxes, std::size_t count) {
    std::ranges::stable_sort(boxes, std::greater(),
                             [](const LabeledBox& box) { return std::isnan(box.score) ? -HUGE_VALF : box.score; });
    boxes.resize(std::min(boxes.size(), count));
}

}  // namespace

void DetectionPostProcess::infer(Inference& facts) const {
    if (classes < 1 || maxClassesPerBox < 1 || maxBoxes < 0 || maxBoxesPerClass < 0)
        throw Error("its numbers of classes and boxes must be positive");
    const Port offsets = facts.input(0);
    const Port scores = facts.input(1);
    for (const Port& port : facts.ports()) facts.setType(port, DType::Float32, "boxes and scores are float32");
    for (const Port& port : {offsets, scores}) {
        facts.setRank(port, 3, "an image has a row for each box");
        facts.equate(port[0], 1, "it takes one image");
    }
    facts.equate(scores[1], offsets[1], "each box has scores");
    facts.setShape(facts.input(2), {offsets[1], 4}, "each box has an anchor");
    facts.requireAtMost(4, offsets[2], "a box has four offsets");
    facts.requireAtMost(classes, scores[2], "each class has a score");
    facts.requireAtMost(scores[2], Size(classes) + 1, "only the background has a score besides the classes");
    const Size rows = Size(maxBoxes) * maxClassesPerBox;
    facts.setShape(facts.output(0), {1, rows, 4}, "the list has room for the maximum number of boxes");
    for (const int list : {1, 2}) facts.setShape(facts.output(list), {1, rows}, "each box has a class and a score");
    facts.setShape(facts.output(3), {1}, "the boxes are counted");
}

void DetectionPostProcess::run(Execution& io) const {
    const std::vector<float> corners = decodedCorners(*this, io.input(0), io.input(2));
    const std::int64_t boxes = io.input(1).extents()[1];
    const std::int64_t columns = io.input(1).extents()[2];
    const auto scores = io.input(1).elements<float>();
    const auto scored = [&](std::int64_t box, std::int64_t label) {
        return LabeledBox{box, label, scores[(box + 1) * columns - classes + label]};
    };
    const auto bestClasses = [&](std::int64_t box) {
        std::vector<LabeledBox> all;
        for (int label = 0; label < classes; ++label) all.push_back(scored(box, label));
        keepBestBoxes(all, maxClassesPerBox);
        return all;
    };
    const auto keptBoxes = [&](int limit, const std::function<float(std::int64_t)>& scoreOf) {
        std::vector<float> list(boxes);
        for (std::int64_t box = 0; box < boxes; ++box) list[box] = scoreOf(box);
        return kernels::nonMaxSuppression(corners.data(), list,
                                          {limit, iouThreshold, std::nextafter(scoreThreshold, -HUGE_VALF)});
    };

    std::vector<std::vector<LabeledBox>> found;
    if (perClass) {
        std::vector<LabeledBox> all;
        for (int label = 0; boxes > 0 && label < classes; ++label)
            for (const kernels::KeptBox& box :
                 keptBoxes(maxBoxesPerClass, [&](std::int64_t at) { return scored(at, label).score; }))
                all.push_back(scored(box.index, label));
        keepBestBoxes(all, maxBoxes);
        for (const LabeledBox& box : all) found.push_back({box});
    } else {
        for (const kernels::KeptBox& box :
             keptBoxes(maxBoxes, [&](std::int64_t at) { return bestClasses(at)[0].score; }))
            found.push_back(bestClasses(box.index));
    }

    for (const int output : {0, 1, 2}) io.setOutput(output, Tensor::zeros(DType::Float32, io.outputExtents(output)));
    for (std::size_t index = 0; index < found.size(); ++index) {
        std::size_t row = index * (perClass ? 1 : maxClassesPerBox);
        for (const LabeledBox& box : found[index]) {
            std::copy_n(&corners[box.box * 4], 4, &io.output(0).writable<float>()[row * 4]);
            io.output(1).writable<float>()[row] = static_cast<float>(box.label);
            io.output(2).writable<float>()[row++] = box.score;
        }
    }
    io.setOutput(3, Tensor::list<float>({static_cast<float>(found.size())}));
}

}  // namespace graphstep
