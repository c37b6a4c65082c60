#include "core/ops/vision/resize_forms.h"

#include "core/ops/index/gather.h"
#include "core/ops/math/matmul.h"

#include <cmath>

namespace graphstep {
namespace {

using kernels::Interpolation;
using kernels::Sampling;

struct ResizedAxis {
    int axis = 0;
    Dim from;
    Dim to;
    /// Set if positions follow from a given scale, and not from the two sizes.
    std::optional<double> scale;
};

/// For nearest sampling the index that each output picks, and otherwise its weight for each input: (to, from).
Tensor samplingTable(const Sampling& sampling, std::int64_t from, std::int64_t to, std::optional<double> scale) {
    constexpr std::int64_t largestTable = 1 << 24;
    const std::int64_t width = sampling.interpolation == Interpolation::Nearest ? 1 : from;
    if (from < 1 || std::max(from, to) > largestTable / width)
        throw Error("an axis of {} is too long to resize by a table", from);
    Tensor probe = Tensor::zeros(DType::Float32, {1, from, width});
    const std::span<float> elements = probe.writable<float>();
    for (std::int64_t index = 0; index < from; ++index) {
        if (sampling.interpolation == Interpolation::Nearest)
            elements[index] = static_cast<float>(index);
        else
            elements[index * (from + 1)] = 1;
    }
    Tensor table = Tensor::allocate(DType::Float32, {1, to, width});
    kernels::resizeAxis(probe.view(), sampling, {scale.value_or(static_cast<double>(to) / static_cast<double>(from))},
                        table.target());
    return table.reshaped({to, width});
}

bool samplesAlike(const Sampling& own, const Sampling& other, const ResizedAxis& axis) {
    const auto agreeAt = [&](std::int64_t from, std::int64_t to) {
        const Tensor first = samplingTable(own, from, to, axis.scale);
        const Tensor second = samplingTable(other, from, to, std::nullopt);
        return std::ranges::equal(first.elements<float>(), second.elements<float>(),
                                  [](float a, float b) { return std::abs(a - b) < 1e-4F; });
    };
    if (axis.from.constant() && axis.to.constant()) return agreeAt(*axis.from.constant(), *axis.to.constant());
    // By a whole factor, the positions repeat from one input to the next.
    constexpr std::int64_t largestFactor = 64;
    const bool repeats = own.coordinates != kernels::ResizeCoordinates::AlignCorners;
    for (std::int64_t factor = 2; repeats && factor <= largestFactor; ++factor)
        if (axis.from.known() && axis.to == axis.from * factor && axis.scale.value_or(factor) == factor)
            return agreeAt(1, factor) && agreeAt(7, 7 * factor) && agreeAt(40, 40 * factor);
    return !axis.scale && own.coordinates == other.coordinates && !own.antialias &&
           (own.interpolation == Interpolation::Linear ||
            (own.interpolation == Interpolation::Nearest && own.rounding == other.rounding));
}

std::vector<ResizedAxis> changedAxes(const Resize& op, const std::vector<int>& axes, const Lowering& lowering) {
    const Shape& from = lowering.shape(lowering.input(0));
    const Shape& to = lowering.outputShape();
    const bool byScales =
        op.scales.present() && !op.samplesBySizes && lowering.ports().operand(op.scales).count() != Dim(0);
    const Tensor scales = lowering.ports().value(op.scales);
    if (byScales && !scales) throw Error("its scales must be constants");
    std::vector<ResizedAxis> changed;
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const ResizedAxis axis{axes[index], from[axes[index]], to[axes[index]],
                               byScales ? std::optional(scales.reals().at(index)) : std::nullopt};
        if (axis.scale ? axis.scale != 1 : !axis.from.known() || axis.from != axis.to) changed.push_back(axis);
    }
    std::ranges::sort(changed, {}, &ResizedAxis::axis);
    return changed;
}

/// The result's sizes on `wanted` axes: from the operator's own list if that has them, since they may be computed.
ValueId resultSizes(const Resize& op, const std::vector<int>& axes, const Ints& wanted, Lowering& lowering) {
    Shape sizes;
    Ints picks;
    for (const std::int64_t axis : wanted) {
        sizes.push_back(lowering.outputShape()[axis]);
        if (const auto found = std::ranges::find(axes, axis); found != axes.end())
            picks.push_back(found - axes.begin());
    }
    const bool isListed =
        lowering.ports().operand(op.sizes).count() == Dim(std::ssize(axes)) && picks.size() == wanted.size();
    if (!isListed || Fact{.shape = sizes}.extents()) return lowering.sizeList(sizes);
    return lowering.add(Gather{}, {lowering.operand(op.sizes), lowering.integers(picks)});
}

/// Takes one axis, or two neighbours, as the rows and columns of NHWC images. That needs no transpose in any layout.
ValueId asImages(Resize image, const Resize& op, const std::vector<int>& axes, const std::vector<ResizedAxis>& changed,
                 Lowering& lowering) {
    const ValueId data = lowering.input(0);
    const Shape& shape = lowering.shape(data);
    const bool isImages = shape.size() == 4 && changed.front().axis > 0 && changed.back().axis < 3;
    const int first = isImages ? 1 : std::min(changed.front().axis, lowering.rank(data) - 2);
    if (first < 0 || changed.back().axis > first + 1) return {};
    image.sizes = lowering.asOperand(resultSizes(op, axes, {first, first + 1}, lowering));
    if (isImages) return lowering.spell(image, {data});
    const auto countOf = [](auto begin, auto end) { return Fact{.shape = Shape(begin, end)}.count(); };
    const Shape images{countOf(shape.begin(), shape.begin() + first), shape[first], shape[first + 1],
                       countOf(shape.begin() + first + 2, shape.end())};
    return lowering.reshape(lowering.spell(image, {lowering.reshape(data, images)}), lowering.outputShape());
}

/// Whether nearest sampling picks the same elements however a runtime rounds their positions.
bool hasNoCloseCall(const Sampling& sampling, const ResizedAxis& axis) {
    const auto from = axis.from.constant();
    const auto to = axis.to.constant();
    if (sampling.interpolation != Interpolation::Nearest || !from || !to) return true;
    if (sampling.coordinates == kernels::ResizeCoordinates::AlignCorners)
        return *to < 2 || (*to - 1) % 2 == 1 || (*from - 1) % (*to - 1) == 0;
    const double scale = static_cast<double>(*to) / static_cast<double>(*from);
    return *to % *from == 0 || samplingTable(sampling, *from, *to, scale * (1 - 1e-6)) ==
                                   samplingTable(sampling, *from, *to, scale * (1 + 1e-6));
}

std::vector<Sampling> samplingsLike(const Sampling& own) {
    using enum kernels::ResizeCoordinates;
    using enum kernels::NearestRounding;
    Sampling plain = own;
    plain.stepsInFloat32 = false;
    plain.positionParts = 0;
    std::vector<Sampling> all{plain};
    if (own.interpolation != Interpolation::Nearest) return all;
    for (const auto& [coordinates, rounding] :
         {std::pair{HalfPixel, HalfUp}, {HalfPixel, HalfDown}, {Asymmetric, Floor}})
        all.push_back({.coordinates = coordinates, .rounding = rounding});
    return all;
}

ValueId byTables(const Resize& op, const std::vector<ResizedAxis>& changed, Lowering& lowering) {
    ValueId result = lowering.input(0);
    for (const auto& [axis, from, to, scale] : changed) {
        if (!to.constant()) throw Error("the size {} is not a fixed number", (from.constant() ? to : from).display());
        const Tensor table = samplingTable(op, lowering.extent(result, Axis(axis)), *to.constant(), scale);
        if (op.interpolation == Interpolation::Nearest) {
            result = lowering.add(Gather{Axis(axis)}, {result, lowering.integers(table.integers())});
            continue;
        }
        if (!isFloat(lowering.dtype(result))) return {};
        lowering.differsWhere("a resized line holds NaN or infinity");
        Ints order = Permutation::identity(lowering.rank(result)).integers();
        std::swap(order[axis], order.back());
        const ValueId weights = lowering.constant(table.cast(lowering.dtype(result)));
        result = lowering.transpose(lowering.add(Dense{}, {lowering.transpose(result, order), weights}), order);
    }
    return result;
}

}  // namespace

