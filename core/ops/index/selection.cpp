#include "core/ops/index/selection.h"

#include "core/kernels/ranking.h"
#include "core/ops/layers.h"
#include "core/ops/movement.h"

#include <map>

namespace graphstep {
namespace {

Ints nonZeroPositions(const Tensor& tensor) {
    const Tensor flags = tensor.cast(DType::Bool);
    Ints positions;
    std::int64_t position = 0;
    for (const std::uint8_t flag : flags.elements<std::uint8_t>()) {
        if (flag != 0) positions.push_back(position);
        ++position;
    }
    return positions;
}

void countNonZeros(Inference& facts, const Size& count, const Port& flags, std::string_view label,
                   std::string_view reason) {
    const Tensor* exact = flags.fact().exact();
    if (exact && exact->count() <= maxFoldedElements)
        facts.equate(count, std::ssize(nonZeroPositions(*exact)), reason);
    else
        leaveToData(facts, count, label, reason);
}

/// States all of the result's shape but the size along the axis, which it gives. Nothing while the rank is unknown.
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

std::vector<std::uint64_t> keysOfElements(const Tensor& tensor) {
    if (tensor.dtype() != DType::String) return kernels::orderKeys(widened(tensor).view());
    std::vector<std::string_view> sorted(tensor.strings().begin(), tensor.strings().end());
    std::sort(sorted.begin(), sorted.end());
    std::vector<std::uint64_t> keys;
    for (const std::string& text : tensor.strings())
        keys.push_back(std::lower_bound(sorted.begin(), sorted.end(), text) - sorted.begin());
    return keys;
}

}  // namespace

void NonZero::infer(Inference& facts) const {
    const Port result = facts.output();
    facts.setType(result, DType::Int64, "coordinates are integers");
    facts.setRank(result, 2, "the coordinates form a table");
    if (const auto rank = facts.input(0).rank())
        facts.equate(result[rowPerElement ? 1 : 0], *rank,
                     rowPerElement ? "there is a column for each axis" : "there is a row for each axis");
    countNonZeros(facts, result[rowPerElement ? 0 : 1], facts.input(0), "nonzero",
                  fmt::format("there is a {} for each element that is not zero", rowPerElement ? "row" : "column"));
}

void NonZero::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const Ints positions = nonZeroPositions(data);
    const Ints strides = stridesOf(data.extents());
    Tensor result = Tensor::allocate(DType::Int64, {data.rank(), std::ssize(positions)});
    auto next = result.writable<std::int64_t>().begin();
    for (int axis = 0; axis < data.rank(); ++axis)
        for (const std::int64_t position : positions) *next++ = position / strides[axis] % data.extents()[axis];
    io.setOutput(0, rowPerElement ? transposed(result, {1, 0}) : result);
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

void Unique::infer(Inference& facts) const {
    for (int index = 1; index < facts.outputCount(); ++index) {
        facts.setType(facts.output(index), DType::Int64, "positions and counts are integers");
        facts.setRank(facts.output(index), 1, "positions and counts are lists");
    }
    const auto along = inferSelectedSlices(facts, axis);
    if (!along) return;
    const Size slices = axis ? facts.input(0)[*along] : facts.input(0).count();
    facts.equate(facts.output(2)[0], slices, "each slice of the input has an entry");
    const Size distinct = facts.dataDependent("unique");
    for (const Size& size : {facts.output()[*along], facts.output(1)[0], facts.output(3)[0]})
        if (!size.known()) facts.equate(size, distinct, "each distinct slice has an entry");
}

void Unique::run(Execution& io) const {
    const auto [data, along] = slicedInput(io.input(0), axis);
    const std::vector<std::uint64_t> keys = keysOfElements(data);
    const std::int64_t extent = data.extents()[along];
    const std::int64_t inner = stridesOf(data.extents())[along];
    if (extent > data.count() && extent > maxFoldedElements)
        throw Error("there are {} slices with nothing in them", extent);
    std::vector<std::vector<std::uint64_t>> slices(extent);
    for (std::int64_t i = 0; i < data.count(); ++i) slices[i / inner % extent].push_back(keys[i]);
    std::map<std::vector<std::uint64_t>, Ints> occurrences;
    for (std::int64_t i = 0; i < extent; ++i) occurrences[std::move(slices[i])].push_back(i);

    std::vector<Ints> groups;
    groups.reserve(occurrences.size());
    for (auto& entry : occurrences) groups.push_back(std::move(entry.second));
    if (!sorted) std::sort(groups.begin(), groups.end());
    Ints firsts;
    Ints counts;
    Ints groupOf(extent);
    for (const Ints& group : groups) {
        for (const std::int64_t slice : group) groupOf[slice] = std::ssize(firsts);
        firsts.push_back(group.front());
        counts.push_back(std::ssize(group));
    }
    io.setOutput(0, slicesAt(data, along, firsts));
    io.setOutput(1, Tensor::list(firsts));
    io.setOutput(2, Tensor::list(groupOf));
    io.setOutput(3, Tensor::list(counts));
}

}  // namespace graphstep
