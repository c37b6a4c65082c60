#include "core/runtime/compare.h"

#include "core/kernels/cast.h"
#include "core/ops/layers.h"

#include <fmt/format.h>

#include <cmath>

namespace graphstep {
namespace {

/// Leaves out the huge values that mask attention, which would excuse any error.
double largestOrdinarySize(const Tensor& tensor) {
    const double mask = tensor.dtype() == DType::Float16 ? 65504 : 1e30;
    const kernels::Statistics range = kernels::statistics(tensor.view());
    if (const double size = std::max(-range.min, range.max); size < mask) return size;
    double largest = 0;
    for (const double value : tensor.reals())
        largest = std::abs(value) < mask ? std::max(largest, std::abs(value)) : largest;
    return largest;
}

std::string indexText(const Extents& extents, std::int64_t position) {
    Ints index(extents.size());
    for (std::size_t axis = extents.size(); axis-- > 0; position /= extents[axis])
        index[axis] = position % extents[axis];
    return fmt::format("[{}]", fmt::join(index, ", "));
}

TensorComparison compareNumbers(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
    constexpr double lastPlaces = 1e-6;  // Lets the masks themselves round.
    const bool real = isFloat(actual.dtype()) || isFloat(expected.dtype());
    const double allowed = real ? tolerance.absolute + tolerance.relative * largestOrdinarySize(expected) : 0;
    const kernels::Difference difference = kernels::difference(actual.view(), expected.view(), allowed,
                                                               real ? std::min(lastPlaces, tolerance.relative) : 0);
    if (difference.mismatches == 0) return {{}, difference};
    const auto valueIn = [&](const Tensor& tensor) {
        double value = 0;
        kernels::convert(tensor.dtype(), &tensor.bytes()[difference.largestAt * byteSize(tensor.dtype())],
                         DType::Float64, &value, 1);
        return value;
    };
    return {fmt::format("{} of {} elements differ, most at {}: {:.7g} against {:.7g}", difference.mismatches,
                        expected.count(), indexText(expected.extents(), difference.largestAt), valueIn(actual),
                        valueIn(expected)),
            difference};
}

/// A change may have added axes of size 1, as a broadcast operand needs, which its inverse cannot take away.
Tensor layoutUndone(const Tensor& tensor, const LayoutChange& change) {
    const Layout kept = change.to.only(change.from.primals());
    if (tensor.rank() != change.to.rank() || kept == change.to) return relaid(tensor, change.inverse());
    Extents extents;
    for (int axis = 0; axis < tensor.rank(); ++axis)
        if (kept.find(change.to.entries()[axis].letter)) extents.push_back(tensor.extents()[axis]);
    return relaid(tensor.reshaped(extents), {kept, change.from});
}

}  // namespace

TensorComparison compareTensors(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
                                const LayoutChange& change) {
    if (!actual || !expected) return {actual || expected ? "only one side holds a tensor" : ""};
    if (actual.isSequence() != expected.isSequence()) return {"only one side is a sequence"};
    if (actual.isSequence()) {
        if (actual.count() != expected.count())
            return {fmt::format("{} items against {}", actual.count(), expected.count())};
        for (std::int64_t index = 0; index < actual.count(); ++index)
            if (const auto item = compareTensors(actual.items()[index], expected.items()[index], tolerance);
                !item.agrees())
                return {fmt::format("item {}: {}", index, item.problem)};
        return {};
    }
    Tensor restored = actual;
    try {
        if (actual.rank() == 2 && expected.rank() > 2) {  // Flattened since it was re-laid-out.
            const Shape shape = change.apply(Shape(expected.extents().begin(), expected.extents().end()));
            if (actual.count() == expected.count() && change.from.defined())
                restored = actual.reshaped(*Fact{.shape = shape}.extents());
        }
        if (change.changes()) restored = layoutUndone(restored, change);
    } catch (const Error& error) {
        return {error.what()};
    }
    if (restored.extents() != expected.extents())
        return {
            fmt::format("the shape {} against {}", extentsText(restored.extents()), extentsText(expected.extents()))};
    if (kernels::canCast(restored.dtype(), expected.dtype())) return compareNumbers(restored, expected, tolerance);
    if (restored.dtype() != expected.dtype())
        return {fmt::format("the type {} against {}", nameOf(restored.dtype()), nameOf(expected.dtype()))};
    return {restored == expected ? "" : "the elements differ"};
}

}  // namespace graphstep
