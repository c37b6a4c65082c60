#include "core/ops/math/ranking.h"

#include "core/kernels/indexing.h"
#include "core/kernels/ranking.h"
#include "core/ops/layers.h"
#include "core/ops/movement.h"

#include <limits>

namespace graphstep {

void TopK::infer(Inference& facts) const {
    const Port data = facts.input(0);
    if (givesValues) facts.sameType({data, facts.output(0)});
    facts.setType(facts.output(givesValues ? 1 : 0), indexType, "indices have this type");
    const auto rank = facts.commonRank(facts.ports(), "sorting keeps the rank");
    if (!rank) return;
    const Size wanted = count.present() ? soleInteger(facts.operand(count), "k") : data[axis];
    facts.requireAtMost(wanted, data[axis], "there must be k elements to pick from");
    for (const Port& result : facts.outputs()) {
        equateOtherAxes(facts, data, result, {axis.resolve(*rank)});
        if (wanted.known() || !count.present())
            facts.equate(result[axis], wanted, "k elements are kept");
        else
            leaveToData(facts, result[axis], "k", "k is known only in a run");
    }
}

LayoutAnswer TopK::under(const LayoutQuestion& question) const {
    TopK moved = *this;
    moved.axis = question.moved(axis);
    return question.allPortsFollow(makeOperator(std::move(moved)),
                                   fmt::format("ranks along {}, wherever that is", question.letter(axis)));
}

void TopK::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const int along = axis.resolve(data.rank());
    Tensor positions = Tensor::allocate(DType::Int64, io.outputExtents(io.hasOutput(0) ? 0 : 1));
    kernels::topPositions(widened(data).view(), along, largest, positions.target());
    io.setOutput(givesValues ? 1 : 0, positions.cast(indexType));
    if (!givesValues) return;
    moveElements(io, [&](auto inputs, const kernels::Target& output) {
        kernels::takeRuns(inputs[0], offsetsAlong(data.extents(), positions, along), 1, output);
    });
}

void NonMaxSuppression::infer(Inference& facts) const {
    const Port boxes = facts.input(0);
    const Port scores = facts.input(1);
    const Port result = facts.output();
    facts.setType(result, DType::Int64, "positions are integers");
    facts.setRank(result, 2, "the picks form a table");
    facts.equate(result[1], 3, "a pick is a batch index, a class and a box");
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
    const double most = number(mostPerClass, "the most boxes for each class", 0);
    const kernels::NmsOptions options{
        most > 0 ? static_cast<std::int64_t>(std::min<double>(most, count)) : 0,
        static_cast<float>(number(overlapThreshold, "the overlap threshold", 0)),
        static_cast<float>(number(scoreThreshold, "the score threshold", -std::numeric_limits<double>::infinity())),
        centred};
    Ints picks;
    for (std::int64_t line = 0; line * count < scores.count(); ++line) {
        const float* itemBoxes = boxes.elements<float>().data() + line / classes * count * 4;
        for (const kernels::KeptBox& box :
             kernels::nonMaxSuppression(itemBoxes, scores.elements<float>().subspan(line * count, count), options))
            picks.insert(picks.end(), {line / classes, line % classes, box.index});
    }
    io.setOutput(0, Tensor::of({std::ssize(picks) / 3, 3}, picks));
}

void BoxSelection::infer(Inference& facts) const {
    const Port scores = facts.input(1);
    const Port count = facts.output(givesScores ? 2 : 1);
    facts.setRank(scores, 1, "the scores are a list");
    facts.setShape(facts.input(0), {scores[0], 4}, "each box is four numbers and has a score");
    for (const Port& port : {facts.output(), count}) facts.setType(port, DType::Int32, "positions are integers");
    facts.setShape(count, {}, "a count is one number");
    if (givesScores) facts.sameType({scores, facts.output(1)});
    const Size length = padded ? soleInteger(facts.operand(most), "the most boxes") : facts.dataDependent("boxes");
    for (const Port& list : {facts.output(), givesScores ? facts.output(1) : Port()}) {
        facts.setRank(list, 1, "the picks are a list");
        if (padded || !list[0].known())
            facts.equate(list[0], length,
                         padded ? "the list is filled up" : "the boxes' overlaps decide how many are kept");
    }
}

void BoxSelection::run(Execution& io) const {
    const auto number = [&](const Operand& operand, std::string_view what, double otherwise) {
        return static_cast<float>(operand.present() ? requireOneElement(io.operand(operand), what).reals()[0]
                                                    : otherwise);
    };
    const std::int64_t limit = requireOneElement(io.operand(most), "the most boxes").integers()[0];
    kernels::NmsOptions options{
        limit, number(overlapThreshold, "the overlap threshold", 0),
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

}  // namespace graphstep
