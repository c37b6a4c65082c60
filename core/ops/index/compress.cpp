#include "core/ops/index/compress.h"

#include "core/ops/index/non_zero.h"
#include "core/ops/movement.h"

namespace graphstep {

std::optional<int> inferSelectedSlices(Inference& facts, std::optional<Axis> axis) {
    const Port data = facts.input(0);
    const Port result = facts.output();
    facts.sameType({data, result});
    if (!axis) {
        facts.setRank(result, 1, "the input is flattened");
        return 0;
    }
    const auto rank = facts.commonRank({data, result}, "selecting keeps the rank");
    if (!rank) return std::nullopt;
    equateOtherAxes(facts, data, result, {axis->resolve(*rank)});
    return axis->resolve(*rank);
}

std::pair<Tensor, int> slicedInput(const Tensor& data, std::optional<Axis> axis) {
    return axis ? std::pair(data, axis->resolve(data.rank())) : std::pair(data.reshaped({data.count()}), 0);
}

void Compress::infer(Inference& facts) const {
    facts.setRank(facts.input(1), 1, "the condition is a list");
    const auto along = inferSelectedSlices(facts, axis);
    if (!along) return;
    const Tensor* flags = facts.input(1).fact().exact();
    if (const Ints kept = flags && flags->count() <= maxFoldedElements ? nonZeroPositions(*flags) : Ints();
        !kept.empty())
        facts.requireAtMost(kept.back() + 1, axis ? facts.input(0)[*along] : facts.input(0).count(),
                            "each true condition needs a slice");
    countNonZeros(facts, facts.output()[*along], facts.input(1), "kept", "a slice is kept for each true condition");
}

void Compress::run(Execution& io) const {
    const auto [data, along] = slicedInput(io.input(0), axis);
    const Ints kept = nonZeroPositions(io.input(1));
    if (!kept.empty()) checkedIndex(kept.back(), data.extents()[along]);
    io.setOutput(0, slicesAt(data, along, kept));
}

}  // namespace graphstep
