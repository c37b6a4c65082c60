#include "core/runtime/compare.h"

#include "core/kernels/cast.h"
#include "core/ops/layers.h"
#include "core/runtime/local_scale.h"

#include <fmt/format.h>

#include <cmath>

namespace graphstep {
namespace {

std::string indexText(const Extents& extents, std::int64_t position) {
    Ints index(extents.size());
    for (std::size_t axis = extents.size(); axis-- > 0; position /= extents[axis])
        index[axis] = position % extents[axis];
    return fmt::format("[{}]", fmt::join(index, ", "));
}

ElementPair elementPairAt(const Tensor& actual, const Tensor& expected, std::int64_t position) {
    const auto valueIn = [&](const Tensor& tensor) {
        double value = 0;
        kernels::convert(tensor.dtype(), &tensor.bytes()[position * byteSize(tensor.dtype())], DType::Float64, &value,
                         1);
        return value;
    };
    return {position, valueIn(actual), valueIn(expected)};
}

/// How many elements are beyond the tolerance, and the one of them that is furthest off.
std::pair<std::int64_t, ElementPair> localMismatches(const Tensor& actual, const Tensor& expected,
                                                     const Tolerance& tolerance) {
    std::int64_t count = 0;
    ElementPair worst;
    double worstGap = 0;
    forEachWithLocalScale(actual, expected, [&](const ElementPair& pair, double scale) {
        if (pair.actual == pair.expected || (std::isnan(pair.actual) && std::isnan(pair.expected))) return;
        const bool finite = std::isfinite(pair.actual) && std::isfinite(pair.expected);
        const double gap = finite ? std::abs(pair.actual - pair.expected) : HUGE_VAL;
        if (finite && gap <= tolerance.absolute + tolerance.relative * scale) return;
        ++count;
        if (gap <= worstGap) return;
        worstGap = gap;
        worst = pair;
    });
    return {count, worst};
}

TensorComparison compareNumbers(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
    const bool real = isFloat(actual.dtype()) || isFloat(expected.dtype());
    const Tolerance allowed = real ? tolerance : Tolerance{0, 0};
    // No local scale is below the element's own magnitude, so this pass settles most tensors.
    kernels::Difference difference =
        kernels::difference(actual.view(), expected.view(), allowed.absolute, allowed.relative);
    ElementPair worst;
    if (difference.mismatches > 0 && allowed.relative > 0)
        std::tie(difference.mismatches, worst) = localMismatches(actual, expected, allowed);
    else if (difference.mismatches > 0)
        worst = elementPairAt(actual, expected, difference.largestAt);
    TensorComparison result{.difference = difference,
                            .nans = difference.sharedNans,
                            .infinities = difference.sharedInfinities,
                            .compared = expected.count() - difference.sharedNans - difference.sharedInfinities};
    if (difference.mismatches > 0 && expected.count() == 1)
        result.problem = fmt::format("it is {:.7g} instead of {:.7g}", worst.actual, worst.expected);
    else if (difference.mismatches > 0)
        result.problem = fmt::format("{} of {} elements differ; the worst, at {}, is {:.7g} instead of {:.7g}",
                                     difference.mismatches, expected.count(),
                                     indexText(expected.extents(), worst.position), worst.actual, worst.expected);
    return result;
}

TensorComparison compareSequences(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
    if (actual.count() != expected.count())
        return {fmt::format("it has {} items instead of {}", actual.count(), expected.count())};
    TensorComparison total;
    for (std::int64_t index = 0; index < actual.count(); ++index) {
        const TensorComparison item = compareTensors(actual.items()[index], expected.items()[index], tolerance);
        if (!item.agrees()) return {fmt::format("item {}: {}", index, item.problem)};
        total.nans += item.nans;
        total.infinities += item.infinities;
        total.compared += item.compared;
    }
    return total;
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

std::string TensorComparison::inconclusiveText() const {
    if (compared > 0) return "mostly NaN";
    if (nans > 0) return infinities > 0 ? "all NaN or infinite" : "all NaN";
    return infinities > 0 ? "all infinite" : "empty";
}

TensorComparison compareTensors(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
                                const LayoutChange& change) {
    if (!actual || !expected) return {actual || expected ? "only one side holds a tensor" : ""};
    if (actual.isSequence() != expected.isSequence()) return {"only one side is a sequence"};
    if (actual.isSequence()) return compareSequences(actual, expected, tolerance);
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
        return {fmt::format("its shape is {} instead of {}", extentsText(restored.extents()),
                            extentsText(expected.extents()))};
    if (kernels::canCast(restored.dtype(), expected.dtype())) return compareNumbers(restored, expected, tolerance);
    if (restored.dtype() != expected.dtype())
        return {fmt::format("its type is {} instead of {}", nameOf(restored.dtype()), nameOf(expected.dtype()))};
    return {.problem = restored == expected ? "" : "the elements differ", .compared = expected.count()};
}

}  // namespace graphstep
