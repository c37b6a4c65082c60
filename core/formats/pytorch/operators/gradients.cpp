// The backward operators of Core ATen, which a program exported for training has.

#include "core/formats/pytorch/operator_table.h"
#include "core/formats/pytorch/operators/terms.h"
#include "core/ops/index/scatter.h"

namespace graphstep::pytorch {
namespace {

/// Spreads each element of `gradient` back over its window, and gives the spatial sizes of `input`.
Term spreadBack(const Term& gradient, const Term& weights, const Convolution& forward, const Term& input) {
    TransposedConvolution op{forward};
    op.pads.clear();
    Term full = gradient.add(op, {gradient, weights});
    for (int axis = 2; axis < input.rank(); ++axis) {
        // The last windows may stop short of the end.
        const Term before = input.list({forward.pads.empty() ? 0 : forward.pads.at(axis - 2)});
        const Term room = concat({full.sizes(0, axis), input.size(axis), full.sizes(axis + 1)});
        full = concat({full, input.filled(room, full.number(0))}, axis).slice(axis, before, before + input.size(axis));
    }
    return full;
}

/// Correlates each group's channels with the gradient, with the batch as the axis that is summed.
Term gradientOfWeights(const Term& input, const Term& gradient, const Convolution& forward, const Term& weights) {
    Convolution op = forward;
    std::swap(op.strides, op.dilations);
    const Term byGroup =
        input.unmerge(1, input.list({forward.groups.value_or(1), -1})).moveAxis(2, 0).swap(1, 2).merge(1, 2);
    Term result = input.add(op, {byGroup, gradient.swap(0, 1)}).swap(0, 1);
    for (int axis = 2; axis < result.rank(); ++axis) result = result.slice(axis, input.list({0}), weights.size(axis));
    return result;
}

void lowerConvolutionBackward(CompositeCall& call) {
    const Term gradient = call["grad_output"];
    const Term input = call["input"];
    const Term weights = call["weight"];
    Convolution forward;
    readConvolution(attributesOf(call), input.rank() - 2, forward);
    const bool transposed = call.flag("transposed");
    if (call.wants(0) && !transposed) call.give(spreadBack(gradient, weights, forward, input));
    if (call.wants(0) && transposed) {
        Term back = call.add(forward, {gradient, weights});
        for (int axis = 2; axis < back.rank(); ++axis) back = back.slice(axis, call.list({0}), input.size(axis));
        call.give(back);
    }
    if (call.wants(1))
        call.give(transposed ? gradientOfWeights(gradient, input, forward, weights)
                             : gradientOfWeights(input, gradient, forward, weights),
                  1);
    if (call.wants(2)) call.give(gradient.swap(0, 1).merge(1, -1).sum({1}), 2);
}

void lowerAveragePoolBackward(CompositeCall& call) {
    const Term input = call["self"];
    Pooling average{.kind = kernels::PoolKind::Average};
    readPooling(attributesOf(call), 2, average);
    Pooling sum = average;
    sum.kind = kernels::PoolKind::Sum;
    const Term ones = call.filled(concat({call.list({1, 1}), input.sizes(-2)}), input.number(1));
    const Term share = call.has("divisor_override") ? input.number(1 / call.real("divisor_override"))
                                                    : call.add(average, {ones}) / call.add(sum, {ones});
    const Term planes =
        call["grad_output"].reshape(concat({call.list({-1, 1}), call["grad_output"].sizes(-2)})) * share;
    Convolution window;
    window.strides = average.strides;
    window.pads = average.pads;
    const Term weights = call.filled(call.list({1, 1, average.size.at(0), average.size.at(1)}), input.number(1));
    call.give(spreadBack(planes, weights, window, ones).reshape(input.sizes()));
}

/// `standardized` has mean 0 and variance 1 over `axes`.
Term throughNormalization(const Term& gradient, const Term& standardized, const Term& inverseDeviation,
                          const Ints& axes) {
    const auto mean = [&](const Term& x) { return x.reduce(kernels::Reduction::Mean, axes, true); };
    return (gradient - mean(gradient) - standardized * mean(gradient * standardized)) * inverseDeviation;
}

void lowerLayerNormBackward(CompositeCall& call) {
    const Term gradient = call["grad_out"];
    const Term x = (call["input"] - call["mean"]) * call["rstd"];
    const int first = x.rank() - static_cast<int>(call["normalized_shape"].extent(0));
    Ints outer = x.axesFrom(0);
    outer.resize(std::max(first, 0));
    call.give({throughNormalization(call["weight"] ? gradient * call["weight"] : gradient, x, call["rstd"],
                                    x.axesFrom(first)),
               (gradient * x).sum(outer), gradient.sum(outer)});
}

void lowerGroupNormBackward(CompositeCall& call) {
    const Term input = call["input"];
    const auto grouped = [&](const Term& x) {
        return x.reshape(concat({input.size(0), call.list({call.integer("group"), -1})}));
    };
    const auto byChannel = [&](const Term& x) { return x.reshape(concat({input.sizes(0, 2), call.list({-1})})); };
    const Term inverseDeviation = grouped(call["rstd"]);
    const Term x = (grouped(input) - grouped(call["mean"])) * inverseDeviation;
    const Term gradient = byChannel(call["grad_out"]);
    const Term scaled = call["weight"] ? gradient * call["weight"].unsqueeze({1}) : gradient;
    call.give({throughNormalization(grouped(scaled), x, inverseDeviation, {2}).reshape(input.sizes()),
               (gradient * byChannel(x)).sum({0, 2}), gradient.sum({0, 2})});
}

}  // namespace

void addGradientOperators(OperatorTable& table) {
    constexpr std::string_view three = " -> input_gradient?, weight_gradient?, bias_gradient?";
    table.define(fmt::format("convolution_backward(grad_output, input, weight, bias_sizes?; stride, padding, dilation, "
                             "transposed, output_padding, groups, output_mask){}",
                             three),
                 Category::Layer, "Gives the gradients of a convolution.", lowerConvolutionBackward);
    table.define(
        fmt::format(
            "native_layer_norm_backward(grad_out, input, normalized_shape, mean, rstd, weight?, bias?; output_mask){}",
            three),
        Category::Normalization, "Gives the gradients of a layer normalization.", lowerLayerNormBackward);
    table.define(
        fmt::format(
            "native_group_norm_backward(grad_out, input, mean, rstd, weight?, N?, C?, HxW?; group, output_mask){}",
            three),
        Category::Normalization, "Gives the gradients of a group normalization.", lowerGroupNormBackward);
    table.define("avg_pool2d_backward(grad_output, self; kernel_size, stride, padding, ceil_mode, count_include_pad, "
                 "divisor_override)",
                 Category::Pooling, "Gives the gradient of an average pool.", lowerAveragePoolBackward);
    table.define(
        "_adaptive_avg_pool2d_backward(grad_output, self)", Category::Pooling,
        "Gives the gradient of an adaptive average pool.", [](CompositeCall& call) {
            const auto shares = [&](int axis) {
                const Term inside =
                    adaptiveWindows(call["self"].size(axis), call["grad_output"].size(axis)).cast(call["self"].dtype());
                return inside / inside.sum({0});
            };
            call.give(matmul(matmul(shares(-2), call["grad_output"]), shares(-1).swap(0, 1)));
        });
    table.define(
        "max_pool2d_with_indices_backward(grad_output, self, indices; kernel_size, stride, padding, dilation, "
        "ceil_mode)",
        Category::Pooling, "Gives the gradient of a max pool.", [](CompositeCall& call) {
            const Terms planes{call["self"].merge(-2, -1).filledWith(0), call["indices"].merge(-2, -1),
                               call["grad_output"].merge(-2, -1)};
            call.give(call.add(ScatterElements{Axis(-1), kernels::Merge::Add}, planes).reshape(call["self"].sizes()));
        });
    table.define(
        "embedding_dense_backward(grad_output, indices, num_weights[]; padding_idx, scale_grad_by_freq=False)",
        Category::Layer, "Gives the gradient of an embedding's table.", [](CompositeCall& call) {
            const Term indices = call["indices"].flat();
            const Term width = call["grad_output"].size(-1);
            const Term rows = call["grad_output"].reshape(concat({indices.size(0), width}));
            const auto added = [&](const Term& items) {
                return withSlices(call.filled(concat({call["num_weights"], width}), rows.number(0)), 0, indices, items,
                                  kernels::Merge::Add);
            };
            const Term sums = added(
                where(equal(indices, indices.number(call.real("padding_idx"))).unsqueeze({1}), rows.number(0), rows));
            call.give(call.flag("scale_grad_by_freq") ? sums / added(rows.filledWith(1)).apply(BinaryFunction::Max, 1)
                                                      : sums);
        });
}

}  // namespace graphstep::pytorch
