#include "core/ops/vision/resize.h"

#include "core/kernels/quantize.h"
#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/nn/window.h"
#include "core/ops/vision/resize_forms.h"

#include <cmath>

namespace graphstep {
namespace {

std::vector<int> resizedAxes(const Resize& op, int rank) {
    std::vector<int> axes = resolvedAxes(op.axes, rank);
    if (!axes.empty()) return axes;
    if (!op.layout.defined()) return Permutation::identity(rank).order();
    for (const char letter : plainLayout(op.layout, "NC").without("NC").primals()) {
        if (op.layout.blockOf(letter) != 0) throw Error("it cannot resize {}, which is split into blocks", letter);
        axes.push_back(*op.layout.find(letter));
    }
    return axes;
}

std::int64_t flooredProduct(std::int64_t size, float scale) {
    const float product = static_cast<float>(size) * scale;
    if (product > 1e18F) throw Error("{} times {} is too large a size", size, scale);
    return static_cast<std::int64_t>(product);
}

/// A small fraction that gives what float32 arithmetic does, at any size that an image is likely to have.
std::optional<std::pair<std::int64_t, std::int64_t>> faithfulFraction(float scale) {
    constexpr std::int64_t largestTried = 16384;
    for (std::int64_t denominator = 1; denominator <= 256 && scale < 1e6F; ++denominator) {
        const std::int64_t numerator = std::llround(static_cast<double>(scale) * denominator);
        const double fraction = static_cast<double>(numerator) / denominator;
        if (static_cast<float>(fraction) != scale) continue;
        for (std::int64_t size = 1; fraction != scale && size <= largestTried; ++size)
            if (flooredProduct(size, scale) != size * numerator / denominator) return std::nullopt;
        return std::pair(numerator, denominator);
    }
    return std::nullopt;
}

/// Where rounding in float32 decides, no formula is right at every size, so the result gets a symbol of its own.
Size scaledSize(Inference& facts, const Size& size, std::optional<double> scale, int axis) {
    if (scale && (std::isnan(*scale) || *scale <= 0 || *scale >= 1e18))
        throw Error("a size cannot be scaled by {}", *scale);
    const auto fraction = scale ? faithfulFraction(static_cast<float>(*scale)) : std::nullopt;
    Size formula = fraction ? floorDiv(size * fraction->first, fraction->second) : Size();
    if (scale && size.constant() && scale != 1) {
        const std::int64_t result = flooredProduct(*size.constant(), static_cast<float>(*scale));
        if (formula.constant() == result) return formula;
        const Element exact = Element::ofReal(static_cast<float>(*scale));
        return floorDiv(size * exact.numerator, exact.denominator).withValue(result);
    }
    return fraction || !size.known() ? formula : facts.dataDependent(fmt::format("size{}", axis));
}

double commonScale(AspectPolicy aspect, const Ints& from, const Ints& to) {
    Reals scales;
    for (std::size_t index = 0; index < from.size(); ++index) {
        if (from[index] < 1 || to[index] < 0 || to[index] > 1e9)
            throw Error("{} cannot be resized to {}", from[index], to[index]);
        scales.push_back(static_cast<double>(to[index]) / static_cast<double>(from[index]));
    }
    return scales.empty() ? 1 : aspect == AspectPolicy::NotLarger ? std::ranges::min(scales) : std::ranges::max(scales);
}

void inferFromScales(Inference& facts, const Port& scales, const std::vector<int>& axes) {
    const auto exact = scales.reals();
    const auto elements = scales.elements();
    for (std::size_t index = 0; elements && index < axes.size(); ++index) {
        const Element& element = (*elements)[index];
        std::optional<double> scale;
        if (exact)
            scale = (*exact)[index];
        else if (element.numerator.constant() && element.denominator.constant())
            scale = static_cast<double>(*element.numerator.constant()) /
                    static_cast<double>(*element.denominator.constant());
        else if (!element.known())
            continue;
        facts.equate(facts.output()[axes[index]], scaledSize(facts, facts.input(0)[axes[index]], scale, axes[index]),
                     "the size is scaled in float32 and rounded down");
    }
}

void inferFromSizes(Inference& facts, const Port& sizes, const std::vector<int>& axes, AspectPolicy aspect) {
    if (aspect == AspectPolicy::Stretch) {
        const auto given = sizes.integers();
        for (std::size_t index = 0; given && index < axes.size(); ++index)
            facts.equate(facts.output()[axes[index]], (*given)[index], "the size is given");
        return;
    }
    Ints from;
    for (const int axis : axes)
        if (const auto size = facts.input(0)[axis].constant()) from.push_back(*size);
    const auto given = sizes.constants();
    if (!given || from.size() != axes.size()) return;
    const double scale = commonScale(aspect, from, *given);
    for (std::size_t index = 0; index < axes.size(); ++index)
        facts.equate(facts.output()[axes[index]], std::llround(scale * static_cast<double>(from[index])),
                     "one scale fits all axes to the given sizes");
}

/// A list with an entry for each axis, or two such lists, in the new layout. A block gets `neutral`.
Operand rearrangedOperand(const Operand& operand, const LayoutChange& change, std::optional<double> neutral) {
    if (!operand.present() || operand.literal().count() == 0) return operand;
    const Reals old = operand.literal().reals();
    if (old.size() % change.from.rank() != 0) throw Error("has a list that does not match its axes");
    Reals list;
    for (std::size_t first = 0; first < old.size(); first += change.from.rank()) {
        for (const Layout::Entry& entry : change.to.entries()) {
            const double value = old[first + change.from.find(entry.primal()).value_or(0)];
            if (change.from.blockOf(entry.primal()) + change.to.blockOf(entry.primal()) > 0 && value != neutral)
                throw Error("resizes {}, which is split into blocks", entry.primal());
            list.push_back(value);
        }
    }
    return Operand(Tensor::list(list).cast(operand.literal().dtype()));
}

}  // namespace

void Resize::infer(Inference& facts) const {
    const Ports ports{facts.input(0), facts.output()};
    if (resultType == DType::Unknown) facts.sameType(ports);
    facts.setType(ports[1], resultType, "resampling gives this type");
    const auto given = [&](const Operand& operand) {
        const Port port = facts.operand(operand);
        return port.fact().count() == Dim(0) ? Port() : port;
    };
    const Port byScales = given(scales);
    const Port toSizes = given(sizes);
    const Port list = toSizes.present() ? toSizes : byScales;
    if (!list.present()) throw Error("it has neither scales nor sizes");
    if (byScales.count().constant() && toSizes.count().constant()) throw Error("it has both scales and sizes");
    if (layout.defined()) facts.setRank(ports[0], layout.rank(), fmt::format("the layout is {}", layout.text()));
    if (const auto count = list.count().constant(); count && axes.empty() && !layout.defined())
        facts.setRank(ports[0], static_cast<int>(std::min<std::int64_t>(*count, maxRank + 1)),
                      "each axis has a scale or a size");
    const auto rank = facts.commonRank(ports, "resizing keeps the rank");
    if (!rank) return;
    const std::vector<int> resized = resizedAxes(*this, *rank);
    for (int axis = 0; axis < *rank; ++axis)
        if (std::ranges::count(resized, axis) == 0)
            facts.equate(ports[1][axis], ports[0][axis], "this axis is not resized");
    const auto count = list.count().constant();
    if (!count) return;
    if (*count != resized.size())
        throw Error("{} axes are resized, but {} scales or sizes are given", resized.size(), *count);
    if (toSizes.present())
        inferFromSizes(facts, toSizes, resized, aspect);
    else
        inferFromScales(facts, byScales, resized);
}

LayoutAnswer Resize::under(const LayoutQuestion& question) const {
    Resize moved = *this;
    const auto computed = [](const Operand& operand) { return operand.present() && !operand.literal(); };
    const bool crops = coordinates == kernels::ResizeCoordinates::Region;
    if (!question.change.changes()) return question.dataFollows(makeOperator(moved), "resizes each axis by itself");
    if (layout.defined() && axes.empty()) {
        moved.layout = SlidingWindow{.layout = layout}.layoutUnder(question);
    } else if (!axes.empty() || computed(scales) || computed(sizes) || (crops && computed(region))) {
        moved.axes = question.moved(axes.empty() ? Permutation::identity(question.rank()).integers() : axes);
    } else {
        moved.scales = rearrangedOperand(scales, question.change, 1);
        moved.sizes = rearrangedOperand(sizes, question.change, std::nullopt);
        if (crops) moved.region = rearrangedOperand(region, question.change, std::nullopt);
    }
    return question.dataFollows(makeOperator(moved), "resizes each axis by itself");
}

void Resize::run(Execution& io) const {
    const Extents extents = io.outputExtents();
    Tensor data = io.input(0);
    if (data.count() == 0) throw Error("an empty tensor cannot be resized to {}", extentsText(extents));
    const std::vector<int> resized = resizedAxes(*this, data.rank());
    const auto listOf = [&](const Operand& operand) {
        return io.operand(operand) ? io.operand(operand).reals() : Reals();
    };
    const bool crops = coordinates == kernels::ResizeCoordinates::Region;
    const Reals bounds = crops ? listOf(region) : Reals();
    if (!bounds.empty() && bounds.size() != 2 * resized.size())
        throw Error("the region needs a start and an end for each axis");
    Reals factors = samplesBySizes ? Reals() : listOf(scales);
    if (factors.empty()) {
        Ints from;
        for (const int axis : resized) {
            from.push_back(data.extents()[axis]);
            factors.push_back(static_cast<double>(extents[axis]) / static_cast<double>(from.back()));
        }
        if (aspect != AspectPolicy::Stretch)
            std::ranges::fill(factors, commonScale(aspect, from, io.operand(sizes).integers()));
    }
    if (crops || interpolation != kernels::Interpolation::Nearest || data.dtype() == DType::String)
        data = data.cast(realTypeFor(data.dtype()));
    // The last axes are resized one element at a time, so they go first, before the tensor has grown.
    for (int axis = data.rank() - 1; axis >= 0; --axis) {
        const std::size_t index = std::ranges::find(resized, axis) - resized.begin();
        if (index == resized.size() || (factors[index] == 1 && bounds.empty())) continue;
        const kernels::AxisScale how{factors[index], bounds.empty() ? 0 : bounds[index],
                                     bounds.empty() ? 1 : bounds[resized.size() + index]};
        Extents next = data.extents();
        next[axis] = extents[axis];
        const Tensor result = Tensor::allocate(data.dtype(), next);
        kernels::resizeAxis(asLines(data, axis, axis + 1).view(), *this, how, asLines(result, axis, axis + 1).target());
        data = result;
    }
    // A cubic filter overshoots, and an integer must then saturate.
    if (isInteger(io.outputType()) && interpolation == kernels::Interpolation::Cubic)
        return kernels::quantize(data.view(), Tensor::scalar(1.0F).view(), {}, io.output().target());
    deliver(io, data);
}

std::string Resize::summary(const PortFacts&) const {
    using enum kernels::Interpolation;
    return interpolation == Nearest ? "nearest" : interpolation == Linear ? "linear" : "cubic";
}

Resize imageResize(kernels::Interpolation interpolation, bool alignsCorners, bool halfPixelCenters) {
    using enum kernels::ResizeCoordinates;
    if (alignsCorners && halfPixelCenters) throw Error("it cannot align both the corners and the pixels' centres");
    Resize op;
    op.layout = Layout("NHWC");
    op.interpolation = interpolation;
    op.stepsInFloat32 = true;
    op.coordinates = alignsCorners ? AlignCorners : Asymmetric;
    if (halfPixelCenters) op.coordinates = interpolation == kernels::Interpolation::Nearest ? PixelCenter : HalfPixel;
    op.rounding = alignsCorners ? kernels::NearestRounding::HalfUp : kernels::NearestRounding::Floor;
    if (interpolation == kernels::Interpolation::Cubic) {
        op.positionParts = 1024;
        op.cubicCoefficient = halfPixelCenters ? -0.5 : -0.75;
        op.excludesOutside = halfPixelCenters;
    }
    return op;
}

OperatorPtr Resize::canonical(const PortFacts& ports) const {
    Resize op = *this;
    for (Operand* list : {&op.scales, &op.sizes, &op.region}) {
        if (const Tensor known = ports.value(*list)) *list = Operand(known);
        if (ports.operand(*list).count() == Dim(0)) *list = {};
    }
    if (coordinates != kernels::ResizeCoordinates::Region) op.region = {};
    if (interpolation != kernels::Interpolation::Nearest) op.rounding = Sampling().rounding;
    if (interpolation != kernels::Interpolation::Cubic) op.cubicCoefficient = Sampling().cubicCoefficient;
    if (op.sizes.present()) op.samplesBySizes = false;
    return makeOperator(std::move(op));
}

void Resize::lower(Lowering& lowering) const {
    if (coordinates == kernels::ResizeCoordinates::Region || aspect != AspectPolicy::Stretch) return;
    const ValueId data = lowering.input(0);
    if (resultType != DType::Unknown) {
        Resize typed = *this;
        typed.resultType = DType::Unknown;
        return lowering.setOutput(0, lowering.add(typed, {lowering.cast(data, resultType)}));
    }
    lowering.setOutput(0, loweredResize(*this, resizedAxes(*this, lowering.rank(data)), lowering));
}

}  // namespace graphstep