ValueId loweredResize(const Resize& op, const std::vector<int>& axes, Lowering& lowering) {
    const ValueId data = lowering.input(0);
    const std::vector<ResizedAxis> changed = changedAxes(op, axes, lowering);
    if (changed.empty()) return data;
    const auto isAlike = [&](const Sampling& other) {
        return std::ranges::all_of(changed, [&](const ResizedAxis& axis) { return samplesAlike(op, other, axis); });
    };
    const int rank = lowering.rank(data);
    if (op.interpolation != Interpolation::Cubic)
        for (const auto& [alignsCorners, halfPixel] : {std::pair{false, false}, {false, true}, {true, false}})
            if (const Resize image = imageResize(op.interpolation, alignsCorners, halfPixel); lowering.offer())
                return isAlike(image) ? asImages(image, op, axes, changed, lowering) : ValueId();
    for (const Sampling& sampling : samplingsLike(op)) {
        if (!lowering.offer()) continue;
        // Runtimes blend only along the axes after the batch and the channels.
        if (!isAlike(sampling) || (op.interpolation != Interpolation::Nearest && changed.front().axis < 2) ||
            !std::ranges::all_of(changed, std::bind_front(hasNoCloseCall, sampling)))
            return {};
        Resize plain{sampling};
        plain.sizes = lowering.asOperand(resultSizes(op, axes, Permutation::identity(rank).integers(), lowering));
        return lowering.spell(plain, {data});
    }
    return byTables(op, changed, lowering);
}

}  // namespace graphstep
