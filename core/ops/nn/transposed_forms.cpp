#include "core/ops/nn/transposed_forms.h"

#include "core/ops/shape/layout_transform.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/slice.h"

namespace graphstep {
namespace {

/// What is taken off each spatial axis of all that the windows cover. A negative amount after is added instead.
struct Cropping {
    Ints before;
    Ints after;
};

std::int64_t spanOf(const TransposedConvolution& op, std::size_t axis) {
    return (op.size[axis] - 1) * (op.dilations.empty() ? 1 : op.dilations[axis]) + 1;
}

int placeOfSpatialAxis(const Layout& layout, std::size_t axis) {
    return layout.find(plainLayout(layout, "NC").primals()[2 + axis]).value();
}

Cropping croppingOf(const TransposedConvolution& op, const Lowering& lowering) {
    const Shape input = spatialSizes(lowering.ports().input(0), op.layout);
    const Shape output = spatialSizes(lowering.ports().output(), op.layout);
    const bool padsItself = !op.outputSize.empty() || op.padding != WindowPadding::Explicit;
    Cropping crop;
    for (std::size_t axis = 0; axis < op.size.size(); ++axis) {
        const auto total = ((input[axis] - 1) * op.strides[axis] + spanOf(op, axis) - output[axis]).constant();
        if (!total) throw Error("the size {} is not a fixed number", output[axis].display());
        const std::int64_t excess =
            std::max<std::int64_t>(0, *total + (op.outputPadding.empty() ? 0 : op.outputPadding[axis]));
        const std::int64_t stated = op.pads.empty() ? 0 : op.pads[axis];
        crop.before.push_back(padsItself ? (excess + (op.padding == WindowPadding::SameUpper ? 0 : 1)) / 2 : stated);
        crop.after.push_back(*total - crop.before.back());
    }
    return crop;
}

TransposedConvolution uncropped(TransposedConvolution op) {
    op.padding = WindowPadding::Explicit;
    op.pads = op.outputPadding = op.outputSize = {};
    op.outputShape = {};
    return op;
}

TransposedConvolution withListedPads(const TransposedConvolution& given, const Cropping& crop) {
    TransposedConvolution op = uncropped(given);
    op.pads = crop.before;
    for (const std::int64_t after : crop.after) {
        op.pads.push_back(std::max<std::int64_t>(after, 0));
        op.outputPadding.push_back(std::max<std::int64_t>(-after, 0));
    }
    return op;
}

ValueId withGivenShape(const TransposedConvolution& given, const Cropping& crop, Lowering& lowering) {
    TransposedConvolution op = uncropped(given);
    const Shape input = spatialSizes(lowering.ports().input(0), op.layout);
    Shape shape = lowering.outputShape();
    bool isSame = true;
    for (std::size_t axis = 0; axis < op.size.size(); ++axis)
        isSame = isSame && shape[placeOfSpatialAxis(op.layout, axis)] == input[axis] * op.strides[axis] &&
                 crop.before[axis] == std::max<std::int64_t>(0, spanOf(op, axis) - op.strides[axis]) / 2;
    Ints amounts(2 * shape.size());
    for (std::size_t axis = 0; !isSame && axis < op.size.size(); ++axis) {
        const int place = placeOfSpatialAxis(op.layout, axis);
        amounts[place] = -crop.before[axis];
        amounts[shape.size() + place] = -std::max<std::int64_t>(crop.after[axis], 0);
        shape[place] = shape[place] - amounts[place] - amounts[shape.size() + place];
    }
    if (isSame) op.padding = WindowPadding::SameUpper;
    op.outputShape = lowering.asOperand(lowering.sizeList(shape));
    const ValueId whole = lowering.spell(op, lowering.inputs());
    return std::ranges::count(amounts, 0) == std::ssize(amounts) ? whole : lowering.add(Pad{Operand(amounts)}, {whole});
}

ValueId withRowAxisAdded(TransposedConvolution op, Lowering& lowering) {
    const ValueId data = insertRowAxis(lowering, lowering.input(0), op.layout);
    const ValueId weights = insertRowAxis(lowering, lowering.input(1), op.weightLayout);
    op.addRowAxis();
    op.weightLayout = withRowAxis(op.weightLayout);
    op.outputPadding.insert(op.outputPadding.begin(), 0);
    return removeRowAxis(lowering, lowering.add(op, {data, weights, lowering.input(2)}), op.layout);
}

/// Puts `stride - 1` zeros after each element of one axis.
ValueId spreadAlong(Lowering& lowering, ValueId data, int axis, std::int64_t stride) {
    if (stride == 1) return data;
    Shape shape = lowering.shape(data);
    Shape pairs = shape;
    pairs.insert(pairs.begin() + axis + 1, Dim(1));
    Ints amounts(2 * pairs.size());
    amounts[pairs.size() + axis + 1] = stride - 1;
    shape[axis] = shape[axis] * stride;
    return lowering.reshape(lowering.add(Pad{Operand(amounts)}, {lowering.reshape(data, pairs)}), shape);
}

/// The weights of the convolution that does the same: mirrored, and with channels and filters swapped in each group.
ValueId mirroredWeights(const TransposedConvolution& op, Lowering& lowering) {
    const ValueId plain =
        lowering.add(LayoutTransform{{op.weightLayout, plainLayout(op.weightLayout, "OI")}}, {lowering.input(1)});
    Shape shape = lowering.shape(plain);
    const Dim channels = floorDiv(shape[0], *op.groups);
    const ValueId grouped = lowering.reshape(plain, {Dim(*op.groups), channels, shape[1], Dim(elementCount(op.size))});
    shape[0] = *op.filters;
    shape[1] = channels;
    return lowering.reshape(lowering.add(Reverse{Operand(Ints{3})}, {lowering.transpose(grouped, {0, 2, 1, 3})}),
                            shape);
}

ValueId overSpreadData(const TransposedConvolution& op, const Cropping& crop, Lowering& lowering) {
    ValueId data = lowering.input(0);
    const auto rank = static_cast<std::size_t>(op.layout.rank());
    Ints amounts(2 * rank);
    for (std::size_t axis = 0; axis < op.size.size(); ++axis) {
        const int place = placeOfSpatialAxis(op.layout, axis);
        data = spreadAlong(lowering, data, place, op.strides[axis]);
        amounts[place] = spanOf(op, axis) - 1 - crop.before[axis];
        amounts[rank + place] = spanOf(op, axis) - op.strides[axis] - crop.after[axis];
    }
    Convolution plain{.groups = op.groups, .weightLayout = plainLayout(op.weightLayout, "OI")};
    plain.layout = op.layout;
    plain.dilations = op.dilations;
    return lowering.add(
        plain, {lowering.add(Pad{Operand(amounts)}, {data}), mirroredWeights(op, lowering), lowering.input(2)});
}

}  // namespace

ValueId loweredTransposedConvolution(const TransposedConvolution& op, Lowering& lowering) {
    const Cropping crop = croppingOf(op, lowering);
    if (lowering.offer()) return lowering.spell(withListedPads(op, crop), lowering.inputs());
    if (lowering.offer()) return withGivenShape(op, crop, lowering);
    if (op.size.size() == 1 && lowering.offer()) return withRowAxisAdded(withListedPads(op, crop), lowering);
    return overSpreadData(op, crop, lowering);
}

}  // namespace graphstep
