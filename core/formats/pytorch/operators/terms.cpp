#include "core/formats/pytorch/operators/terms.h"

#include "core/ops/index/scatter.h"

namespace graphstep::pytorch {
namespace {

/// Empty if it is absent. One entry stands for all axes.
Ints listForAxes(const AttributeSource& attributes, std::string_view name, int axes) {
    Ints list = attributes(name) ? toIntegers(*attributes(name)) : Ints();
    if (list.size() == 1 && axes > 1) list.resize(axes, list.front());
    return list;
}

bool flagOr(const AttributeSource& attributes, std::string_view name, bool fallback) {
    return attributes(name) ? toBool(*attributes(name)) : fallback;
}

}  // namespace

Term withSlices(const Term& x, int axis, const Term& places, const Term& slices, kernels::Merge merge) {
    return x
        .add(ScatterND{merge},
             {x.moveAxis(axis, 0), places.cast(DType::Int64).unsqueeze({1}), slices.moveAxis(axis, 0)})
        .moveAxis(0, axis);
}

AttributeSource attributesOf(const CompositeCall& call) {
    return [&call](std::string_view name) { return call.has(name) ? &call.attribute(name) : nullptr; };
}

void readConvolution(const AttributeSource& attributes, int axes, Convolution& op) {
    op.strides = listForAxes(attributes, "stride", axes);
    op.dilations = listForAxes(attributes, "dilation", axes);
    op.groups = attributes("groups") ? toInteger(*attributes("groups")) : 1;
    const std::string padding = attributes("padding") ? textOf(*attributes("padding")) : "valid";
    if (padding == "same") op.padding = WindowPadding::SameUpper;
    if (padding != "same" && padding != "valid") op.pads = listForAxes(attributes, "padding", axes);
}

void readPooling(const AttributeSource& attributes, int axes, Pooling& op) {
    op.size = listForAxes(attributes, "kernel_size", axes);
    op.strides = listForAxes(attributes, "stride", axes);
    if (op.strides.empty()) op.strides = op.size;
    op.pads = listForAxes(attributes, "padding", axes);
    if (flagOr(attributes, "ceil_mode", false)) op.rounding = WindowRounding::UpInsideInput;
    if (op.kind == kernels::PoolKind::Max)
        op.dilations = listForAxes(attributes, "dilation", axes);
    else
        op.countsPadding = flagOr(attributes, "count_include_pad", true);
}

Term isFullyMasked(const Term& x, std::int64_t axis) {
    const Term masked = equal(x, x.number(-HUGE_VAL)).cast(DType::Float32);
    return masked.number(0) < masked.reduce(kernels::Reduction::Min, {axis}, true);
}

Term adaptiveWindows(const Term& size, const Term& windows) {
    const Term each = positions(windows);
    const Term places = positions(size).unsqueeze({1});
    return (each * size / windows <= places) & (places < ((each + 1) * size + windows - 1) / windows);
}

}  // namespace graphstep::pytorch
