#include "core/ir/quantization.h"

#include "core/ir/error.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

template <class T>
std::string leadingEntriesText(std::span<const T> entries, std::size_t most) {
    return fmt::format("{}{}", fmt::join(entries.first(std::min(most, entries.size())), ", "),
                       entries.size() > most ? ", …" : "");
}

}  // namespace

QuantizationPtr makeQuantization(const Reals& scales, Ints zeroPoints, Axis axis) {
    if (scales.empty()) return nullptr;
    if (std::ranges::adjacent_find(zeroPoints, std::not_equal_to()) == zeroPoints.end()) zeroPoints.resize(1);
    return std::make_shared<const Quantization>(Quantization{
        Tensor::list(scales).cast(DType::Float32), Tensor::list(zeroPoints), scales.size() > 1 ? axis : Axis()});
}

void requireMatchingCounts(const Quantization& quantization) {
    if (const std::int64_t zeroPoints = quantization.zeroPoint.count();
        zeroPoints > 1 && zeroPoints != quantization.scale.count())
        throw Error("the scale has {} entries, but the zero point has {}", quantization.scale.count(), zeroPoints);
}

bool sameQuantization(const QuantizationPtr& first, const QuantizationPtr& second) {
    return first == second || (first && second && *first == *second);
}

bool sameScales(const QuantizationPtr& first, const QuantizationPtr& second) {
    return first == second ||
           (first && second && first->scale == second->scale && first->zeroPoint == second->zeroPoint);
}

QuantizationPtr relaidQuantization(const QuantizationPtr& quantization, const LayoutChange& change) {
    if (!quantization || quantization->scale.count() == 1 || !change.changes()) return quantization;
    const int rank = change.from.rank();
    if (quantization->axis.value() < -rank || quantization->axis.value() >= rank) return quantization;
    const char letter = change.from.entries()[quantization->axis.resolve(rank)].primal();
    const std::optional<int> axis = change.to.find(letter);
    if (!axis || change.from.blockOf(letter) != 0 || change.to.blockOf(letter) != 0) return nullptr;
    Quantization moved = *quantization;
    moved.axis = Axis(*axis);
    return std::make_shared<const Quantization>(std::move(moved));
}

std::string scaleText(const Quantization& quantization, std::size_t most) {
    const Tensor scales = quantization.scale.cast(DType::Float32);
    return leadingEntriesText(scales.elements<float>(), most);
}

std::string zeroPointText(const Quantization& quantization, std::size_t most) {
    const Ints zeroPoints = quantization.zeroPoint ? quantization.zeroPoint.integers() : Ints{0};
    return leadingEntriesText<std::int64_t>(zeroPoints, most);
}

}  // namespace graphstep
